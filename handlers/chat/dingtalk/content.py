"""The words and attachments of a DingTalk message, whose many shapes are mostly undocumented."""

import json
import re
from collections.abc import Iterator
from typing import Any

from db.core.text import storable
from db.tickets.attachments import Attachment, kind_of
from handlers.http.bodies import json_object

Json = dict[str, Any]

_LONE_MENTION = re.compile(r"\s*@\S+\s*")
_HOLDS_WORDS = (
    "text",
    "content",
    "recognition",
    "richText",
    "richTextList",
    "cardContent",
    "children",
    "value",
)
_HOLDS_ATTACHMENTS = ("content", "richText", "richTextList")
_CODES = ("downloadCode", "pictureDownloadCode")
_DEEPEST = 10


def unpacked(value: object) -> object:
    """An object may come as a string of JSON."""
    try:
        return json_object(value) if isinstance(value, str) else value
    except ValueError:
        return value


def without_robot(pieces: list[str], name: str, *, is_named_first: bool) -> str:
    """Rich text keeps the robot's @name, and no space need follow it.

    So nothing is cut by guessing where a name ends: that could take the 不要 from 不要退款.
    """
    text = "".join(pieces)
    if name and f"@{name}" in text:
        return text.replace(f"@{name}", "", 1)
    if is_named_first and pieces and _LONE_MENTION.fullmatch(pieces[0]):
        return "".join(pieces[1:])
    return text


def pieces_of(node: object, depth: int = 0) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list) and depth < _DEEPEST:
        for item in node:
            yield from pieces_of(item, depth + 1)
    elif isinstance(node, dict) and depth < _DEEPEST:
        for name in _HOLDS_WORDS:
            yield from pieces_of(node.get(name), depth + 1)


def quoted_text(content: object) -> str:
    """Of a message that is quoted, or of chat history that is forwarded."""
    content = unpacked(content)
    if not (isinstance(content, dict) and content.keys() & {"chatRecord", "summary"}):
        return "\n".join(pieces_of(content))
    lines = filter(None, map(_line_of, _entries(content.get("chatRecord"))))
    summary = content.get("summary")  # only a preview, but often all that a quote has
    return "\n".join(lines) or (summary if isinstance(summary, str) and summary != "[]" else "")


def attachments_in(
    node: object, kind: object, *, is_quoted: bool, depth: int = 0
) -> Iterator[Attachment]:
    """`kind` is the type of the message, until a part of it names its own."""
    if depth >= _DEEPEST:
        return
    node, inner = unpacked(node), []
    if isinstance(node, list):
        inner = node
    elif isinstance(node, dict):
        kind = node.get("type") or node.get("msgType") or kind
        codes = {name: storable(node[name]) for name in _CODES if isinstance(node.get(name), str)}
        if codes and kind not in ("audio", "video"):
            name = storable(str(node.get("fileName") or ""))[:200]
            what = kind_of(name) if name or kind == "file" else "picture"
            yield Attachment(what, codes, name, is_quoted)
        inner = [*map(node.get, _HOLDS_ATTACHMENTS), *_entries(node.get("chatRecord"))]
    for each in inner:
        yield from attachments_in(each, kind, is_quoted=is_quoted, depth=depth + 1)


def _entries(record: object) -> list[Json]:
    try:
        entries = json.loads(record) if isinstance(record, str) else record
    except (ValueError, RecursionError):
        return []
    return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []


def _line_of(entry: Json) -> str:
    words, author = "".join(pieces_of(entry)), entry.get("senderName") or entry.get("senderNick")
    return f"{author}: {words}" if words and author else words
