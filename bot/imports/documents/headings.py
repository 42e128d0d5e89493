"""Headings in documents whose writers did not mark them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agent.knowledge.markup import Block, Document

_CHAPTER = re.compile(r"第[一二三四五六七八九十\d]+[章节節]|[一二三四五六七八九十]+、")
_QUESTION = re.compile(r"(?:Q|Question|问|問|问题|問題) ?\d* ?[:：] ?", re.IGNORECASE)
_ANSWER = re.compile(r"^(?:A|Answer|答|答案|回答) ?\d* ?[:：] ?", re.IGNORECASE)
_LONGEST_HEADING = 120  # bytes of UTF-8: 40 Chinese characters, or a line of English

# Under any heading that a writer did mark.
CHAPTER_LEVEL, BOLD_LEVEL, QUESTION_LEVEL = 8, 9, 10


def could_be_heading(text: str) -> bool:
    is_short = len(text.encode()) <= _LONGEST_HEADING and "\n" not in text
    return is_short and not text.endswith(tuple(".,;!。，；！、"))


def level_by_wording(text: str) -> int:
    if _QUESTION.match(text) and "\n" not in text:
        return QUESTION_LEVEL
    if not could_be_heading(text) or text.startswith("- ") or _ANSWER.match(text):
        return 0
    if _CHAPTER.match(text):
        return CHAPTER_LEVEL
    return QUESTION_LEVEL if text.endswith(("?", "？")) else 0


def outlined(blocks: Sequence[Block]) -> Document:
    """Finds the headings that wording gives away, and the title. Given levels start at 2."""
    blocks = [replace(each, level=each.level or level_by_wording(each.text)) for each in blocks]
    if len(blocks) > 1 and _is_title(blocks[0], blocks[1:]):
        blocks[0] = replace(blocks[0], level=1)
    outline: list[Block] = []
    for block, following in pairwise([*blocks, Block("", level=1)]):
        if block.level > 1 and 0 < following.level <= block.level:
            # With nothing under it, a heading would be in no passage. So it is text.
            outline.append(Block(block.text))
        elif block.level == QUESTION_LEVEL and (label := _QUESTION.match(block.text)):
            outline.append(replace(block, text=block.text[label.end() :]))
        elif outline and outline[-1].level == QUESTION_LEVEL:
            outline.append(replace(block, text=_ANSWER.sub("", block.text)))
        else:
            outline.append(block)
    return Document("", outline)


def _is_title(first: Block, rest: Sequence[Block]) -> bool:
    if not first.level:
        is_field = re.search(r"[:：]|^- |^\d+[.、]", first.text)
        return could_be_heading(first.text) and not is_field
    return first.level != QUESTION_LEVEL and not any(
        0 < block.level <= first.level for block in rest
    )
