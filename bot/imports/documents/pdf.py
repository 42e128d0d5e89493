"""PDFs with text in them. A PDF has only lines, so paragraphs and headings are told by layout."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING

from agent.knowledge.markup import Block
from bot.imports.documents.headings import BOLD_LEVEL, could_be_heading, level_by_wording, outlined
from bot.imports.documents.reading import Reading, Unreadable

if TYPE_CHECKING:
    from bot.imports.documents.pdf_lines import Line

_MARGIN = 0.12  # of a page's height
_BROWSER_MARGIN = 0.033  # where a browser prints the date and the address
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(?:page |第 ?)?\d+(?: ?(?:/|of) ?\d+)?[-–— 页頁]*")
_CONTENTS_ENTRY = re.compile(r"(?:[.·] ?){6}[; ]*\d+$|……[; ]*\d+$")
_BULLET = re.compile(r"^(?:[•●○◦▪■·\uf000-\uf0ff] ?|\(cid:\d+\) )")
_ITEM = re.compile(rf"{_BULLET.pattern}|- |\d+[.)] |\d+[、．]|[(（]\d+[)）]|(?:[QA]|问|答)\d*[:：]")
_CHINESE = re.compile("[\u3001-\u9fff\uff01-\uff5e]")
_UNKNOWN_LETTER = re.compile(r"\(cid:\d+\)")


def read_pdf(path: Path) -> Reading:
    from bot.imports.documents.pdf_lines import pages_of

    raw = path.read_bytes()
    if b"%%EOF" not in raw.rstrip(b"\x00")[-2048:]:  # or part of it would pass for the whole
        raise Unreadable("damaged", "is cut short, or is not a PDF. Save it again.")
    pages = list(pages_of(raw))
    texts = _without_running_lines([page.lines for page in pages])
    texts = [lines if _is_legible(lines) else [] for lines in texts]
    if not any(texts):
        raise Unreadable("scan", "is a scan, or has no text to copy. Run OCR on it first.")
    unread = [
        str(number)
        for number, (page, lines) in enumerate(zip(pages, texts, strict=True), 1)
        if not lines and not page.is_blank
    ]
    gaps = [f"has no text to copy on page {', '.join(unread)}."] if unread else []
    return Reading(outlined(list(_blocks([line for lines in texts for line in lines]))), gaps)


def _is_legible(lines: Sequence["Line"]) -> bool:
    """A font need not say which letters it draws."""
    return sum(len(_UNKNOWN_LETTER.findall(line.text)) > 1 for line in lines) <= len(lines) / 2


def _without_running_lines(pages: Sequence[list["Line"]]) -> list[list["Line"]]:
    """A header or footer stands in one place on many pages, and only its page number changes."""

    def place(line: "Line", page: int) -> tuple[str, int]:
        unnumbered = re.sub(rf"(?<!\d)(?:{page}|{page - 1})(?!\d)", "", line.text, count=1)
        return unnumbered, round(line.bottom / 4)

    seen = Counter(place(line, page) for page, lines in enumerate(pages, 1) for line in lines)
    often = max(2, len(pages) // 3)

    def is_running(line: "Line", page: int) -> bool:
        is_repeated = seen[place(line, page)] >= often
        if len(pages) == 1 and line.from_edge < _BROWSER_MARGIN:
            return True
        return line.from_edge < _MARGIN and bool(is_repeated or _PAGE_NUMBER.fullmatch(line.text))

    return [
        [
            line
            for line in lines
            if not (is_running(line, page) or _CONTENTS_ENTRY.search(line.text))
        ]
        for page, lines in enumerate(pages, 1)
    ]


def _blocks(lines: Sequence["Line"]) -> Iterator[Block]:
    letters: Counter[float] = Counter()
    for line in lines:
        letters[line.size] += len(line.text)
    body = letters.most_common(1)[0][0]
    larger = sorted((size for size in letters if size > body * 1.1), reverse=True)
    for paragraph in _paragraphs(lines):
        first, text = paragraph[0], _BULLET.sub("- ", _joined(paragraph))
        text = _UNKNOWN_LETTER.sub("\ufffd", text)
        if first.is_row or not could_be_heading(text):
            yield Block(text)
        elif first.size in larger:
            yield Block(text, min(larger.index(first.size) + 2, 7))
        else:
            yield Block(text, BOLD_LEVEL if first.is_bold else 0)


def _paragraphs(lines: Sequence["Line"]) -> Iterator[list["Line"]]:
    steps = [
        (above.bottom - below.bottom) / above.size
        for above, below in pairwise(lines)
        if above.size == below.size and above.bottom > below.bottom
    ]
    spacing = min(median_low(steps or [0]), 2.4)
    paragraph = [lines[0]]
    for at, (above, line) in enumerate(pairwise(lines)):
        # The column's edge, from the lines nearby that start where this one does.
        nearby = lines[max(at - 30, 0) : at + 30]
        edge = max(each.right for each in nearby if abs(each.left - above.left) < above.size * 5)
        if _continues(above, line, edge, spacing):
            paragraph.append(line)
        else:
            yield paragraph
            paragraph = [line]
    yield paragraph


def _continues(above: "Line", line: "Line", edge: float, spacing: float) -> bool:
    if (above.size, above.is_bold) != (line.size, line.is_bold) or above.is_row or line.is_row:
        return False
    is_spaced = above.bottom - line.bottom > spacing * above.size * 1.25
    is_question = above.text.endswith(("?", "？")) and level_by_wording(above.text)
    if is_spaced or is_question or _ITEM.match(line.text):
        return False
    # A line was wrapped if the next word would not have fitted on it.
    next_word = 2 if _CHINESE.match(line.text) else len(line.text.split()[0]) * 0.6 + 1
    is_long = above.right - above.left > above.size * 10
    return is_long and above.right + next_word * above.size > edge


def _joined(paragraph: Sequence["Line"]) -> str:
    text = paragraph[0].text
    for line in paragraph[1:]:
        # A hyphen stays, since nothing tells "sign-in" from "sign-ing".
        is_tight = _CHINESE.match(text[-1]) or _CHINESE.match(line.text) or text[-1] == "-"
        text += line.text if is_tight else f" {line.text}"
    return text
