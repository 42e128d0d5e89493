import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

import httpx2

from bot.clients.errors import network_faults
from db import leases, telemetry

# For the whole call: httpx2 times each read, which a trickling answer never trips.
DEADLINE_SECONDS = 15


async def call(
    http: httpx2.AsyncClient, service: str, method: str, url: str, **options: Any
) -> httpx2.Response:
    with telemetry.span(f"call {service}"), leases.waiting(), network_faults(service):
        async with asyncio.timeout(DEADLINE_SECONDS):
            return await http.request(method, url, **options)


def json_of(response: httpx2.Response) -> dict[str, Any]:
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
        async with self._renewing:
            if time.monotonic() >= self._renew_at:
                self._token, lifetime = await self._fetch()
                self._renew_at = time.monotonic() + lifetime - 600
            return self._token

    def discard(self) -> None:
        self._renew_at = 0
