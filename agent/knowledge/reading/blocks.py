"""HTML, reduced to headings and plain paragraphs."""

import re
from collections.abc import Iterator

from bs4.element import Comment, NavigableString, Tag

from agent.knowledge.reading.document import Block, tidy
from agent.knowledge.reading.furniture import remove_furniture
from agent.knowledge.reading.tables import table_lines

_BLOCKS = re.compile(
    "h[1-6]|p|div|section|article|main|header|body|html|ul|ol|li|table|pre|blockquote|details"
    "|summary|dl|dt|dd|figure|figcaption|hr|aside|form|fieldset|center|tr|td|th"
)
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def blocks_of(root: Tag) -> list[Block]:
    remove_furniture(root)
    return [block for block in _walk(root) if block.text]


def _walk(parent: Tag) -> Iterator[Block]:
    loose = ""
    for node in parent.children:
        if isinstance(node, Comment) and node.strip().startswith("asked:"):
            yield Block(tidy(node.strip().removeprefix("asked:").replace("|", "\n")), is_hint=True)
        if not (isinstance(node, Tag) and _is_or_holds_block(node)):
            loose += _inline(node)
            continue
        yield Block(tidy(loose))
        loose = ""
        match node.name:
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                yield Block(_heading(node), int(node.name[1]))
            case "summary":  # the question of a folded answer
                yield Block(_heading(node), 6)
            case "pre":
                yield Block(node.get_text().replace("\x00", "").strip())
            case "table" if not node.find(["table", "h1", "h2"]):  # or it only lays the page out
                yield Block("\n".join(table_lines(node, _cell)))
            case "ul" | "ol":
                yield Block("\n".join(_list_items(node)))
            case _:
                yield from _walk(node)
    yield Block(tidy(loose))


def _is_or_holds_block(node: Tag) -> bool:
    tags = (tag for tag in node.self_and_descendants if isinstance(tag, Tag))
    return any(_BLOCKS.fullmatch(tag.name) for tag in tags)


def _inline(node: object) -> str:
    if not isinstance(node, Tag):
        return str(node) if type(node) is NavigableString else ""
    if node.name == "br":
        return "\n"
    text = "".join(map(_inline, node.children))
    if node.name == "sup":  # or ¥39 with a note 1 would cost ¥391
        return text.translate(_RAISED)
    address = str(node.get("href", ""))
    # A relative link leads nowhere from a ticket.
    return (
        f"{text} ({address})" if text and address.startswith("http") and address != text else text
    )


def _heading(node: Tag) -> str:
    return tidy(node.get_text()).replace("\n", " ").removesuffix(" #").strip("¶ ")


def _cell(cell: Tag) -> str:
    return " ".join(_text(cell).split())


def _text(node: Tag) -> str:
    return "\n".join(block.text for block in _walk(node) if block.text and not block.is_hint)


def _list_items(items: Tag) -> Iterator[str]:
    start = str(items.get("start", "1"))
    number = int(start[:9]) if start.isdecimal() else 1
    for item in items.find_all(True, recursive=False):
        if not (text := _text(item).replace("\n", "\n  ")):
            continue
        if item.name == "li":
            yield (f"{number}. " if items.name == "ol" else "- ") + text
            number += 1
        else:  # some editors put an inner list beside its item
            yield f"  {text}"
