"""Makes a Word file of a PDF's text. A PDF has only lines, so they are joined into paragraphs."""

import asyncio
import json
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import docx
from pydantic import TypeAdapter

from supportpilot.desks.contracts.clauses import starts_with_number
from supportpilot.desks.contracts.files.comments import writable
from supportpilot.desks.contracts.files.word import MOST_CHARACTERS
from supportpilot.desks.contracts.text import CELL_BREAK, Note, Unreadable

_MOST_PAGES, _SECONDS = 150, 45
_PROGRAM = Path(__file__).with_name("pdf_process.py")
_MARGIN, _TALLEST_ROW = 0.1, 0.15  # of a page's height
_PAGE_NUMBER = re.compile(r"(?i)(?:page|of|[-–—/第页共,，\s]|\d{1,3}(?!\d))+")
_WIDE = "[\u3000-\u9fff\uff00-\uffef]"
_NO_SPACE_BETWEEN = re.compile(rf".?{_WIDE}|-|\d[,.]\d")
# In the middle of a sentence, "第三条" may be a reference and "(30)" a count of days.
_MID_SENTENCE = re.compile(r"第(?!.{1,6} \S)|[(（]|\d\S* [a-z]")
# Fonts give some Chinese characters as the radicals that look like them, and "fi" as one sign.
_STAND_INS = re.compile("[\u2f00-\u2fdf\ufb00-\ufb06]")
_SIMPLIFIED_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻚⻛⻝⻢⻩⻬⻰", "民西见角贝车长门页风食马黄齐龙"
)


@dataclass(frozen=True, slots=True)
class _Line:
    text: str  # with a tab at each wide gap
    left: float
    right: float
    size: float
    height: float  # as a share of the page's


@dataclass(frozen=True, slots=True)
class _Page:
    lines: list[_Line]
    is_unread: bool


async def as_word(content: bytes) -> tuple[bytes, list[Note]]:
    """The Word file, and a note of the pages that could not be read. Raises Unreadable."""
    # A file that was cut short can still open, and part of it would pass for the whole.
    if b"%%EOF" not in content.rstrip(b"\0")[-4096:]:
        raise Unreadable("damaged")
    pages = await _pages(content)
    unread = [str(number) for number, page in enumerate(pages, 1) if page.is_unread]
    if not any(page.lines for page in pages):
        raise Unreadable("scan" if unread else "empty")
    if len(unread) == len(pages) and sum(len(page.lines) for page in pages) < 3 * len(pages):
        raise Unreadable("scan")
    notes = [Note("unread_pages", {"pages": ", ".join(unread)})] if unread else []
    return await asyncio.to_thread(_word_file, pages), notes


async def _pages(content: bytes) -> list[_Page]:
    limits = map(str, (_MOST_PAGES, MOST_CHARACTERS, _SECONDS))
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", _PROGRAM, *limits, stdin=pipe, stdout=pipe
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(content), _SECONDS)
    except TimeoutError:
        raise Unreadable("too_slow") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise Unreadable("too_slow")
    result = json.loads(output)
    if "cause" in result:
        raise Unreadable(result["cause"], pages=_MOST_PAGES, characters=MOST_CHARACTERS)
    return TypeAdapter(list[_Page]).validate_python(result["pages"])


def _word_file(pages: Sequence[_Page]) -> bytes:
    body, running = _without_running_lines(pages)
    document = docx.Document()
    end = document.add_paragraph()  # python-docx takes longer to append with each paragraph
    for paragraph in _paragraphs(body):
        end.insert_paragraph_before(_tidy(paragraph))
    if running:
        document.sections[0].header.paragraphs[0].text = _tidy("\n".join(running))
    result = BytesIO()
    document.save(result)
    return result.getvalue()


def _without_running_lines(pages: Sequence[_Page]) -> tuple[list[_Line], list[str]]:
    """Headers and page numbers would land in the middle of a sentence that turns the page."""

    def place(line: _Line) -> tuple[str, int]:
        return re.sub(r"(?<![\d,.])\d{1,3}(?![\d,.%])", "", line.text), round(line.height * 100)

    lines = [line for page in pages for line in page.lines]
    times = Counter(map(place, lines))
    body = []
    running: dict[str, None] = {}  # each once, in order
    for line in lines:
        is_in_margin = not _MARGIN < line.height < 1 - _MARGIN
        if is_in_margin and _PAGE_NUMBER.fullmatch(line.text):
            continue
        if is_in_margin and times[place(line)] > max(len(pages) / 2, 1):
            running[line.text] = None
        else:
            body.append(line)
    return body, list(running)


def _paragraphs(lines: Sequence[_Line]) -> Iterator[str]:
    text = lines[0].text if lines else ""
    for at, (above, line) in enumerate(pairwise(lines)):
        is_further_right = line.left > above.left + above.size * 2
        rise = line.height - above.height
        if is_further_right and 0 <= rise < _TALLEST_ROW:  # the next cell, after one that wrapped
            text += f"\t{line.text}"
        elif _is_rest_of_cell(text, above, line) or _carries_on(
            above, line, lines[max(at - 20, 0) : at + 20]
        ):
            is_tight = _NO_SPACE_BETWEEN.match(text[-1] + line.text[:2])
            text += line.text if is_tight else f" {line.text}"
        else:
            yield text
            text = line.text
    yield text


def _is_rest_of_cell(row: str, above: _Line, line: _Line) -> bool:
    if "\t" not in row or CELL_BREAK not in _tidy(row) or starts_with_number(line.text):
        return False
    if "\t" in above.text:
        return above.left + above.size * 2 < line.left < above.right
    return abs(line.left - above.left) < above.size and line.height < above.height


def _carries_on(above: _Line, line: _Line, nearby: Sequence[_Line]) -> bool:
    if CELL_BREAK in _tidy(above.text) + _tidy(line.text) or abs(above.size - line.size) > 1.5:
        return False
    has_ended = above.text.endswith(("。", "；", "：", ".", ";", ":"))
    if starts_with_number(line.text) and (has_ended or not _MID_SENTENCE.match(line.text)):
        return False
    # A line was wrapped if it left no room in its column for the next word.
    edge = max(each.right for each in nearby if abs(each.left - above.left) <= above.size * 6)
    word = 3 if re.match(_WIDE, line.text) else len(line.text.split()[0]) * 0.6 + 2
    is_full = above.right + word * above.size > edge
    return is_full and above.right - above.left > above.size * 12


def _tidy(text: str) -> str:
    text = _STAND_INS.sub(lambda sign: unicodedata.normalize("NFKC", sign[0]), text)
    text = re.sub(
        f"(?<={_WIDE}) (?={_WIDE})(?<![条條章节節] )", "", text.translate(_SIMPLIFIED_RADICALS)
    )
    first, _, rest = text.partition("\t")
    if starts_with_number(f"{first} x") and len(first) < 12:
        text = f"{first} {rest}".strip()
    return writable(re.sub(r" *\t *", CELL_BREAK, text))
