"""A program that takes a PDF on standard input and prints its pages' lines as JSON.

A small PDF can take any amount of time and memory to read, and a thread cannot be stopped.
It imports nothing of ours, so that it starts quickly.
"""

import json
import logging
import re
import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from typing import Any

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTCurve, LTFigure, LTImage, LTItem, LTPage
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import resolve1

_MOST_MEMORY = 512 << 20
_FEW_LETTERS = 200  # a scanned page may still have a header, a stamp or a page number in text
_FIRST_CHINESE = "\u2e80"
_MANY_CURVES = 300  # letters that were turned into outlines
_WORD_GAP, _CHINESE_GAP, _CELL_GAP = 0.15, 0.6, 2  # in font sizes


def read(content: bytes, most_pages: int, most_letters: int) -> dict[str, Any]:
    pages = list(islice(PDFPage.get_pages(BytesIO(content)), most_pages + 1))
    if len(pages) > most_pages:
        return {"cause": "too_many_pages"}
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    found = []
    for page in pages:
        PDFPageInterpreter(resources, device).process_page(page)
        found.append(_page(device.get_result(), _has_typed_notes(page)))
        most_letters -= sum(len(line["text"]) for line in found[-1]["lines"])
        if most_letters < 0:
            return {"cause": "too_long"}
    return {"pages": found}


def _page(page: LTPage, has_typed_notes: bool) -> dict[str, Any]:
    items = list(_flat(page))
    drawn = [each for each in items if isinstance(each, LTChar)]
    # A watermark runs across the page, and a font need not say which letter it draws.
    upright = [each for each in drawn if abs(each.matrix[1]) <= abs(each.matrix[0]) / 5]
    letters = [each for each in upright if not each.get_text().startswith("(cid:")]
    pictured = sum(each.width * each.height for each in items if isinstance(each, LTImage))
    is_drawing = (
        pictured > page.width * page.height / 8
        or sum(isinstance(each, LTCurve) for each in items) > _MANY_CURVES
        or len(drawn) - len(upright) > _FEW_LETTERS
    )
    is_garbled = len(upright) - len(letters) > len(upright) / 20
    is_unread = is_garbled or has_typed_notes or (is_drawing and len(letters) < _FEW_LETTERS)
    lines = [_line(row, page) for row in _rows(letters)]
    return {"lines": [each for each in lines if each["text"]], "is_unread": is_unread}


def _has_typed_notes(page: PDFPage) -> bool:
    """What is typed into a form, or over the page, is no part of the page's text."""
    notes = [each for each in map(resolve1, resolve1(page.annots) or ()) if isinstance(each, dict)]
    return any(
        getattr(each.get("Subtype"), "name", "") == "FreeText"
        or (getattr(each.get("FT"), "name", "") == "Tx" and bool(each.get("V")))
        for each in notes
    )


def _flat(items: Iterable[LTItem]) -> Iterator[LTItem]:
    for each in items:
        yield from _flat(each) if isinstance(each, LTFigure) else [each]


def _rows(letters: Iterable[LTChar]) -> list[list[LTChar]]:
    """In the order of writing, which keeps columns and the cells of a table together."""
    rows: list[list[LTChar]] = []
    for letter in letters:
        last = rows[-1][-1] if rows else None
        if last is None or abs(letter.y0 - last.y0) > max(letter.size, last.size) / 2:
            rows.append([letter])
        # Bold is sometimes made by printing each letter twice.
        elif letter.get_text() != last.get_text() or abs(letter.x0 - last.x0) > letter.width / 4:
            rows[-1].append(letter)
    return rows


def _line(row: list[LTChar], page: LTPage) -> dict[str, Any]:
    text, end = "", row[0].x0
    for letter in row:
        gap = (letter.x0 - end) / (letter.size or 1)
        # Chinese is set with a small gap beside figures, and that gap is no space.
        is_between_words = max(text[-1:], letter.get_text()) < _FIRST_CHINESE or gap > _CHINESE_GAP
        is_after_number = text.startswith("第") and len(text) < 8 and text[-1] in "条條章节節"
        if gap > _CELL_GAP:
            text += "\t"
        elif gap > _WORD_GAP and (is_between_words or is_after_number):
            text += " "
        text += letter.get_text()
        end = letter.x1
    return {
        "text": re.sub(" +", " ", text.strip()),
        "left": row[0].x0,
        "right": end,
        "size": max(each.size for each in row),
        "height": row[0].y0 / (page.height or 1),
    }


if __name__ == "__main__":
    logging.disable()
    most_pages, most_letters, seconds = map(int, sys.argv[1:])
    # It then ends by itself, even if the worker that started it is killed.
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    try:
        result = read(sys.stdin.buffer.read(), most_pages, most_letters)
    except PDFEncryptionError:
        result = {"cause": "encrypted"}
    except MemoryError:
        result = {"cause": "unpacks_too_large"}
    except Exception:  # pdfminer has no one error for a broken file
        result = {"cause": "damaged"}
    json.dump(result, sys.stdout)
