"""Zendesk Guide. Its list brings each article's text along, so there is nothing else to call."""

from collections.abc import Mapping
from datetime import timedelta
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from agent.sections import Name
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import Refused
from bot.clients.helpdesks.zendesk import Zendesk
from bot.clients.http import Http
from bot.clients.sources.source import (
    Content,
    Entry,
    Interval,
    Listing,
    Source,
    SourceSettings,
    next_page,
)
from bot.config.environment import Environment
from db.core.text import storable
from db.knowledge.sources import Place

_ADVICE = "that Guide is active at ZENDESK_BASE_URL, and that locales are among its languages"


class ZendeskGuideSettings(SourceSettings):
    locales: tuple[Name, ...] = ()  # by default, all that the help centre has
    every: Interval = timedelta(hours=1)

    @property
    def where(self) -> str:
        return "-".join(self.locales)


class ZendeskGuide(Source):
    settings_type, if_empty = ZendeskGuideSettings, f"Check {_ADVICE}"

    def __init__(
        self, settings: ZendeskGuideSettings, env: Environment, http: Http, limiter: RateLimiter
    ) -> None:
        self._locales = settings.locales
        self._limiter = limiter
        self._zendesk = Zendesk(env, http)

    async def list(self, place: Place) -> Listing:
        if not place.id:
            locales = self._locales or (await self._get("locales", {}))["locales"]
            return Listing(further=[Place(locale.lower(), locale) for locale in locales])
        query = {"page[size]": "100"} | ({"page[after]": place.page} if place.page else {})
        page = await self._get(f"{quote(place.id, safe='')}/articles", query)
        meta = page["meta"]
        return Listing(
            [_entry(_Article.model_validate(each), place.id) for each in page["articles"]],
            [next_page(place, meta["after_cursor"])] if meta["has_more"] else [],
        )

    async def read(self, entry: Entry, validators: Mapping[str, str]) -> Content:
        return Content(entry.body)

    async def _get(self, path: str, query: Mapping[str, str]) -> Any:
        await self._limiter.wait("zendesk:guide", most=100, seconds=60)  # half the smallest plan's
        try:
            return await self._zendesk.call("GET", f"help_center/{path}", params=query)
        except Refused as refusal:
            raise Refused(f"{refusal}: check {_ADVICE}") from None


class _Article(BaseModel):
    id: int
    title: str
    html_url: str
    draft: bool
    body: str | None = None
    user_segment_id: int | None = None
    user_segment_ids: list[int] | None = None

    @property
    def is_for_everyone(self) -> bool:
        """Only if Zendesk says so: an answer with neither field proves nothing."""
        is_stated = bool({"user_segment_id", "user_segment_ids"} & self.model_fields_set)
        return is_stated and self.user_segment_id is None and not self.user_segment_ids


def _entry(article: _Article, locale: str) -> Entry:
    body = storable(article.body or "")
    return Entry(
        key=f"{locale}/{article.id}",
        title=article.title,
        url=article.html_url,
        version=sha256(body.encode()).hexdigest(),
        is_restricted=not article.is_for_everyone,
        left_out="it is a draft" if article.draft else "",
        body=body,
    )
