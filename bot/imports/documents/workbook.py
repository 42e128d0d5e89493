"""A workbook's cells as a reader sees them. The billing import wants their values instead."""

from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

from bot.imports.documents.reading import check_office_file
from bot.imports.sheets import Row

if TYPE_CHECKING:
    from openpyxl.cell.cell import Cell, MergedCell
    from openpyxl.worksheet.worksheet import Worksheet

_MOST_COLUMNS = 100


def visible_sheets(path: Path) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    check_office_file(path)
    book = load_workbook(path, data_only=True, rich_text=True)
    return {
        each.title: list(_rows(each)) for each in book.worksheets if each.sheet_state == "visible"
    }


def _rows(sheet: "Worksheet") -> Iterator[Row]:
    # Only the cells that exist: one stray cell far down would make `iter_rows` create millions.
    texts = {place: _shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges:
        if text := texts.get((merged.min_row, merged.min_col)):
            texts |= dict.fromkeys(((row, merged.min_col) for row, _ in merged.left), text)
    columns = sorted({column for _, column in texts})[:_MOST_COLUMNS]
    for row in sorted({row for row, _ in texts}):
        yield row, [texts.get((row, column), "") for column in columns]


def _shown(cell: "Cell | MergedCell") -> str:
    from openpyxl.cell.rich_text import CellRichText, TextBlock

    match value := cell.value:
        case CellRichText():
            return "".join(
                str(run)
                for run in value
                if not (run.font if isinstance(run, TextBlock) else cell.font).strike
            )
        case _ if cell.font.strike or cell.data_type == "e":  # an error, such as #REF!
            return ""
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case int() | float() if "%" in cell.number_format:
            return f"{value * 100:.10g}%"
        case float():
            return f"{value:.15g}"
        case _:
            return str(value).replace("_x000D_", "")
