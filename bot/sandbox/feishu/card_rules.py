"""Card JSON 2.0 as Feishu checks it, for the elements that a bot like ours uses."""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_TEMPLATES = (
    "blue wathet turquoise green yellow orange red carmine violet purple indigo grey default"
)
_PROPERTIES = {
    "plain_text": "content text_size text_color",
    "markdown": "content text_size",
    "div": "text",
    "hr": "",
    "column_set": "flex_mode columns",
    "column": "width weight elements",
    "collapsible_panel": "expanded header elements",
    "form": "name elements",
    "input": "name required label placeholder max_length input_type",
    "button": "text type disabled behaviors confirm name form_action_type",
}


class BadCard(Exception):
    """Worded like the `msg` of error 230099."""


def check(card: Any) -> None:
    _require(isinstance(card, dict) and card.get("schema") == "2.0", "not a 2.0 card")
    _only(card, "schema config header body")
    config, header = card.get("config", {}), card.get("header", {})
    _only(config, "update_multi enable_forward enable_forward_interaction summary width_mode")
    _require(config.get("update_multi", True) is True, "update_multi can only be true")
    _only(header, "title subtitle template")
    _require(header.get("template", "default") in _TEMPLATES.split(), "unknown template")

    elements = list(tagged(card))
    _require(len(elements) <= 200, "too many elements", 11310)
    for element in elements:
        _check_element(element)
    names = [element["name"] for element in elements if "name" in element]
    _require(len(names) == len(set(names)), "a name is used twice")
    top = card["body"]["elements"]
    for form in (element for element in elements if element["tag"] == "form"):
        _require(any(form is element for element in top), "a form must be directly in the body")
        inner = [each for each in tagged(form) if each["tag"] in ("input", "button")]
        _require(all("name" in each for each in inner), "a form's child has no name", 200530)
        _require(
            any(each.get("form_action_type") == "submit" for each in inner), "no submit button"
        )


def tagged(node: Any) -> Iterator[Json]:
    """Every element and text object, in reading order."""
    if isinstance(node, dict):
        if "tag" in node:
            yield node
        node = [child for name, child in node.items() if name != "behaviors"]
    if isinstance(node, list):
        for child in node:
            yield from tagged(child)


def mentions_everyone(text: str) -> bool:
    return bool(re.search(r"<at\s[^>]*\ball\b", text))


def _check_element(element: Json) -> None:
    tag = element["tag"]
    _require(tag in _PROPERTIES, f"unsupported tag {tag}", 200861)
    _only(element, f"tag element_id {_PROPERTIES[tag]}")
    match tag:
        case "plain_text" | "markdown":
            _require(isinstance(element.get("content"), str), "content must be text")
            # Whether plain_text acts on it is not confirmed, so assume the worst.
            _require(not mentions_everyone(element["content"]), "@all is not allowed", 100290)
        case "column_set":
            _require(all(each["tag"] == "column" for each in element["columns"]), "not a column")
        case "input":
            _require(1 <= element.get("max_length", 1000) <= 1000, "max_length is 1 to 1000")
            _require(len(element.get("placeholder", {}).get("content", "")) <= 100, "too long")
        case "button":
            _require(len(element["text"]["content"]) <= 100, "the label is too long")
            if "confirm" in element:
                _require(set(element["confirm"]) == {"title", "text"}, "confirm needs both")
            for behaviour in element.get("behaviors", []):
                is_callback = behaviour["type"] == "callback"
                _require(not is_callback or isinstance(behaviour["value"], dict), "bad value")


def _only(node: Json, allowed: str) -> None:
    unknown = set(node) - set(allowed.split())
    _require(not unknown, f"unknown property {', '.join(unknown)}")


def _require(holds: bool, cause: str, code: int = 200621) -> None:
    if not holds:
        raise BadCard(f"Failed to create card content, ext=ErrCode: {code}; ErrMsg: {cause}")
