"""Values as spreadsheets and billing systems write them. None guesses: each raises ValueError."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil import parser

from db.billing.customers import phone_number
from db.core.money import decimals_of
from db.core.text import storable

DateOrder = Literal["dmy", "mdy"]

_AMOUNT = re.compile(
    r"\+?(?P<whole>\d{1,3}(?P<gap>[,. '’])\d{3}(?:(?P=gap)\d{3})*|\d+)"
    r"(?:(?!(?P=gap))[.,](?P<part>\d+))?"
)
_MONEY_MARK = re.compile(r"^(?:[A-Z]{2,3}\s?\$|[A-Z]{3}|[¥$€£])\s?|\s?(?:[A-Z]{3}|[元€$£¥])$")
YEAR_LAST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(
    r"(\d{4})\s?[年/.-]\s?(\d\d?)\s?[月/.-]\s?(\d\d?)\s?[日号]?|(\d{4})(\d\d)(\d\d)(?!\d)"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?(?: ?[+-]\d\d:?\d\d)?", re.ASCII)
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


def plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip()


def text(cell: str) -> str:
    stored: str = storable(cell.strip("\x00").replace("\xa0", " "))
    return stored


def identifier(cell: str) -> str:
    if cell.isascii() and cell.isalnum() and len(cell) <= 128:
        return cell
    # Exports put these in front of a long number, to keep Excel from rounding it.
    name = re.sub(r"""^['`]|^="(.*)"$""", r"\1", text(cell))
    if re.fullmatch(r"\d(\.\d+)?[eE]\+\d+", name):
        raise ValueError("Excel has rounded this id; export the column as text")
    if len(name) > 128 or re.search(r"[\x00-\x1f]", name):
        raise ValueError("an id is one line of at most 128 characters")
    return name


def email(cell: str) -> str:
    if not re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,255}", address := plain(text(cell))):
        raise ValueError("it is not an e-mail address")
    return address


def phone(cell: str) -> str:
    if not re.fullmatch(r"\+?[\d ()-]{7,24}", written := plain(identifier(cell))):
        raise ValueError("it is not a phone number")
    return phone_number(written)


def number(cell: str) -> Decimal:
    """Such as 10 lessons or 2.5 hours."""
    return Decimal(f"{amount(cell).normalize():f}")


def amount(cell: str) -> Decimal:
    if re.fullmatch(r"\d(\.\d{1,15})?[eE][+-]?\d\d?", cell):
        cell = f"{Decimal(cell):.6f}"
    found = _AMOUNT.fullmatch(_MONEY_MARK.sub("", plain(cell)))
    if found is None:
        raise ValueError("it is not an amount of zero or more")
    whole, part = found["whole"], (found["part"] or "").rstrip("0")
    if found["gap"] == "." and found["part"] is None and whole.count(".") == 1:
        raise ValueError("the dot could mark thousands or decimals; write two decimals")
    digits = re.sub(r"\D", "", whole)
    if len(part) > 2 or len(digits) > 12 or (found["gap"] and whole.startswith("0")):
        raise ValueError("an amount has at most 12 digits and two decimals")
    return Decimal(f"{digits}.{part:0<2}")


@lru_cache(4096)
def amount_in(code: str, cell: str) -> Decimal:
    """Of a currency that the row names."""
    if decimals_of(code) == 3 and re.fullmatch(r"\d{1,12}\.\d{3}", cell):
        return Decimal(cell)
    is_bare = cell[:1].isdigit() and cell[-1].isdigit()
    if not is_bare and code not in (_currencies_marked_in(cell) or {code}):
        raise ValueError(f"it is not in {code}")
    return amount(cell)


def _currencies_marked_in(cell: str) -> set[str]:
    """What a symbol beside an amount allows its currency to be. Empty if there is none."""
    mark = _MONEY_MARK.search(plain(cell))
    symbols = {"¥": "CNY JPY", "$": "USD HKD SGD AUD CAD TWD NZD", "€": "EUR", "£": "GBP"}
    if mark is None:
        return set()
    sign = mark[0].strip()
    return set((symbols.get(sign[-1]) or currency(sign)).split())


def currency(cell: str) -> str:
    names = {
        "人民币": "CNY",
        "RMB": "CNY",
        "元": "CNY",
        "美元": "USD",
        "港币": "HKD",
        "欧元": "EUR",
        "日元": "JPY",
    }
    code = names.get(plain(cell).upper(), plain(cell).upper())
    if not re.fullmatch("[A-Z]{3}", code):
        raise ValueError("it is not a currency code such as CNY")
    return code


def count(cell: str) -> int:
    whole = amount(cell)
    if whole % 1 or whole >= 2**31:
        raise ValueError("it is not a whole number")
    return int(whole)


def one_of(meanings: Mapping[str, str], *, or_any: bool = False) -> Callable[[str], str]:
    """`meanings` lists the words for each value. With `or_any`, another word stands for itself."""
    known = {word: value for value, words in meanings.items() for word in [value, *words.split()]}

    def read(cell: str) -> str:
        word = re.sub(r"[\s-]+", "_", plain(cell).lower().rstrip(".。"))
        if word not in known and not or_any:
            raise ValueError(f"it is not one of {', '.join(meanings)}")
        return known.get(word) or text(cell)

    return read


_truth = one_of(
    {
        "true": "1 1.0 1.00 yes y t 是 对 真 开启 已开启 √ ✓",
        "false": "0 0.0 0.00 no n f 否 假 关闭 未开启 ×",
    }
)


def truth(cell: str) -> bool:
    return _truth(cell) == "true"


@dataclass(frozen=True, slots=True)
class Clock:
    """Reads moments onto the company's own clock."""

    zone: ZoneInfo
    order: Callable[[], DateOrder | None] = lambda: None  # asked only about a date like 1/2/2026

    def day(self, cell: str) -> date:
        return self.moment(cell).date()

    def moment(self, cell: str) -> datetime:
        return self.instant(cell).astimezone(self.zone).replace(tzinfo=None)

    def instant(self, cell: str) -> datetime:
        """With the offset that is written, or else in the clock's zone."""
        try:
            moment = self._read(plain(cell))
        except (ArithmeticError, parser.ParserError):
            raise ValueError("it is not a date such as 2026-10-08") from None
        # dateutil takes an offset of any size, and Python refuses it only once it is used.
        if moment.tzinfo and abs(moment.tzinfo.utcoffset(moment) or timedelta()).days:
            raise ValueError("it is not a date in any time zone")
        if not 1990 <= moment.year <= 2200:
            raise ValueError("it is not a date in our times")
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def _read(self, written: str) -> datetime:
        if _ISO.fullmatch(written):  # nearly every one, and far quicker than the rest
            return datetime.fromisoformat(written.replace(" +", "+").replace(" -", "-"))
        if re.fullmatch(r"\d{5}(\.\d+)?", written):
            return _EXCEL_EPOCH + timedelta(seconds=round(float(written) * 86400))
        if re.fullmatch(r"\d{10}(\d{3})?", written):
            return datetime.fromtimestamp(int(written[:10]), self.zone)
        if found := _YEAR_FIRST.match(written):
            year, month, day = (int(part) for part in found.groups() if part)
        elif found := YEAR_LAST.match(written):
            day, month, year = map(int, found.groups())
            if len(found[3]) == 2 and self.order() is None:
                raise ValueError("which part is the year? Write four digits, or pass --date-order")
            year += 2000 * (year < 100)
            day, month = self._day_and_month(day, month)
        elif (
            re.search(r"[A-Za-z]{3}", written)
            and len(re.findall(r"\d+", written)) > 1
            and re.search(r"\d{4}", written)
        ):
            return parser.parse(written)
        else:
            raise parser.ParserError
        iso, rest = date(year, month, day).isoformat(), written[found.end() :].lstrip("T ,")
        if not rest:
            return datetime.fromisoformat(iso)
        if not re.fullmatch(
            r"\d\d?:\d\d[\d:.]*\s?(?:[AaPp][Mm])?\s?(?:Z|UTC|[+-]\d\d:?(?:\d\d)?)?", rest
        ):
            raise parser.ParserError
        return parser.parse(f"{iso} {rest}")

    def _day_and_month(self, first: int, second: int) -> tuple[int, int]:
        order = self.order() or (
            "dmy" if first > 12 or first == second else "mdy" if second > 12 else None
        )
        if order is None:
            raise ValueError("is the day or the month first? Pass --date-order dmy or mdy")
        return (first, second) if order == "dmy" else (second, first)
