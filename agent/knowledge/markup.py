"""Markdown, MDX and HTML as help centres write them, reduced to headings and plain paragraphs."""

import re
import warnings
from functools import cache

from bs4 import BeautifulSoup, UnusualUsageWarning
from bs4.dammit import EncodingDetector, UnicodeDammit
from markdown_it import MarkdownIt

from agent.knowledge.reading.blocks import blocks_of
from agent.knowledge.reading.dialects import as_commonmark
from agent.knowledge.reading.document import Block, Document, tidy
from agent.knowledge.reading.front_matter import as_link, is_draft, split_front_matter, text_of
from agent.knowledge.reading.furniture import content_of, remove_struck_by_style_sheet

__all__ = ["Block", "Document", "read_html", "read_markdown"]

_LINE_END = re.compile(r"\r+\n|[\r\u2028\u2029]")
_VERBATIM = re.compile(r"<(?:pre|script|style|!--)", re.IGNORECASE)
# Browsers read these as the larger sets that Windows saves under their names.
_READ_AS = {"iso-8859-1": "cp1252", "latin1": "cp1252", "big5": "cp950", "shift_jis": "cp932"}


def read_markdown(source: str) -> Document:
    facts, body = split_front_matter(_LINE_END.sub("\n", source.lstrip("\ufeff")))
    return Document(
        text_of(facts, "title"),
        blocks_of(_parsed(_rendered(as_commonmark(body, facts)))),
        is_draft(facts),
        url=as_link(text_of(facts, "url")) or as_link(text_of(facts, "permalink")),
        slug=as_link(text_of(facts, "slug")),
        hints=tidy(f"{text_of(facts, 'description')}\n{text_of(facts, 'keywords')}"),
    )


def read_html(source: str | bytes) -> Document:
    page = _parsed(_LINE_END.sub("\n", source if isinstance(source, str) else _decoded(source)))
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


def _decoded(page: bytes) -> str:
    """UTF-8 goes first, since an editor that saves a page in it leaves the old declaration."""
    declared = EncodingDetector.find_declared_encoding(page, is_html=True) or "utf-8"
    encodings = ["utf-8", _READ_AS.get(declared, declared), "gb18030"]
    return UnicodeDammit(page, user_encodings=encodings, is_html=True).unicode_markup or ""


def _parsed(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(html, "html.parser")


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
