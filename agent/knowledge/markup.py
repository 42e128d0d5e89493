"""Markdown, MDX and HTML as help centres write them, reduced to headings and plain paragraphs."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

import yaml
from bs4 import BeautifulSoup
from bs4.element import Comment, NavigableString, Tag
from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(.*?\n)??\1[ \t]*(?:\n|\Z)", re.DOTALL)
_CODE = re.compile(r"(^[ \t]*(?:```|~~~).*?^[ \t]*(?:```|~~~)|`[^`\n]+`)", re.DOTALL | re.MULTILINE)
_NOT_PROSE = re.compile(
    r"""^import\s(?:[^;\n]|\n(?!\n)){0,500}?['"][^'"\n]+['"];?[ \t]*$    # MDX
      | ^export\s+(?:const|default|function)\b(?:[^\n]|\n(?!\n))*
      | \{/\*.{0,2000}?\*/\}
      | </?[A-Z][a-z]\w*(?:\s(?:[^<>{]|\{(?:[^{}]|\{[^{}]*\})*\})*)?/?>  # a component's tags
      | ^[ \t]*:::+[ \t]*\w*                                             # an admonition's fence
      | [ \t]*\{\#[\w-]+\}[ \t]*$                                        # a heading's anchor
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_FURNITURE = "script, style, nav, footer, aside, form, button, svg, noscript, template, head"
_BLOCKS = re.compile(
    "h[1-6]|p|div|section|article|main|header|body|html|ul|ol|li|table|pre|blockquote|details"
    "|summary|dl|dt|dd|figure|figcaption|hr"
)


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    level: int = 0  # of a heading
    is_hint: bool = False  # from <!-- asked: one wording | another -->


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    blocks: list[Block]
    is_draft: bool = False


def read_markdown(source: str) -> Document:
    front = _FRONT_MATTER.match(source)
    facts = _front_matter(front[1], front[2] or "") if front else {}
    pieces = _CODE.split(source[front.end() :] if front else source)
    pieces[::2] = [_NOT_PROSE.sub("", prose) for prose in pieces[::2]]
    # Indented text is usually the inside of a component, not code.
    html = MarkdownIt().enable(["table", "strikethrough"]).disable("code").render("".join(pieces))
    blocks = _blocks_of(BeautifulSoup(html, "html.parser"))
    return Document(str(facts.get("title") or ""), blocks, facts.get("draft") is True)


def read_html(source: str) -> Document:
    page = BeautifulSoup(source, "html.parser")
    title = page.title.get_text(strip=True) if page.title else ""
    articles = page.select("article")
    content = articles[0] if len(articles) == 1 else page.select_one("main") or page
    if content is page:
        for banner in page.select("header"):
            if banner.find("nav") or not banner.find("h1"):
                banner.decompose()
    blocks = _blocks_of(content)
    # A page's <title> usually has the site's name in it, so its <h1> is the better one.
    return Document("" if any(block.level == 1 for block in blocks) else title, blocks)


def _front_matter(fence: str, text: str) -> dict[str, object]:
    try:
        facts = yaml.safe_load(text) if fence == "---" else tomllib.loads(text)
    except (yaml.YAMLError, ValueError):  # such as an unquoted colon, which most sites forgive
        title = re.search(r"^title\s*[:=]\s*(.+)$", text, re.MULTILINE)
        return {"title": title[1].strip("\"' ")} if title else {}
    return facts if isinstance(facts, dict) else {}


def _blocks_of(root: Tag) -> list[Block]:
    for furniture in root.select(_FURNITURE):
        furniture.extract()
    return [block for block in _walk(root) if block.text]


def _walk(parent: Tag) -> Iterator[Block]:
    loose = ""
    for node in parent.children:
        if isinstance(node, Comment) and node.strip().startswith("asked:"):
            yield Block(_tidy(node.strip().removeprefix("asked:").replace("|", "\n")), is_hint=True)
        if not (isinstance(node, Tag) and _is_or_holds_block(node)):
            loose += _inline(node)
            continue
        yield Block(_tidy(loose))
        loose = ""
        match node.name:
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                yield Block(_tidy(node.get_text()).strip("#¶ \u200b"), int(node.name[1]))
            case "summary":  # the question of a folded answer
                yield Block(_tidy(node.get_text()), 6)
            case "pre":
                yield Block(node.get_text().strip())
            case "table":
                yield Block("\n".join(_table_rows(node)))
            case "ul" | "ol":
                yield Block("\n".join(_list_items(node)))
            case _:
                yield from _walk(node)
    yield Block(_tidy(loose))


def _is_or_holds_block(node: Tag) -> bool:
    return any(_BLOCKS.fullmatch(tag.name) for tag in (node, *node.find_all(True, limit=20)))


def _inline(node: object) -> str:
    if not isinstance(node, Tag):
        return str(node) if type(node) is NavigableString else ""
    if node.name == "br":
        return "\n"
    text = "".join(map(_inline, node.children))
    address = str(node.get("href", ""))
    # A relative link leads nowhere from a ticket.
    return (
        f"{text} ({address})" if text and address.startswith("http") and address != text else text
    )


def _list_items(items: Tag) -> Iterator[str]:
    start = str(items.get("start", "1"))
    first = int(start) if start.isdecimal() else 1
    for number, item in enumerate(items.find_all("li", recursive=False), first):
        text = "\n".join(block.text for block in _walk(item) if block.text)
        yield (f"{number}. " if items.name == "ol" else "- ") + text.replace("\n", "\n  ")


def _table_rows(table: Tag) -> Iterator[str]:
    """Each row names its columns, so it still reads well as plain text."""
    names: list[str] = []
    for row in table.find_all("tr"):
        cells = [_tidy(_inline(cell)).replace("\n", " ") for cell in row.find_all(["th", "td"])]
        if not names and not row.find("td"):
            names = cells
        elif len(names) == len(cells):
            named = (
                f"{name}: {cell}" if name else cell
                for name, cell in zip(names, cells, strict=True)
                if cell
            )
            yield "- " + "; ".join(named)
        else:
            yield "- " + "; ".join(filter(None, cells))


def _tidy(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.replace("\x00", "").split("\n"))
    return "\n".join(filter(None, lines))
