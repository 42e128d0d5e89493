"""Fetches from one host, and never from another, wherever its links and redirects point."""

import asyncio
import gzip
import io
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import httpx

from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import OutcomeUnknown, Refused, WaitYourTurn
from bot.clients.http import Http

_MOST_REDIRECTS = 5
_CALLS_A_SECOND = 10
_HEADERS = {"user-agent": "SupportPilot", "accept-encoding": "gzip"}
_GZIP = b"\x1f\x8b"


@dataclass(frozen=True, slots=True)
class Fetched:
    url: httpx.URL  # after any redirects
    response: httpx.Response
    body: bytes = b""


class Website:
    def __init__(self, home: httpx.URL, http: Http, limiter: RateLimiter) -> None:
        self._home = home
        self._http = http
        self._limiter = limiter

    def own(self, address: str, base: httpx.URL | None = None) -> httpx.URL | None:
        """The address, if it is on this host and port. A site on HTTPS is never left for HTTP."""
        home = self._home
        try:
            url = (base or home).join(address)
        except (httpx.InvalidURL, ValueError):
            return None
        if url.scheme not in ("http", "https") or (url.host, url.port) != (home.host, home.port):
            return None
        scheme = "https" if home.scheme == "https" else url.scheme
        return url.copy_with(scheme=scheme, userinfo=b"", fragment=None)

    async def get(
        self,
        url: httpx.URL,
        most_bytes: int,
        validators: Mapping[str, str],
        only_types: Collection[str] = (),
    ) -> Fetched:
        """The body is empty if it has not changed, or is not of one of `only_types`."""
        host, headers = self._home.host, {**_HEADERS, **validators}
        for _ in range(_MOST_REDIRECTS + 1):
            await self._limiter.wait(f"site:{self._home.netloc.decode()}", _CALLS_A_SECOND, 1)
            async with self._http.stream(host, str(url), headers=headers) as response:
                if not response.has_redirect_location:
                    if response.status_code == httpx.codes.NOT_MODIFIED and validators:
                        return Fetched(url, response)
                    _check_status(response)
                    if only_types and media_type(response) not in only_types:
                        return Fetched(url, response)
                    return Fetched(url, response, await _body(response, most_bytes))
            target = self.own(response.headers["location"], url)
            if target is None:
                raise Refused(f"it redirects away from {host}, which is the only host that we read")
            url = target
        raise Refused(f"it redirects more than {_MOST_REDIRECTS} times")


def media_type(response: httpx.Response) -> str:
    written: str = response.headers.get("content-type", "text/html")
    return written.partition(";")[0].strip().lower()


def _check_status(response: httpx.Response) -> None:
    said = f"the site answered HTTP {response.status_code}"
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        wait = response.headers.get("retry-after", "")
        raise WaitYourTurn(said, after=int(wait) if wait.isdecimal() else 5)
    if response.is_server_error:
        raise OutcomeUnknown(said)
    if response.status_code in (401, 403):
        raise Refused(f"{said}: let the user agent SupportPilot read it without signing in")
    if response.status_code != httpx.codes.OK:
        raise Refused(f"{said}: check its address")


async def _body(response: httpx.Response, most_bytes: int) -> bytes:
    """Unpacked here, since httpx puts no limit on what it unpacks."""
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        _check_size(received, most_bytes)
    body = bytes(received)
    for _ in range(2):  # a .gz file may be packed once more for the journey
        if body.startswith(_GZIP):
            body = await asyncio.to_thread(_unpacked, body, most_bytes + 1)
            _check_size(body, most_bytes)
    return body


def _unpacked(packed: bytes, most_bytes: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(packed)).read(most_bytes)
    except (OSError, EOFError, zlib.error):
        raise Refused("its gzip is damaged") from None


def _check_size(body: bytes | bytearray, most_bytes: int) -> None:
    if len(body) > most_bytes:
        raise Refused(f"it is over {most_bytes >> 20} MB; split it")
