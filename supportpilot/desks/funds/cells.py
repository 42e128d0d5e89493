"""What people type in a cell. Each raises ValueError, with what to write instead."""

import re
from datetime import date
from functools import lru_cache

from dateutil import parser

from supportpilot.desks.funds.settings import DateOrder

# 3, C3, R3, 3级 or "C3 平衡型". Not a name alone: 稳健型 is 2 at one firm and 3 at another.
_LEVEL = re.compile(r"(?i)(?:\D+\()?(?:C|P?R)? ?([1-5])(?:[.,]0+)?(?![\d.,+])\D*")
_CODE = re.compile(r"(?i)([0-9]{1,6})(?:\.(?:0+|OF|SH|SZ))?")
_ROUNDED = re.compile(r"(?i)\d(?:[.,]\d+)?e\+\d+")
_YES = {"yes", "y", "true", "1", "是", "需要", "√", "✓"}
_NO = {"no", "n", "false", "0", "否", "不需要", "×"}
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年]? ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)$")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})(?!\d)")
_MONTH_BY_NAME = re.compile(r"(?=.*[A-Za-z]{3})(?=.*\b\d{4}\b)(?=.*\b\d\d?(?!\d))")


def level(cell: str) -> int:
    if not (found := _LEVEL.fullmatch(cell)):
        raise ValueError("write 1 to 5, C1 to C5 or R1 to R5")
    return int(found[1])


def code(cell: str) -> str:
    if not (found := _CODE.fullmatch(cell)):
        raise ValueError("write six digits")
    return found[1].zfill(6)  # Excel drops leading zeros


def customer_id(cell: str) -> str:
    if _ROUNDED.fullmatch(cell):
        raise ValueError("Excel has rounded it. Format the column as text, and enter it again")
    return cell


def yes_or_no(cell: str) -> bool:
    if cell.casefold() not in _YES | _NO:
        raise ValueError("write yes or no (是 or 否), or leave it empty")
    return cell.casefold() in _YES


@lru_cache(maxsize=4096)
def day(cell: str, order: DateOrder | None) -> date:
    numbers = _year_month_day(cell, order)
    try:
        if numbers:
            return date(*numbers)
        if _MONTH_BY_NAME.match(cell):
            return parser.parse(cell, ignoretz=True).date()
    except (ValueError, OverflowError):
        pass
    raise ValueError("write a date like 2026-10-09")


def _year_month_day(cell: str, order: DateOrder | None) -> list[int] | None:
    if found := _YEAR_FIRST.match(cell):
        return [int(each) for each in found.groups() if each]
    if not (found := _YEAR_LAST.match(cell)):
        return None
    first, second, year = map(int, found.groups())
    if order is None and first != second and max(first, second) <= 12:
        raise ValueError('it can be read two ways. Set date_order to "dmy" or "mdy"')
    is_day_first = order == "dmy" if order else first > 12
    return [year, second, first] if is_day_first else [year, first, second]
