"""An amount with its currency. Only here are minor units, rounding and formats known."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import total_ordering
from typing import Self

# Any other currency has two.
_DECIMALS = {
    **dict.fromkeys("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(), 0),  # noqa: SIM905
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}
_SYMBOLS = {"CNY": "¥", "USD": "US$", "EUR": "€", "GBP": "£", "HKD": "HK$"}
_TYPED = re.compile(
    r"(?P<before>[^\d\s]{0,3})\s?"
    r"(?P<figure>(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3}|[0-9]{1,12})(?:\.[0-9]{1,3})?)"
    r"\s?(?P<after>[^\d\s]{0,3})"
)


@total_ordering
@dataclass(frozen=True, slots=True)
class Money:
    """Adding or comparing two currencies raises ValueError: nothing is ever converted."""

    value: Decimal
    currency: str

    @classmethod
    def zero(cls, currency: str) -> Self:
        return cls(Decimal(0), currency)

    @classmethod
    def rounded(cls, value: Decimal, currency: str) -> Self:
        """Half up, to the currency's minor unit."""
        return cls(value.quantize(_minor_unit(currency), ROUND_HALF_UP), currency)

    @classmethod
    def of_minor_units(cls, units: int, currency: str) -> Self:
        return cls(units * _minor_unit(currency), currency)

    @classmethod
    def parse(cls, typed: str, currency: str) -> Self:
        """As typed: "300", "¥1,200.50", "300元". It raises ValueError, and never rounds."""
        found = _TYPED.fullmatch(unicodedata.normalize("NFKC", typed).strip().upper())
        symbol = _SYMBOLS.get(currency, currency)
        marks = {"", currency, symbol, *["$"] * symbol.endswith("$")}
        marks |= {"元", "块"} if currency == "CNY" else set()
        if found is None or not {found["before"], found["after"]} <= marks:
            raise ValueError(f"that is not an amount in {currency}")
        if len(found["figure"].partition(".")[2]) > max(2, decimals_of(currency)):
            raise ValueError("the dot could mark thousands")
        exact = cls(Decimal(found["figure"].replace(",", "")), currency)
        return cls.of_minor_units(exact.minor_units, currency)

    @property
    def minor_units(self) -> int:
        """Raises ValueError for an amount, such as half a yen, that cannot be paid."""
        units, rest = divmod(self.value, _minor_unit(self.currency))
        if rest:
            raise ValueError(f"{self.currency} has no unit small enough for {self.value}")
        return int(units)

    @property
    def figure(self) -> str:
        """For programs: "39.00", with a third decimal only if the amount has one."""
        return f"{self.value:.{self._decimals(least=2)}f}"

    def share(self, parts: Decimal | int, whole: Decimal | int = 1) -> Self:
        # One division, last, so that nothing is rounded before the end.
        return self.rounded(self.value * parts / whole, self.currency)

    def __str__(self) -> str:
        """For people: "¥1,200.00"."""
        decimals = self._decimals(least=decimals_of(self.currency))
        return f"{_SYMBOLS.get(self.currency, self.currency + ' ')}{self.value:,.{decimals}f}"

    def __bool__(self) -> bool:
        return bool(self.value)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.value + self._value_of(other), self.currency)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.value - self._value_of(other), self.currency)

    def __lt__(self, other: Self) -> bool:
        return self.value < self._value_of(other)

    def _value_of(self, other: Self) -> Decimal:
        if other.currency != self.currency:
            raise ValueError(f"{self.currency} and {other.currency} do not mix")
        return other.value

    def _decimals(self, least: int) -> int:
        return max(least, -int(self.value.normalize().as_tuple().exponent))


def totals(amounts: Iterable[Money]) -> list[Money]:
    """One sum for each currency."""
    sums: dict[str, Money] = {}
    for amount in amounts:
        sums[amount.currency] = sums.get(amount.currency, Money.zero(amount.currency)) + amount
    return [sums[currency] for currency in sorted(sums)]


def decimals_of(currency: str) -> int:
    return _DECIMALS.get(currency, 2)


def _minor_unit(currency: str) -> Decimal:
    return Decimal(1).scaleb(-decimals_of(currency))
