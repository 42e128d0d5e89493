"""CSV and workbooks, as Excel, WPS and billing systems save them."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from bot.config.text_files import decoded
from db.core.errors import SetupError
from handlers.webhooks.billing.values import YEAR_LAST, DateOrder

HEADER_WITHIN = 50  # rows
TOTALS = re.compile(r"(?i)(?:grand |sub)?totals?\b|sum\b|合\s?计|总\s?计|小\s?计|汇总|共\s?\d|#")
_MOST_GIGABYTES = 2
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Row = tuple[int, list[str]]  # its number, as a spreadsheet shows it
Reading = Callable[[], Iterator[Row]]


def readings_of(path: Path) -> list[Reading]:
    """Each way in which the file might be a table: each sheet, or each CSV with each delimiter."""
    _check_size(path.stat().st_size)
    raw = path.read_bytes()
    if raw.startswith(_OLD_OFFICE):
        raise SetupError("it is an old or password-protected workbook. Save it as .xlsx.")
    files = _csv_files_in(path) if raw.startswith(_ZIP) else [raw]
    if not files:  # a workbook is a ZIP too
        return [partial(_sheet_rows, path, name) for name in _sheet_names(path)]
    texts = map(_text_of, files)
    return [partial(_csv_rows, text, delimiter) for text in texts for delimiter in ",;\t|"]


def unquoted_reading(raw: bytes) -> Reading:
    """For CSV in which a quotation mark is only ever a part of the text."""
    return partial(_csv_rows, _text_of(raw), ",", quoting=csv.QUOTE_NONE)


def date_order_of(reading: Reading) -> DateOrder | None:
    """One date like 25/10/2026 settles it for the whole file, unless another contradicts it."""
    orders: set[DateOrder] = set()
    for _, cells in reading():
        for found in filter(None, map(YEAR_LAST.match, cells)):
            if len(found[3]) == 4 and max(int(found[1]), int(found[2])) > 12:
                orders.add("dmy" if int(found[1]) > 12 else "mdy")
    if len(orders) > 1:
        raise ValueError("the file has dates with the day first and dates with the month first")
    return next(iter(orders), None)


def _text_of(raw: bytes) -> str:
    if (text := decoded(raw)) is None:
        raise SetupError("it is not in UTF-8, GB18030 or UTF-16. Save it as CSV UTF-8.")
    return text


def _check_size(size: int) -> None:
    if size > _MOST_GIGABYTES << 30:
        raise SetupError(f"it holds over {_MOST_GIGABYTES} GB. Split it.")


def _csv_rows(text: str, delimiter: str, **dialect: Any) -> Iterator[Row]:
    lines, number = (line[0] for line in _LINE.finditer(text)), 0
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect), 1
        ):
            yield number, [cell.strip(" \t\r\n\xa0\u3000\u200b\ufeff\x1a") for cell in cells]
    except csv.Error as error:
        raise SetupError(f"row {number + 1}: {error}. Is a quotation mark left open?") from None


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """zipfile and openpyxl pass on whatever their decompressors and XML readers raise."""
    try:
        yield
    except SetupError:
        raise
    except Exception:
        raise SetupError(
            "it is not a whole .xlsx workbook or ZIP of CSV files. Save it again, or unpack it."
        ) from None


def _csv_files_in(path: Path) -> list[bytes]:
    """Alipay's bill comes as a ZIP of its detail and a summary."""
    with _unless_damaged(), ZipFile(path) as packed:
        parts = packed.infolist()
        _check_size(sum(part.file_size for part in parts))
        try:
            return [packed.read(part) for part in parts if part.filename.lower().endswith(".csv")]
        except RuntimeError:
            raise SetupError("it has a password, or is packed in a rare way. Unpack it.") from None


def _sheet_names(path: Path) -> list[str]:
    from openpyxl import load_workbook

    with path.open("rb") as file, _unless_damaged():
        book = load_workbook(file, read_only=True)
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _sheet_rows(path: Path, name: str) -> Iterator[Row]:
    """An error such as #REF! has to stay one. python-calamine would read it as empty."""
    from openpyxl import load_workbook

    with path.open("rb") as file, _unless_damaged():
        sheet = load_workbook(file, read_only=True, data_only=True)[name]
        sheet.reset_dimensions()  # which some programs write wrongly
        width = 0
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            width = max(width, len(cells))
            yield number, [*map(_as_text, cells), *[""] * (width - len(cells))]


def _as_text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case datetime():
            return cell.isoformat(timespec="seconds")
        case bool():
            return str(cell)
        case int() | float() if abs(cell) >= 10**15:  # Excel keeps 15 digits
            return f"{cell:e}"
        case float():  # six decimals, so that 1.234 is not taken for a thousand and more
            return str(int(cell)) if cell.is_integer() else f"{cell:.6f}"
        case _:
            return str(cell).strip()
