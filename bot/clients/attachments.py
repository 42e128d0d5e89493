"""Downloads attachments: capped in size, number and time, and only from a service's own hosts."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from fnmatch import fnmatchcase

import httpx

from bot.clients.errors import CallFailed, MissingScope, Refused, TryLater
from bot.clients.http import Http
from bot.config.environment import AttachmentSettings, Environment
from db.core.text import storable
from db.tickets.attachments import Attachment, Downloaded, Failure, NotDownloaded
from handlers.chat.events import Mention

MOST_AT_ONCE = 4  # of one message
SECONDS = 30  # for one file, with its redirects
_MOST_REDIRECTS = 3
_LONGEST_ERROR = 64 * 1024


class TooLarge(Refused):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(f"it is over {most_bytes / 2**20:.3g} MB")


class ForeignAddress(Refused):
    """Nothing was sent there."""


class AttachmentSource(ABC):
    """A platform or a helpdesk whose attachments can be fetched."""

    @abstractmethod
    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        """Raises CallFailed. `FileHosts.get` does most of the work."""


@dataclass(frozen=True, slots=True)
class Downloads:
    sources: Mapping[str, object]  # the adapters in use, by name

    async def of(
        self, mention: Mention, most_bytes: int, only: Sequence[Attachment] | None = None
    ) -> list[Downloaded | NotDownloaded]:
        """One result for each of its attachments, or for each of `only`, in their order."""
        wanted = mention.attachments if only is None else only
        return await self.from_source(mention.thread.platform, wanted, most_bytes)

    async def from_source(
        self, name: str, attachments: Sequence[Attachment], most_bytes: int
    ) -> list[Downloaded | NotDownloaded]:
        source = self.sources.get(name)
        if not isinstance(source, AttachmentSource):
            return [
                NotDownloaded(each.name, "refused", f"{name} is not set up") for each in attachments
            ]
        # One after another, since a job lends out its slot for one wait at a time.
        first = [await _download(source, each, most_bytes) for each in attachments[:MOST_AT_ONCE]]
        return first + [NotDownloaded(each.name, "too_many") for each in attachments[MOST_AT_ONCE:]]


async def _download(
    source: AttachmentSource, attachment: Attachment, most_bytes: int
) -> Downloaded | NotDownloaded:
    try:
        async with asyncio.timeout(SECONDS):
            file = await source.fetch(attachment, most_bytes)
    except TimeoutError:
        return NotDownloaded(attachment.name, "unavailable", f"it took over {SECONDS} s")
    except CallFailed as failure:
        return NotDownloaded(attachment.name, _why(failure), str(failure))
    return Downloaded(attachment.name or file.name, file.content)


def _why(failure: CallFailed) -> Failure:
    match failure:
        case TooLarge():
            return "too_large"
        case ForeignAddress():
            return "foreign_address"
        case Refused() | MissingScope():
            return "refused"
    return "unavailable"


class FileHosts:
    """Where one service keeps its files: at `home`, or over HTTPS on a host of `patterns`."""

    def __init__(
        self, service: str, env: Environment, http: Http, home: str, patterns: Sequence[str] = ()
    ) -> None:
        self._service = service
        self._http = http
        self._home = httpx.URL(home)
        added = [httpx.URL(each) for each in AttachmentSettings.of(env).attachment_hosts]
        self._origins = [_origin(each) for each in (self._home, *added)]
        self._patterns = [*patterns, *(each.host for each in added if each.port is None)]

    async def get(
        self,
        address: str,
        most_bytes: int,
        credentials: Mapping[str, str] | None = None,
        check: Callable[[httpx.Response], object] | None = None,
    ) -> Downloaded:
        """`credentials` are headers for `home` alone. `check` may raise the service's own error."""
        url = self._own(address, self._home)
        for _ in range(_MOST_REDIRECTS + 1):
            # Not packed, since httpx puts no limit on what it unpacks.
            headers = {"accept-encoding": "identity"}
            if _origin(url) == _origin(self._home):
                headers |= credentials or {}
            pool = f"{self._service}'s file store"  # so that slow files hold up no card
            async with self._http.stream(pool, str(url), SECONDS, headers=headers) as response:
                if response.status_code == httpx.codes.OK:
                    return Downloaded(_name_in(response), await _body(response, most_bytes))
                if not response.has_redirect_location:
                    raise await self._failure(response, check)
            url = self._own(response.headers["location"], url)
        raise Refused(f"{self._service} redirected a download more than {_MOST_REDIRECTS} times")

    def for_people(self, address: str) -> httpx.URL | None:
        """The address, if it is one that staff can be told to open."""
        try:
            return self._own(address, self._home)
        except ForeignAddress:
            return None

    def _own(self, address: str, base: httpx.URL) -> httpx.URL:
        if not address:
            raise ForeignAddress(f"{self._service} gave no address")
        try:
            url = base.join(address).copy_with(userinfo=b"")
            host = url.host
        except (httpx.InvalidURL, ValueError):
            raise ForeignAddress(f"{self._service} gave an address that is not valid") from None
        if _origin(url) in self._origins:
            return url
        is_web = url.scheme in ("http", "https") and url.port is None
        if is_web and any(fnmatchcase(host, each) for each in self._patterns):
            return url.copy_with(scheme="https")
        raise ForeignAddress(
            f"{host[:100]} is not one of {self._service}'s own addresses (see ATTACHMENT_HOSTS)"
        )

    async def _failure(
        self, response: httpx.Response, check: Callable[[httpx.Response], object] | None
    ) -> CallFailed:
        status = response.status_code
        if check:
            body = await _body(response, _LONGEST_ERROR)
            check(httpx.Response(status, headers=response.headers, content=body))
        may_pass = response.is_server_error or status == httpx.codes.TOO_MANY_REQUESTS
        said = f"{self._service} answered HTTP {status} to a download"
        return TryLater(said) if may_pass else Refused(said)


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


async def _body(response: httpx.Response, most_bytes: int) -> bytes:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise Refused("it came packed, which we had not asked for")
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most_bytes:
        raise TooLarge(most_bytes)
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) > most_bytes:
            raise TooLarge(most_bytes)
    return bytes(content)


def _name_in(response: httpx.Response) -> str:
    headers = EmailMessage()
    headers["content-disposition"] = " ".join(
        response.headers.get("content-disposition", "").split()
    )
    return str(storable(headers.get_filename("")))[:200]
