"""An article as every reader gives it, whatever it was written in."""

import re
from dataclasses import dataclass

from db.core.text import storable

_INVISIBLE = re.compile("[\x00-\x08\x1a\xad\u200b\u2060\ufeff]")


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
    url: str | None = None  # http, https or relative
    slug: str | None = None  # an address relative to the article's own folder
    hints: str = ""  # about the whole article, one a line
    is_question_list: bool = False  # whose entries may each be in another language


def tidy(text: str) -> str:
    """Single spaces, and no empty lines."""
    lines = storable(_INVISIBLE.sub("", text)).split("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
