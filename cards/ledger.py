"""The refunds as a file that Excel opens correctly, and in which text is never a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal
from zoneinfo import ZoneInfo

from cards.wording import inert_cell

COLUMNS = (
    "id", "ticket_id", "invoice_id", "customer_id", "customer", "amount", "currency", "state",
    "rule", "policy_version", "requested_by", "approved_by", "approved_at", "automatic",
    "payout_method", "payout_key", "payment_ref", "tax_invoice", "note", "created_at", "paid_at",
    "kind", "stand_ins",
)  # fmt: skip

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Cell = str | Decimal | datetime
Format = Literal["xlsx", "csv"]


def as_file(form: Format, ledger: Iterable[Mapping[str, Any]], zone: ZoneInfo) -> bytes:
    rows = [[_cell(name, refund[name], zone) for name in COLUMNS] for refund in ledger]
    return _xlsx(rows) if form == "xlsx" else _csv(rows)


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


def _csv(rows: list[list[Cell]]) -> bytes:
    def guarded(cell: Cell) -> Cell:
        return inert_cell(cell) if isinstance(cell, str) else cell

    file = io.StringIO(newline="")
    csv.writer(file).writerows([COLUMNS, *(map(guarded, row) for row in rows)])
    return file.getvalue().encode("utf-8-sig")  # without the BOM, Chinese Excel reads it as GBK


def _xlsx(rows: list[list[Cell]]) -> bytes:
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
    book.save(file := io.BytesIO())
    return file.getvalue()
