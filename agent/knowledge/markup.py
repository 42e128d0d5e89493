"""Markdown, MDX and HTML as help centres write them, reduced to headings and plain paragraphs."""

import re
from functools import cache

from markdown_it import MarkdownIt

from agent.knowledge.reading.blocks import blocks_of
from agent.knowledge.reading.dialects import as_commonmark
from agent.knowledge.reading.document import Block, Document, tidy
from agent.knowledge.reading.front_matter import as_link, is_draft, split_front_matter, text_of
from agent.knowledge.reading.furniture import content_of, remove_struck_by_style_sheet
from agent.knowledge.reading.page import decode_page, parse_page

__all__ = ["Block", "Document", "read_html", "read_markdown"]

_LINE_END = re.compile(r"\r+\n|[\r\u2028\u2029]")
_VERBATIM = re.compile(r"<(?:pre|script|style|!--)", re.IGNORECASE)


def read_markdown(source: str) -> Document:
    facts, body = split_front_matter(_LINE_END.sub("\n", source.lstrip("\ufeff")))
    return Document(
        text_of(facts, "title"),
        blocks_of(parse_page(_rendered(as_commonmark(body, facts)))),
        is_draft(facts),
        url=as_link(text_of(facts, "url")) or as_link(text_of(facts, "permalink")),
        slug=as_link(text_of(facts, "slug")),
        hints=tidy(f"{text_of(facts, 'description')}\n{text_of(facts, 'keywords')}"),
    )


def read_html(source: str | bytes) -> Document:
    page = parse_page(
        _LINE_END.sub("\n", source if isinstance(source, str) else decode_page(source))
    )
    title = tidy(page.title.get_text()) if page.title else ""
    canonical = page.select_one("link[rel~=canonical i][href]")
    remove_struck_by_style_sheet(page)
    blocks = blocks_of(content_of(page))
    return Document(
        # A page's <title> usually has the site's name in it, so its <h1> is the better one.
        "" if any(block.level == 1 for block in blocks) else title,
        blocks,
        url=as_link(str(canonical["href"])) if canonical else None,
    )


def _rendered(commonmark: str) -> str:
    parser = _markdown_parser()
    references: dict[str, object] = {}
    tokens = parser.parse(commonmark, references)
    for token in tokens:
        # MDX reads the Markdown inside HTML too.
        if token.type == "html_block" and not _VERBATIM.search(token.content):
            token.content = parser.renderInline(token.content, references)
    return str(parser.renderer.render(tokens, parser.options, references))


@cache
def _markdown_parser() -> MarkdownIt:
    # Indented text is usually the inside of a component, not code.
    return MarkdownIt().enable(["table", "strikethrough"]).disable("code")
