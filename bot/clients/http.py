import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import httpx

from bot.clients.errors import Refused, TryLater, network_faults
from db.core import telemetry
from db.queue import slots

# For the whole call: httpx times each read, which a trickling answer never trips.
DEADLINE_SECONDS = 15
_DOWNLOAD_SECONDS = 300


# So that a service which hangs ties up only so many of a worker's jobs.
_MOST_CALLS_AT_ONCE = 24
_LONGEST_WAIT_FOR_A_TURN = 2


# And not httpx's own bundle, which lacks a company's own authority.
_system_roots = cache(ssl.create_default_context)


class Http:
    """A pool for each service. The cost of a call in httpx grows with the size of its pool."""

    def __init__(self) -> None:
        self._pools: dict[str, tuple[httpx.AsyncClient, asyncio.Semaphore]] = {}

    async def call(self, service: str, method: str, url: str, **options: Any) -> httpx.Response:
        async with self._client_for(service, DEADLINE_SECONDS) as client:
            return await client.request(method, url, **options)

    @asynccontextmanager
    async def stream(
        self, service: str, url: str, seconds: float = DEADLINE_SECONDS, **options: Any
    ) -> AsyncIterator[httpx.Response]:
        """A GET whose body is yet to be read, for an answer that may be of any size."""
        async with (
            self._client_for(service, seconds) as client,
            client.stream("GET", url, **options) as response,
        ):
            yield response

    async def download(self, service: str, url: str, most_bytes: int, **options: Any) -> bytes:
        """A file, from this very address: like a call, it follows no redirect."""
        async with self.stream(service, url, _DOWNLOAD_SECONDS, **options) as response:
            if response.status_code != 200:
                raise TryLater(f"{service} answered {response.status_code} to a download")
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > most_bytes:
                    raise Refused(f"{service} sent a file of over {most_bytes >> 20} MiB")
            return bytes(content)

    @asynccontextmanager
    async def _client_for(self, service: str, seconds: float) -> AsyncIterator[httpx.AsyncClient]:
        if service not in self._pools:
            timeout = httpx.Timeout(DEADLINE_SECONDS, connect=5)
            client = httpx.AsyncClient(verify=_system_roots(), timeout=timeout)
            self._pools[service] = client, asyncio.Semaphore(_MOST_CALLS_AT_ONCE)
        client, turns = self._pools[service]
        with telemetry.span(f"call {service}"), network_faults(service):
            async with slots.waiting(), _turn_at(turns, service), asyncio.timeout(seconds):
                yield client

    async def aclose(self) -> None:
        for client, _ in self._pools.values():
            await client.aclose()


@asynccontextmanager
async def _turn_at(turns: asyncio.Semaphore | asyncio.Lock, service: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_LONGEST_WAIT_FOR_A_TURN):
            await turns.acquire()
    except TimeoutError:
        raise TryLater(f"{service} has yet to answer earlier calls") from None
    try:
        yield
    finally:
        turns.release()


def json_of(response: httpx.Response) -> dict[str, Any]:
    """The answer's JSON object, or an empty one if a proxy answered with something else."""
    try:
        parsed = response.json()
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


class AccessToken:
    """Fetched when needed, and again ten minutes before it runs out."""

    def __init__(self, fetch: Callable[[], Awaitable[tuple[str, int]]]) -> None:
        self._fetch = fetch
        self._token = ""
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    async def get(self) -> str:
        if time.monotonic() < self._renew_at:
            return self._token
        async with slots.waiting(), _turn_at(self._renewing, "The sign-in"):
            if time.monotonic() >= self._renew_at:
                self._token, lifetime = await self._fetch()
                self._renew_at = time.monotonic() + lifetime - 600
            return self._token

    def discard(self) -> None:
        self._renew_at = 0
