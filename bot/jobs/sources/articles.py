"""Turns what a source lists and gives into articles of the help centre."""

import re
from dataclasses import replace
from hashlib import sha256
from urllib.parse import quote

from agent.knowledge.articles import passages_of
from agent.knowledge.reading.document import Block
from bot.clients.errors import Refused
from bot.clients.sources.source import LARGEST_ARTICLE, Content, Entry
from db.core.text import storable
from db.knowledge.help_centre import Passage

_BREAKS_A_CITATION = re.compile(r"[\[\]【】,，、;；#\s]")
_LONGEST_KEY = 100


def article_id(source: str, entry: Entry) -> str:
    """It begins with a slash, which the relative path of a folder's article never does."""
    key = _BREAKS_A_CITATION.sub(lambda found: quote(found[0]), storable(entry.key))
    if len(key) > _LONGEST_KEY:
        key = f"{key[:_LONGEST_KEY]}-{digest_of(key)[:12]}"
    return f"/{source}/{key}"


def version_of(entry: Entry) -> str:
    """A page that is renamed or moved need not count as edited, and yet its passages change."""
    return entry.version and digest_of((entry.version, entry.title, entry.url))


def label_of(entry: Entry) -> str:
    label: str = storable(entry.title or entry.url)
    return label


def digest_of(anything: object) -> str:
    return sha256(repr(anything).encode()).hexdigest()[:32]


def passages_in(source: str, entry: Entry, content: Content) -> list[Passage]:
    """Slow: call it in a thread."""
    text, title = storable(content.text), storable(entry.title).strip()
    if len(text.encode()) > LARGEST_ARTICLE:
        raise Refused(f"it is over {LARGEST_ARTICLE >> 20} MB; split it")
    try:
        document = content.reader(text)
    except RecursionError:
        raise Refused("it is nested too deeply to read; check for unclosed tags") from None
    if document.is_draft:
        return []
    if title:  # and then an opening heading that differs from it is a section's
        blocks = document.blocks
        if blocks and blocks[0].text == title:
            blocks = blocks[1:]
        document = replace(document, title=title, blocks=[Block(title, 1), *blocks])
    return [
        replace(passage, source=source, url=storable(entry.url), title=storable(passage.title))
        for passage in passages_of(article_id(source, entry), document)
    ]
