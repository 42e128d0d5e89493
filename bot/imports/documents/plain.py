"""Plain text. Nothing in it is markup."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from agent.knowledge.markup import Block
from agent.knowledge.reading.document import tidy
from bot.imports.documents.headings import BOLD_LEVEL, could_be_heading, outlined
from bot.imports.documents.reading import Reading, text_in

_RULE = re.compile(r"[-=_*]{3,}")


def read_plain(path: Path) -> Reading:
    lines = [tidy(line) for line in text_in(path).splitlines()]
    return Reading(outlined(list(_blocks(lines))))


def _blocks(lines: list[str]) -> Iterator[Block]:
    for line, following in pairwise([*lines, ""]):
        if line and not _RULE.fullmatch(line):
            is_underlined = _RULE.fullmatch(following) and could_be_heading(line)
            yield Block(line, BOLD_LEVEL if is_underlined else 0)
