"""Cuts an article into passages, one for each heading."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, urljoin

from agent.knowledge.reading.document import Block, Document
from agent.language.text import language_of
from db.core.languages import Language
from db.knowledge.help_centre import Passage

_LONGEST_PASSAGE = 1500  # bytes of UTF-8: about 500 Chinese characters, or 250 English words
_BREAK = re.compile(r"(?<=[。！？\n])|(?<=[.!?] )")


def passages_of(article: str, document: Document) -> list[Passage]:
    blocks = document.blocks
    title = document.title
    if blocks and blocks[0].level == 1:
        title, blocks = title or blocks[0].text, blocks[1:]
    title = title or article.rpartition("/")[2]
    language = _language(title, blocks)
    url = document.url or (urljoin(quote(article), document.slug) if document.slug else None)
    passages: list[Passage] = []
    for heading, parts in _sections(blocks):
        hints = [part.text for part in parts if part.is_hint]
        if document.is_question_list:
            language = _language(heading, parts)
        for text in _pack([part.text for part in parts if not part.is_hint]):
            passage_id = f"{article}#{len(passages) + 1}"
            asked_as = "\n".join(hints if passages else [*hints, *document.hints.splitlines()])
            passages.append(
                Passage(passage_id, article, title, heading, text, language, asked_as, url=url)
            )
    return passages


def _language(title: str, blocks: Sequence[Block]) -> Language:
    whole = " ".join([title, *(block.text for block in blocks)])
    # Manuals are full of code and product names, so a little Chinese is enough to tell.
    return language_of(whole, han_weight=5) or "en"


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[str, list[Block]]]:
    above: list[Block] = []
    parts: list[Block] = []
    for block in [*blocks, Block("", level=1)]:
        if not block.level:
            parts.append(block)
            continue
        yield " > ".join(heading.text for heading in above), parts
        above = [*(heading for heading in above if heading.level < block.level), block]
        parts = []


def _pack(paragraphs: Sequence[str]) -> Iterator[str]:
    """Whole paragraphs where they fit, and whole sentences where they do not."""
    passage = ""
    for paragraph in paragraphs:
        for piece in _pieces(paragraph + "\n"):
            if passage.strip() and len((passage + piece).encode()) > _LONGEST_PASSAGE:
                yield passage.strip()
                passage = ""
            passage += piece
    if passage.strip():
        yield passage.strip()


def _pieces(paragraph: str) -> list[str]:
    if len(paragraph.encode()) <= _LONGEST_PASSAGE:
        return [paragraph]
    size = _LONGEST_PASSAGE // 3
    sentences = _BREAK.split(paragraph)
    return [each[at : at + size] for each in sentences for at in range(0, len(each), size)]
