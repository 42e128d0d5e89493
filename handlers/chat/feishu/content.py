"""The words and attachments of a Feishu message: plain text, rich text or a card."""

import re
from collections.abc import Iterator
from typing import Any

from db.core.text import storable
from db.tickets.attachments import Attachment, kind_of
from handlers.http.bodies import json_object

# The client turns a typed address into [a@b.cn](mailto:a@b.cn).
_LINK_TO_ITSELF = re.compile(r"\[([^\[\]]+)\]\((?:mailto:|https?://)?\1/?\)", re.IGNORECASE)
# A button that says "Refund" is nobody's request for one.
_CONTROLS = ("button", "action", "input", "overflow", "select_static", "date_picker")
_CARD_PARTS = ("header", "title", "subtitle", "body", "text", "fields", "columns", "elements")


def text_of(kind: str, serialised: str) -> str:
    """Empty for a kind that has no words. A mention stays as its placeholder, such as @_user_1."""
    try:
        content = json_object(serialised)
    except ValueError:
        return ""
    match kind:
        case "text":
            lines = [str(content.get("text") or "")]
        case "post":
            lines = list(_lines_of_post(content))
        case "interactive":
            lines = list(_lines_of_card(content))
        case _:
            return ""
    return _LINK_TO_ITSELF.sub(r"\1", "\n".join(filter(None, lines)))


def attachments_of(
    message_id: str, kind: str, serialised: str, *, is_quoted: bool = False
) -> Iterator[Attachment]:
    """A key opens only together with the id of the message that holds it."""
    try:
        content = json_object(serialised)
    except ValueError:
        return
    nodes = [content] if kind in ("image", "file") else []
    if kind == "post":
        post = _out_of_its_locale(content)
        inline = (node for line in _items(post.get("content"), list) for node in _items(line, dict))
        nodes = [node for node in inline if node.get("tag") == "img"]
        nodes += _items(post.get("files") or content.get("files"), dict)
    for node in nodes:
        resource = "file" if "file_key" in node else "image"
        if isinstance(key := node.get(f"{resource}_key"), str):
            name = storable(str(node.get("file_name") or ""))[:200]
            handle = {"message_id": message_id, "key": storable(key), "type": resource}
            what = kind_of(name) if resource == "file" else "picture"
            yield Attachment(what, handle, name, is_quoted)


def _out_of_its_locale(post: dict[str, Any]) -> dict[str, Any]:
    if "content" in post:
        return post
    return next((inner for inner in post.values() if isinstance(inner, dict)), {})


def _lines_of_post(post: dict[str, Any]) -> Iterator[str]:
    post = _out_of_its_locale(post)
    yield str(post.get("title") or "")
    yield from map(_paragraph, _items(post.get("content"), list))


def _lines_of_card(node: object) -> Iterator[str]:
    """Feishu usually simplifies a card to paragraphs of rich text. It may also come whole."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from [_paragraph(item)] if isinstance(item, list) else _lines_of_card(item)
    elif isinstance(node, dict) and node.get("tag") not in _CONTROLS:
        for name in ("content", *_CARD_PARTS):
            yield from _lines_of_card(node.get(name))


def _paragraph(nodes: list[Any]) -> str:
    return "".join(_words(node) for node in _items(nodes, dict) if node.get("tag") not in _CONTROLS)


def _words(node: dict[str, Any]) -> str:
    match node:
        case {"tag": "at", "user_id": "all"}:
            return "@_all"  # as in plain text
        case {"tag": "at", "user_id": str(placeholder)}:
            return placeholder
        case {"tag": "a", "text": str(label), "href": str(target)} if target:
            return f"[{label}]({target})"
        case {"text": str(text)}:
            return text
        case {"tag": "note", "elements": list(inner)}:
            return _paragraph(inner)
    return ""


def _items(values: object, kind: type) -> list[Any]:
    return [each for each in values if isinstance(each, kind)] if isinstance(values, list) else []
