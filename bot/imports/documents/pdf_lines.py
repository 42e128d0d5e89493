"""The lines of a PDF's pages, in the order in which they were written."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from statistics import median_high

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTComponent, LTCurve, LTFigure, LTImage, LTPage
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from agent.knowledge.reading.document import tidy
from bot.imports.documents.reading import Unreadable

_MOST_PAGES = 500
_WORD_GAP, _CELL_GAP = 0.15, 1.5  # in font sizes
# Fonts draw "fi" as one sign, and many Chinese characters as the radicals that look the same.
_LOOK_ALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻥⻦⻨⻩⻬⻮⻰", "民西见角车长门青韦页风飞食马鱼鸟麦黄齐齿龙"
)
_SPACE_IN_CHINESE = re.compile("(?<=[\u3001-\u9fff\uff01-\uff5e]) (?=[\u3001-\u9fff\uff01-\uff5e])")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    size: float
    is_bold: bool
    is_row: bool  # of a table
    from_edge: float  # the top or the foot, as a share of the page's height
    left: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Page:
    lines: list[Line]
    is_blank: bool


def pages_of(raw: bytes) -> Iterator[Page]:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font
    try:
        pages = list(islice(PDFPage.get_pages(BytesIO(raw)), _MOST_PAGES + 1))
    except PDFEncryptionError:
        raise Unreadable("encrypted", "has a password. Save a copy without one.") from None
    if len(pages) > _MOST_PAGES:
        raise Unreadable("too_large", f"has over {_MOST_PAGES} pages. Split it.")
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    for page in pages:
        PDFPageInterpreter(resources, device).process_page(page)
        yield _page(device.get_result())


def _page(page: LTPage) -> Page:
    drawn = list(_flattened(page))
    strokes = defaultdict(list)
    for each in drawn:
        if isinstance(each, LTCurve) and each.height < 2:
            strokes[round(each.y0)].append(each)
    rows: list[list[LTChar]] = []
    for letter in drawn:
        if not isinstance(letter, LTChar) or _is_slanted(letter):
            continue
        if not rows or abs(letter.y0 - rows[-1][-1].y0) > max(letter.size, rows[-1][-1].size) * 0.6:
            rows.append([])
        rows[-1].append(letter)
    lines = [
        _line(row, page, strokes) for row in rows if any(each.get_text().strip() for each in row)
    ]
    has_marks = any(isinstance(each, LTImage | LTCurve | LTChar) for each in drawn)
    return Page([line for line in lines if line.text], is_blank=not has_marks)


def _flattened(container: LTPage | LTFigure) -> Iterator[LTComponent]:
    for each in container:
        if isinstance(each, LTFigure):
            yield from _flattened(each)
        else:
            yield each


def _is_slanted(letter: LTChar) -> bool:
    """As a watermark is."""
    return abs(letter.matrix[1]) > abs(letter.matrix[0]) * 0.2


def _is_struck(letter: LTChar, strokes: dict[int, list[LTCurve]]) -> bool:
    centre = (letter.x0 + letter.x1) / 2
    middle = range(round(letter.y0 + letter.size * 0.35), round(letter.y0 + letter.size * 0.7))
    return any(each.x0 < centre < each.x1 for y in middle for each in strokes.get(y, ()))


def _line(row: Sequence[LTChar], page: LTPage, strokes: dict[int, list[LTCurve]]) -> Line:
    letters = [each for each in row if each.get_text().strip()]
    size = median_high(each.size for each in letters)
    text, is_row, end = "", False, row[0].x0
    for letter in row:
        gap = (letter.x0 - end) / size
        if gap > _CELL_GAP and len(text.strip(" .)、0123456789•\uf0b7")) > 0:  # not after a bullet
            text, is_row = text.rstrip() + "; ", True
        elif gap > _WORD_GAP:
            text += " "
        is_raised = letter.size < size * 0.85 and letter.y0 > letters[0].y0 + size * 0.25
        is_footnote_mark = is_raised and letter.get_text().isdigit()
        if not (is_footnote_mark or _is_struck(letter, strokes)):
            text += letter.get_text()
        end = letter.x1
    text = _LOOK_ALIKES.sub(lambda sign: unicodedata.normalize("NFKC", sign[0]), text)
    return Line(
        _SPACE_IN_CHINESE.sub("", tidy(text.translate(_RADICALS))),
        round(size * 2) / 2,
        all("bold" in str(each.fontname).lower() for each in letters),
        is_row,
        min(letters[0].y0, page.height - letters[0].y0) / page.height,
        letters[0].x0,
        letters[-1].x1,
        letters[0].y0,
    )
