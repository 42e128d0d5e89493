"""Tables in CSV and .xlsx files, as Excel and WPS save them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from charset_normalizer import from_bytes

from supportpilot.desks.funds.codes import plain

_MOST_BYTES, _MOST_UNPACKED = 20 << 20, 200 << 20
_HEADER_WITHIN = 50  # rows
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Left to choose among all encodings, the library takes a short GBK file for Korean.
_ENCODINGS = ["utf_8", "gb18030", "utf_16"]
_KEPT_AS_TEXT = re.compile(r"""^(?:="(.*)"|'(.*))$""")  # how people stop Excel dropping zeros

Columns = Mapping[str, Sequence[str]]  # our name for each, and the headings that mean it
Row = tuple[str, dict[str, str]]  # where it is, and its cells by our names


class BadFile(Exception):
    """Nothing in it can be used. The text says why, to the operator."""


def rows_of(path: Path, columns: Columns, needed: Sequence[Sequence[str]]) -> Iterator[Row]:
    """Of every sheet whose header has a column of each group in `needed`. Raises BadFile."""
    if path.stat().st_size > _MOST_BYTES:
        raise BadFile(f"it is over {_MOST_BYTES >> 20} MiB")
    raw = path.read_bytes()
    if raw.startswith(_OLD_OFFICE):
        raise BadFile("it is an old or password-protected workbook. Save it as .xlsx")
    names = {_heading(each): name for name in columns for each in (name, *columns[name])}

    def names_in(cells: Sequence[str]) -> list[str | None]:
        return [names.get(_heading(each)) for each in cells]

    def is_header(cells: Sequence[str]) -> bool:
        return all(set(group) & set(names_in(cells)) for group in needed)

    has_header = False
    for sheet, rows in _sheets(raw) if raw.startswith(_ZIP) else _csv(raw, is_header):
        header: list[str | None] = []
        for number, cells in enumerate(rows, 1):
            if header and (named := _named(header, cells)):
                # A long export repeats its header on each page.
                if any(names.get(_heading(each)) != name for name, each in named.items()):
                    yield f"{sheet}row {number}", named
            elif not header and number <= _HEADER_WITHIN and is_header(cells):
                header, has_header = _each_once(names_in(cells)), True
    if not has_header:
        wanted = "; ".join(" or ".join(group) for group in needed)
        raise BadFile(f"it has no header with these columns: {wanted}")


def _heading(cell: str) -> str:
    """Without its case, its spaces, or a note in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", plain(cell)).casefold()


def _each_once(header: list[str | None]) -> list[str | None]:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise BadFile(f"two of its columns mean {name}. Rename one")
    return header


def _named(header: Sequence[str | None], cells: Sequence[str]) -> dict[str, str]:
    """Only the cells that hold something."""
    tidied = ((name, _tidy(cell)) for name, cell in zip(header, cells, strict=False) if name)
    return {name: cell for name, cell in tidied if cell}


def _tidy(cell: str) -> str:
    text = cell if cell.isascii() else plain(cell)
    return _KEPT_AS_TEXT.sub(r"\1\2", " ".join(text.strip("\x1a").split()))


_Sheets = Iterator[tuple[str, Iterable[Sequence[str]]]]


def _csv(raw: bytes, is_header: Callable[[Sequence[str]], bool]) -> _Sheets:
    # No threshold, since ids and figures look like noise to it.
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf)
    # A little UTF-8 is often valid GB18030 too, and the library may prefer that reading.
    as_utf_8 = (each for each in matches if "utf_8" in each.could_be_from_charset)
    text = matches.best() if b"\x00" in raw else next(as_utf_8, matches.best())
    if text is None:
        raise BadFile("it is not in UTF-8, GB18030 or UTF-16. Save it as CSV UTF-8")
    lines = io.StringIO(str(text), newline="").readlines()
    for delimiter in ",;\t|":
        top = (line[:4000] for line in lines[:_HEADER_WITHIN])
        if any(map(is_header, csv.reader(top, delimiter=delimiter, skipinitialspace=True))):
            yield "", _csv_rows(lines, delimiter)
            return


def _csv_rows(lines: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    # Strictly, or a quotation mark left open would swallow the rows under it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise BadFile(f"line {reader.line_num}: {error}. Is a quotation mark left open?") from None


def _sheets(raw: bytes) -> _Sheets:
    from openpyxl import load_workbook  # slow to import

    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(raw)).infolist()) > _MOST_UNPACKED:
            raise BadFile(f"it unpacks to over {_MOST_UNPACKED >> 20} MiB. Save it as CSV")
        for sheet in load_workbook(io.BytesIO(raw), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # which some programs write wrongly
                rows = [[*map(_as_text, cells)] for cells in sheet.iter_rows(values_only=True)]
                yield f"sheet {sheet.title}, ", rows
    except BadFile:
        raise
    except Exception:  # openpyxl passes on whatever its ZIP and XML readers raise
        raise BadFile("it is not a whole .xlsx workbook. Save it again") from None


def _as_text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case datetime():
            return cell.date().isoformat()
        case int() | float() if abs(cell) >= 10**15:  # Excel keeps 15 digits
            return f"{cell:e}"
        case float() if cell.is_integer():
            return str(int(cell))
        case _:
            return str(cell)
