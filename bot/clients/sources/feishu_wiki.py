"""A Feishu wiki space, read with the app's own rights."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from pydantic import BaseModel, field_validator

from agent.knowledge.markup import Block, Document, read_markdown
from bot.clients.chat.feishu.api import FeishuApi, FeishuSettings
from bot.clients.chat.feishu.errors import FeishuRefused
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import MissingScope, OutcomeUnknown, Refused
from bot.clients.http import Http
from bot.clients.sources.source import (
    CallsAMonth,
    Content,
    Entry,
    Interval,
    Listing,
    Source,
    SourceSettings,
    next_page,
    spend_a_call,
)
from bot.config.environment import BaseUrl, Environment
from db.knowledge.sources import Place

_JOIN = "add a group that holds the bot to the wiki's members (知识库设置 > 成员设置)"
_SHARE = "let the app read this page (添加文档应用)"
_TOO_LARGE = "the page is too large; split it"
_HINTS = {
    131005: "it was not found; check space",
    131006: _JOIN,
    1770032: _SHARE,
    2889902: _SHARE,
    1770033: _TOO_LARGE,
    2889925: _TOO_LARGE,
}
_WORTH_REPEATING = 131001
_AS_PLAIN_TEXT = (
    "read without headings or tables. Add the scope docs:document.content:read,"
    " then run `supportpilot kb sync --full`"
)


class FeishuWikiSettings(SourceSettings):
    space: str
    site: BaseUrl | None = None  # for links, such as https://yours.feishu.cn
    every: Interval = timedelta(hours=12)
    calls_a_month: CallsAMonth = 5000

    @field_validator("space")
    @classmethod
    def _is_an_id(cls, space: str) -> str:
        if not space.isdecimal():
            raise ValueError("give the number at the end of the address of the wiki's settings")
        return space

    @property
    def where(self) -> str:
        return self.space


class _Node(BaseModel):
    node_token: str
    obj_token: str
    obj_type: str
    node_type: str = "origin"
    origin_space_id: str = ""
    has_child: bool = False
    title: str = ""
    obj_edit_time: str = ""


class _Nodes(BaseModel):
    items: list[_Node] | None = None
    has_more: bool
    page_token: str | None = None


class FeishuWiki(Source):
    settings_type, if_empty = FeishuWikiSettings, f"Check space, and {_JOIN}"

    def __init__(
        self, settings: FeishuWikiSettings, env: Environment, http: Http, limiter: RateLimiter
    ) -> None:
        self._settings = settings
        self._limiter = limiter
        self._api = FeishuApi(http, FeishuSettings.of(env), limiter)
        self._site = settings.site or self._api.settings.feishu_base_url.replace("//open.", "//")
        self._may_read_markdown = True

    async def list(self, place: Place) -> Listing:
        await self._limiter.wait("feishu:wiki", most=90, seconds=60)
        path = f"/wiki/v2/spaces/{self._settings.space}/nodes"
        found = _Nodes.model_validate(
            await self._get(path, page_size="50", parent_node_token=place.id, page_token=place.page)
        )
        entries, further = [], [next_page(place, found.page_token)] if found.has_more else []
        for node in found.items or ():
            is_shortcut = node.node_type == "shortcut"
            if is_shortcut and node.origin_space_id != self._settings.space:
                # The other space may be one that customers must not read.
                entries.append(self._entry(node, "it is a shortcut to another space"))
                continue
            if not is_shortcut:
                wrong_type = f"it is a {node.obj_type}, and only documents (docx) are read"
                entries.append(self._entry(node, "" if node.obj_type == "docx" else wrong_type))
            if node.has_child:
                further.append(Place(node.node_token, node.title))
        return Listing(entries, further)

    async def read(self, entry: Entry, validators: Mapping[str, str]) -> Content:
        if self._may_read_markdown:
            try:
                markdown = await self._content(
                    "/docs/v1/content",
                    doc_token=entry.key,
                    doc_type="docx",
                    content_type="markdown",
                )
                return Content(markdown, read_markdown)
            except MissingScope:
                self._may_read_markdown = False
        text = await self._content(f"/docx/v1/documents/{quote(entry.key, safe='')}/raw_content")
        return Content(text, _read_lines, note=_AS_PLAIN_TEXT)

    def _entry(self, node: _Node, left_out: str) -> Entry:
        url = f"{self._site}/wiki/{node.node_token}"
        return Entry(node.obj_token, node.title, url, node.obj_edit_time, left_out=left_out)

    async def _content(self, path: str, **query: str) -> str:
        await self._limiter.wait("feishu:documents", most=4, seconds=1)
        content: str = (await self._get(path, **query))["content"]
        return content

    async def _get(self, path: str, **query: str) -> Any:
        await spend_a_call(self._limiter, "Feishu", self._settings.calls_a_month)
        given = urlencode({name: text for name, text in query.items() if text})
        try:
            return (await self._api.call("GET", f"{path}?{given}"))["data"]
        except FeishuRefused as refusal:
            if refusal.code == _WORTH_REPEATING:
                raise OutcomeUnknown(str(refusal)) from None
            if hint := _HINTS.get(refusal.code):
                raise Refused(f"Feishu {refusal.code}: {hint}") from None
            raise


def _read_lines(text: str) -> Document:
    return Document("", [Block(line.strip()) for line in text.splitlines() if line.strip()])
