"""One row of an export, whose cells are asked for by their headers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache, partial
from typing import TypeVar

from bot.imports.exports.layout import Sum
from db.core.errors import SetupError
from db.core.money import Money
from handlers.webhooks.billing import values
from handlers.webhooks.billing.columns import NOTHING, spelling
from handlers.webhooks.billing.values import Clock

Value = TypeVar("Value")


class Header:
    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        self._spelt = [spelling(each) for each in cells]
        self.place_of: Callable[[str], int | None] = cache(self._place_of)

    def has(self, column: str) -> bool:
        return bool(column) and spelling(column) in self._spelt

    def _place_of(self, column: str) -> int | None:
        if not self.has(column):
            return None
        # A merchant's `amount (metadata)` is spelt like `Amount`, so an exact match comes first.
        alike = [place for place, each in enumerate(self._spelt) if each == spelling(column)]
        places = [place for place in alike if self.cells[place] == column] or alike
        if len(places) > 1:
            raise SetupError(f"more than one column could be {column}. Remove one.")
        return places[0]


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: Sequence[str]
    header: Header
    clock: Clock

    def cell(self, column: str) -> str:
        place = self.header.place_of(column)
        return "" if place is None or self.cells[place] in NOTHING else self.cells[place]

    def maybe(self, column: str, read: Callable[[str], Value]) -> Value | None:
        return self.get(column, read) if self.cell(column) else None

    def get(self, column: str, read: Callable[[str], Value]) -> Value:
        if not (cell := self.cell(column)):
            raise self.fault(column, "it is empty")
        try:
            return read(cell)
        except ValueError as error:
            raise self.fault(column, f"{error} ({cell[:40]!r})") from None

    def if_readable(self, column: str, read: Callable[[str], Value]) -> Value | None:
        """For what is safe not to know, and so should not stop a file."""
        try:
            return read(cell) if (cell := self.cell(column)) else None
        except ValueError:
            return None

    def text(self, column: str) -> str:
        return values.text(self.cell(column))

    def id(self, column: str) -> str | None:
        return self.maybe(column, values.identifier)

    def time(self, column: str) -> datetime | None:
        return self.maybe(column, self.clock.instant)

    def money(self, column: str, currency: str) -> Money:
        """Zero if it is empty."""
        return self.maybe(column, partial(_money, currency)) or Money.rounded(Decimal(0), currency)

    def total(self, of: Sum, currency: str, *, any_sign: bool = False) -> Money:
        def read(cell: str) -> Money:
            parts = re.findall(of.within, cell) if of.within else [cell]
            if not parts:
                raise ValueError("it names no amount")
            amounts = (_money(currency, _unsigned(each) if any_sign else each) for each in parts)
            return sum(amounts, Money.zero(currency))

        total = self.get(of.column, read)
        less = self.maybe(of.less, lambda cell: _money(currency, _unsigned(cell)))
        if less and less > total:
            raise self.fault(of.less, f"it is more than {of.column}")
        return total - less if less else total

    def fault(self, column: str, cause: str) -> SetupError:
        return SetupError(f"row {self.number}, column {column}: {cause}.")


def _unsigned(cell: str) -> str:
    return re.sub(r"[-−－()]", "", cell)


def _money(currency: str, cell: str) -> Money:
    exact = values.amount_in(currency, cell)
    if (money := Money.rounded(exact, currency)).value != exact:
        raise ValueError(f"{currency} has no unit so small")
    return money
