"""A DingTalk knowledge base, read with the rights of one person."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from html import escape
from itertools import groupby
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from agent.sections import Name
from bot.clients.chat.dingtalk.client import DingTalkClient, DingTalkRefused, DingTalkSettings, Json
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import MissingScope, Refused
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
from bot.config.environment import Environment
from db.knowledge.sources import Place

_BLOCKS_A_CALL = 100
_MOST_BLOCKS = 5000
_NO_ACCESS = ("permissionDenied", "forbidden.", "paramError")
_LISTS = {"orderedList": "ol", "unorderedList": "ul"}


class DingTalkWikiSettings(SourceSettings):
    space: Name  # the knowledge base's id or name
    operator: Name  # the unionId of the person as whom we read
    every: Interval = timedelta(days=1)
    calls_a_month: CallsAMonth = 2000  # of the free plan's 5,000

    @property
    def where(self) -> str:
        return self.space


class _Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Base(_Answer):
    workspace_id: str
    root_node_id: str
    name: str


class _Node(_Answer):
    node_id: str
    name: str
    type: str
    extension: str | None = None
    url: str | None = None
    has_children: bool = False
    modified_time: str | None = None  # only to the minute
    modified_timestamp: int | None = None


class _Page(_Answer):
    workspaces: list[_Base] | None = None
    nodes: list[_Node] | None = None
    next_token: str | None = None


class DingTalkWiki(Source):
    settings_type = DingTalkWikiSettings
    if_empty = "Check that space is the id or the name of a knowledge base that operator can read"

    def __init__(
        self, settings: DingTalkWikiSettings, env: Environment, http: Http, limiter: RateLimiter
    ) -> None:
        self._settings = settings
        self._limiter = limiter
        self._client = DingTalkClient(http, DingTalkSettings.of(env), limiter)

    async def list(self, place: Place) -> Listing:
        if not place.id:
            return await self._find_base(place)
        query = {"parentNodeId": place.id, "maxResults": 50, "nextToken": place.page}
        page = _Page.model_validate(await self._get("/v2.0/wiki/nodes", "Wiki.Node.Read", query))
        nodes = page.nodes or ()
        further = [next_page(place, page.next_token)] if page.next_token else []
        further += [Place(node.node_id, node.name) for node in nodes if node.has_children]
        return Listing([_entry(node) for node in nodes if node.type == "FILE"], further)

    async def read(self, entry: Entry, validators: Mapping[str, str]) -> Content:
        path = f"/v1.0/doc/suites/documents/{quote(entry.key, safe='')}/blocks"
        blocks: list[Json] = []
        for start in range(0, _MOST_BLOCKS, _BLOCKS_A_CALL):
            query = {"startIndex": start, "endIndex": start + _BLOCKS_A_CALL - 1}
            some = (await self._get(path, "Storage.File.Read", query))["result"].get("data") or []
            blocks += some
            if len(some) < _BLOCKS_A_CALL:
                return _content(blocks)
        raise Refused(f"it has {_MOST_BLOCKS} blocks or more; split it")

    async def _find_base(self, place: Place) -> Listing:
        query = {"maxResults": 30, "nextToken": place.page}
        page = _Page.model_validate(
            await self._get("/v2.0/wiki/workspaces", "Wiki.Workspace.Read", query)
        )
        space = self._settings.space
        found = [base for base in page.workspaces or () if space in (base.workspace_id, base.name)]
        if len(found) > 1:
            ids = ", ".join(base.workspace_id for base in found)
            raise Refused(f"several knowledge bases have that name; set space to one of {ids}")
        if found:
            return Listing(further=[Place(found[0].root_node_id, found[0].name)])
        return Listing(further=[next_page(place, page.next_token)] if page.next_token else [])

    async def _get(self, path: str, scope: str, query: Json) -> Json:
        await spend_a_call(self._limiter, "DingTalk", self._settings.calls_a_month)
        operator = self._settings.operator
        given = {name: each for name, each in query.items() if each != ""}
        try:
            # Each of these endpoints has a scope of its own, so the scope can name its limit.
            return await self._client.call(
                "GET", path, query=given | {"operatorId": operator}, endpoint=scope
            )
        except MissingScope:
            raise MissingScope(f"DingTalk: grant the app {scope} (权限管理)") from None
        except DingTalkRefused as refusal:
            if not refusal.code.startswith(_NO_ACCESS):
                raise
            raise Refused(
                f"DingTalk {refusal.code}: check that operator ({operator}) is the unionId of"
                " someone who is still in the organisation, and may read this"
            ) from None


def _entry(node: _Node) -> Entry:
    is_document = node.extension == "adoc"
    return Entry(
        key=node.node_id,
        title=node.name.removesuffix(".adoc"),
        url=node.url or f"https://alidocs.dingtalk.com/i/nodes/{node.node_id}",
        version=str(node.modified_timestamp or node.modified_time or ""),
        left_out="" if is_document else "only DingTalk's own documents (adoc) are read",
    )


def _content(blocks: Sequence[Json]) -> Content:
    is_whole = all(_html_of(each) or each.get("blockType") == "paragraph" for each in blocks)
    note = "" if is_whole else "some of its blocks, such as attachments, give no text"
    return Content("".join(_html(blocks)), note=note)


def _html(blocks: Sequence[Json]) -> Iterator[str]:
    """Each item of a list comes as a block of its own."""
    for tag, run in groupby(blocks, lambda block: _LISTS.get(block.get("blockType", ""))):
        parts = map(_html_of, run)
        if tag:
            yield f"<{tag}>{''.join(f'<li>{part}</li>' for part in parts)}</{tag}>"
        else:
            yield from parts


def _html_of(block: Json) -> str:
    kind = block.get("blockType", "")
    detail = block.get(kind) or {}
    if kind == "table":
        return _table(detail.get("cells") or [])
    text = escape(detail.get("text") or block.get("text") or "")
    if not text:
        text = "".join(_html(block.get("children") or []))
    if not text or not kind:  # with no kind, it is a run of words inside another block
        return text
    if kind == "heading":
        level = min(int(str(detail.get("level") or 1).removeprefix("heading-")), 6)
        return f"<h{level}>{text}</h{level}>"
    return f"<pre>{text}</pre>" if kind == "code" else f"<div>{text}</div>"


def _table(cells: Sequence[Sequence[str | None]]) -> str:
    """DingTalk marks no header, so the first row is taken for one, unless it is the only row."""
    rows = []
    for number, row in enumerate(cells):
        tag = "th" if number == 0 and len(cells) > 1 else "td"
        rows.append("".join(f"<{tag}>{escape(cell or '')}</{tag}>" for cell in row))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>" if rows else ""
