"""Reads a billing export into the database: all of it, or none."""

import csv
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    Field,
    NaiveDatetime,
    StringConstraints,
    ValidationError,
    model_validator,
)

from db import imports, payouts
from db.connection import Database
from db.errors import SetupError
from db.imports import Imported, Table
from db.records import InvoiceStatus
from handlers.wire import Text

Id = Annotated[Text, StringConstraints(max_length=128)]
Money = Annotated[Decimal, Field(ge=0, max_digits=14, decimal_places=2)]


class CustomerRow(BaseModel):
    id: Id
    name: Text
    email: Annotated[Text, StringConstraints(max_length=320)]
    company: Text = ""
    is_vip: bool = False


class SubscriptionRow(BaseModel):
    id: Id
    customer_id: Id
    plan: Text
    billing_cycle: Text
    status: Text
    seats: int = Field(1, ge=0, lt=2**31)
    started_at: date
    current_period_end: date
    auto_renew: bool


class InvoiceRow(BaseModel):
    id: Id
    customer_id: Id
    subscription_id: Id
    amount: Money
    currency: Annotated[str, StringConstraints(to_upper=True, pattern="^[A-Za-z]{3}$")]
    status: InvoiceStatus
    issued_at: date
    paid_at: NaiveDatetime | None = None
    period_start: date
    period_end: date
    is_first_purchase: bool
    payment_ref: Text | None = None
    refunded_amount: Money = Decimal(0)
    failure_reason: Text | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.period_end <= self.period_start:
            raise ValueError("period_end has to be after period_start")
        if self.status == "paid" and self.paid_at is None:
            raise ValueError("a paid invoice needs paid_at")
        return self


_ROWS: dict[Table, type[BaseModel]] = {
    "customers": CustomerRow,
    "subscriptions": SubscriptionRow,
    "invoices": InvoiceRow,
}


async def import_file(db: Database, table: Table, path: Path) -> Imported:
    model = _ROWS[table]
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, strict=True)
            columns = _columns(model, list(reader.fieldnames or ()))
            async with db.transaction() as conn:
                done = await imports.upsert(conn, table, columns, _rows(model, columns, reader))
                await payouts.recheck_those_left_to_finance(conn)
                return done
    except OSError as error:
        cause = f"{error.strerror}."
    except UnicodeDecodeError:
        cause = "it is not UTF-8. Save it as CSV UTF-8."
    except (csv.Error, SetupError) as error:
        cause = str(error)
    raise SetupError(f"{path}: {cause} Nothing was imported.")


def _columns(model: type[BaseModel], header: list[str]) -> list[str]:
    """Only the columns in the file are written, so leaving one out does not blank it."""
    fields = model.model_fields
    if missing := [name for name in fields if fields[name].is_required() and name not in header]:
        raise SetupError(f"the header lacks {', '.join(missing)}.")
    return [name for name in fields if name in header]


def _rows(
    model: type[BaseModel], columns: list[str], reader: "csv.DictReader[str]"
) -> Iterator[list[object]]:
    for cells in reader:
        if None in cells or None in cells.values():
            raise SetupError(f"line {reader.line_num} has more or fewer cells than the header.")
        try:
            row = model.model_validate(
                {name: cell.strip() for name, cell in cells.items() if cell.strip()}
            )
        except ValidationError as error:
            fault = error.errors()[0]
            column = "".join(f", column {name}" for name in fault["loc"])
            cause = (
                fault["msg"].removeprefix("Value error, ").replace("Field required", "it is empty")
            )
            raise SetupError(f"line {reader.line_num}{column}: {cause}.") from None
        yield [reader.line_num, *(getattr(row, column) for column in columns)]
