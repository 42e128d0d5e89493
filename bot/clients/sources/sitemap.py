"""The pages that a sitemap lists, or that the sitemaps of an index do."""

import asyncio
import codecs
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote
from xml.parsers import expat

import httpx
from bs4.dammit import UnicodeDammit
from pydantic import HttpUrl, field_validator

from agent.knowledge.markup import read_html, read_markdown
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import Refused
from bot.clients.http import Http
from bot.clients.sources.source import (
    LARGEST_ARTICLE,
    Content,
    Entry,
    Interval,
    Listing,
    Source,
    SourceSettings,
)
from bot.clients.sources.website import Fetched, Website, media_type
from bot.config.environment import Environment
from db.knowledge.sources import Place

# The limits of the sitemap protocol.
_LARGEST_SITEMAP = 50 << 20
_MOST_ADDRESSES = 50_000
_LONGEST_ADDRESS = 2048

_READERS = {
    "text/html": read_html,
    "application/xhtml+xml": read_html,
    "text/markdown": read_markdown,
}
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}


class SitemapSettings(SourceSettings):
    url: HttpUrl
    prefix: str = "/"
    every: Interval = timedelta(hours=6)

    @field_validator("url")
    @classmethod
    def _has_no_password(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError("only a site that needs no signing in can be read")
        return url

    @field_validator("prefix")
    @classmethod
    def _is_a_path(cls, prefix: str) -> str:
        if not prefix.startswith("/"):
            raise ValueError('give the beginning of a path, such as "/help/"')
        return unquote(prefix)

    @property
    def where(self) -> str:
        return f"{self.url.host}{self.prefix}"


class Sitemap(Source):
    settings_type = SitemapSettings
    if_empty = "Check prefix, and that the sitemap's pages are on the same host as its url"

    def __init__(
        self, settings: SitemapSettings, env: Environment, http: Http, limiter: RateLimiter
    ) -> None:
        self._settings = settings
        self._site = Website(httpx.URL(str(settings.url)), http, limiter)

    async def list(self, place: Place) -> Listing:
        url = self._site.own(place.id or str(self._settings.url))
        if url is None:
            raise Refused("it is on another host; give it a source of its own")
        return await asyncio.to_thread(
            self._listing, await self._site.get(url, _LARGEST_SITEMAP, {})
        )

    async def read(self, entry: Entry, validators: Mapping[str, str]) -> Content | None:
        page = await self._site.get(httpx.URL(entry.url), LARGEST_ARTICLE, validators, _READERS)
        response = page.response
        if not page.url.path.startswith(self._settings.prefix):  # to a sign-in page, say
            raise Refused(f"it redirects to {page.url.path}, which is outside prefix")
        if response.status_code == httpx.codes.NOT_MODIFIED:
            return None
        reader = _READERS.get(media_type(response))
        if reader is None:
            return Content(note="only HTML and Markdown are read")
        return Content(
            await asyncio.to_thread(_text_of, page),
            reader,
            {
                asked: response.headers[given]
                for given, asked in _VALIDATORS.items()
                if given in response.headers and response.headers[given].isascii()
            },
        )

    def _listing(self, sitemap: Fetched) -> Listing:
        xml = _SitemapXml(sitemap.body)
        if xml.root == "sitemapindex":
            return Listing(further=[Place(address, address) for address in xml.changed_at])
        entries = []
        for address, changed_at in xml.changed_at.items():
            url = self._site.own(address, sitemap.url)
            if url is None:
                entries.append(Entry(address, "", address, left_out="it is on another host"))
            elif url.path.startswith(self._settings.prefix):
                key = unquote(url.raw_path.decode()).removeprefix("/")
                entries.append(Entry(key, "", str(url), _version(changed_at)))
        return Listing(entries)


def _version(lastmod: str) -> str:
    """A date with no time says nothing until that day is over in every time zone."""
    today = datetime.now(UTC).date()
    is_recent = lastmod in (str(today + timedelta(days)) for days in (-1, 0, 1))
    return "" if is_recent else lastmod


def _text_of(page: Fetched) -> str:
    declared = page.response.charset_encoding
    decoded = UnicodeDammit(page.body, [declared] if declared else [], is_html=True)
    return decoded.unicode_markup or ""


class _SitemapXml:
    """Read as a stream, so that a sitemap of any size takes little memory."""

    def __init__(self, xml: bytes) -> None:
        self.root = ""
        self.changed_at: dict[str, str] = {}  # by address
        self._open: list[str] = []
        self._fields = {"loc": "", "lastmod": ""}
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = self._add_text
        parser.EndElementHandler = self._end
        try:
            parser.Parse(xml.removeprefix(codecs.BOM_UTF8).lstrip(), True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise Refused(f"it is not a sitemap in XML and UTF-8 ({error}); check url") from None

    def _refuse_doctype(self, *details: object) -> None:
        """Only a DOCTYPE can declare entities, so none is ever expanded."""
        raise Refused("it has a DOCTYPE, which a web page has and a sitemap has not; check url")

    def _start(self, name: str, attributes: object) -> None:
        self._open.append(name.rpartition(" ")[2])
        self.root = self._open[0]
        if self.root not in ("urlset", "sitemapindex") or len(self._open) > 20:
            raise Refused("it is not a sitemap; check url")

    def _add_text(self, text: str) -> None:
        # Any deeper, and a <loc> is a picture's or a video's.
        if len(self._open) == 3 and (name := self._open[2]) in self._fields:
            self._fields[name] = (self._fields[name] + text).lstrip()[: _LONGEST_ADDRESS + 1]

    def _end(self, name: str) -> None:
        self._open.pop()
        if len(self._open) != 1:
            return
        address, lastmod = (text.strip() for text in self._fields.values())
        self._fields = {"loc": "", "lastmod": ""}
        if len(address) > _LONGEST_ADDRESS:
            raise Refused(f"it lists an address of over {_LONGEST_ADDRESS} characters")
        if address:
            self.changed_at[address] = lastmod
        if len(self.changed_at) > _MOST_ADDRESSES:
            raise Refused(f"it lists over {_MOST_ADDRESSES} addresses; split it")
