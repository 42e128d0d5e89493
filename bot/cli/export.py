"""The refunds as a file that Excel opens correctly, and in which text is never a formula."""

import csv
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from cards.wording import inert_cell
from db.core.errors import SetupError

COLUMNS = (
    "id", "ticket_id", "invoice_id", "customer_id", "customer", "amount", "currency", "state",
    "rule", "policy_version", "requested_by", "approved_by", "approved_at", "automatic",
    "payout_method", "payout_key", "payment_ref", "tax_invoice", "note", "created_at", "paid_at",
    "kind",
)  # fmt: skip

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Cell = str | Decimal | datetime


def write(path: Path, ledger: Iterable[Mapping[str, Any]], zone: ZoneInfo) -> None:
    rows = [[_cell(name, refund[name], zone) for name in COLUMNS] for refund in ledger]
    writer = {".xlsx": _write_xlsx, ".csv": _write_csv}.get(path.suffix.lower())
    if writer is None:
        raise SetupError("Give the file a name that ends in .xlsx or .csv.")
    try:
        writer(path, rows)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None


def _cell(name: str, value: Any, zone: ZoneInfo) -> Cell:
    match value:
        case datetime():
            return value.astimezone(zone).replace(tzinfo=None, microsecond=0)
        case list():
            return "; ".join(str(_cell(name, each, zone)) for each in value)
        case _ if name == "amount":
            return Decimal(value)
        case _:
            return "" if value is None else _CONTROLS.sub("\ufffd", str(value))


def _write_csv(path: Path, rows: list[list[Cell]]) -> None:
    def guarded(cell: Cell) -> Cell:
        return inert_cell(cell) if isinstance(cell, str) else cell

    # Without the BOM, Chinese Excel reads it as GBK.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *(map(guarded, row) for row in rows)])


def _write_xlsx(path: Path, rows: list[list[Cell]]) -> None:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "refunds", "A2"
    header: list[Cell] = [*COLUMNS]
    for number, row in enumerate([header, *rows], start=1):
        for place, value in enumerate(row, start=1):
            cell = sheet.cell(number, place, value)
            if isinstance(value, str):
                cell.data_type = "s"
            elif isinstance(value, Decimal):
                cell.number_format = "#,##0.00#"
    for place in range(1, len(COLUMNS) + 1):
        sheet.column_dimensions[get_column_letter(place)].width = 20
    book.save(path)
