"""The company's files of assessments and products, each read again when it changes.

A row with a fault is kept as `Faulty`. Leaving it out could bring an older, higher level back.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, get_args

from dateutil.relativedelta import relativedelta

from supportpilot.desks.funds import cells
from supportpilot.desks.funds.settings import DateOrder, FundSettings
from supportpilot.desks.funds.sheets import BadFile, rows_of

T = TypeVar("T")
Step = Literal["disclosure", "confirmation", "recording"]
STEPS: tuple[Step, ...] = get_args(Step)

_LEVEL = ("risk level", "风险等级", "风险级别")
_ASSESSMENT_COLUMNS = {
    "customer_id": ("customer", "客户编号", "客户号", "客户ID"),
    "email": ("email address", "邮箱", "电子邮箱", "客户邮箱"),
    "level": (*_LEVEL, "风险承受能力", "风险承受能力等级", "客户风险等级"),
    "assessed_on": ("assessment date", "测评日期", "评估日期"),
    "expires_on": ("valid until", "expiry date", "有效期至", "到期日", "到期日期"),
}
_PRODUCT_COLUMNS = {
    "code": ("fund code", "product code", "基金代码", "产品代码", "代码"),
    "name": ("fund name", "product name", "基金名称", "基金简称", "产品名称", "名称"),
    "level": (*_LEVEL, "产品风险等级"),
    "disclosure": ("风险揭示",),
    "confirmation": ("客户确认", "二次确认"),
    "recording": ("双录", "录音录像"),
}

# One thread, so that many questions at once read a changed file only once.
_reader = ThreadPoolExecutor(max_workers=1, thread_name_prefix="fund-records")


@dataclass(frozen=True, slots=True)
class Assessment:
    level: int
    assessed_on: date | None
    expires_on: date  # the last day on which it is valid


@dataclass(frozen=True, slots=True)
class Product:
    name: str
    level: int
    steps: Mapping[Step, bool]  # those that its row decides, whatever its level


@dataclass(frozen=True, slots=True)
class Faulty:
    """Stands for a row that could not be read."""


@dataclass(slots=True)
class Records(Generic[T]):
    rows: dict[str, list[T | Faulty]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)  # for the operator
    is_readable: bool = True

    def under(self, *keys: str) -> list[T | Faulty]:
        return [row for key in keys for row in self.rows.get(key, ())]


async def assessments(settings: FundSettings) -> Records[Assessment]:
    """By the customer's id, and by their address in lower case."""
    options = (settings.valid_months, settings.date_order)
    return await _current(settings.assessments, _read_assessments, *options)


async def products(settings: FundSettings) -> Records[Product]:
    """By code."""
    return await _current(settings.products, _read_products)


def latest(rows: list[Assessment | Faulty]) -> Assessment | Faulty:
    """Of one customer's rows. It is Faulty if nothing says which of two levels is the later."""
    sound = [each for each in rows if isinstance(each, Assessment)]
    if len(sound) < len(rows):
        return Faulty()
    # A later expiry does not prove a later assessment, so undated rows all have to agree.
    if all(each.assessed_on for each in sound):
        last_day = max(each.assessed_on or date.min for each in sound)
        sound = [each for each in sound if each.assessed_on == last_day]
    if len({each.level for each in sound}) > 1:
        return Faulty()
    return max(sound, key=lambda each: each.expires_on)


def agreed(rows: list[Product | Faulty]) -> Product | Faulty:
    """Of one code's rows."""
    return rows[0] if all(each == rows[0] for each in rows) else Faulty()


async def _current(
    path: Path | None, read: Callable[..., Records[T]], *options: object
) -> Records[T]:
    def look() -> Records[T]:
        if path is None:
            return Records()
        try:
            status = path.stat()
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            return _read_once(stamp, read, path, *options)
        except OSError as error:
            return Records(faults=[f"it cannot be read: {error.strerror}"], is_readable=False)

    return await asyncio.get_running_loop().run_in_executor(_reader, look)


@lru_cache(maxsize=4)
def _read_once(stamp: object, read: Callable[..., Records[Any]], *given: object) -> Records[Any]:
    try:
        return read(*given)
    except BadFile as error:
        # And not the last good copy: the edit may have lowered somebody's level.
        return Records(faults=[str(error)], is_readable=False)


def _read_assessments(
    path: Path, valid_months: int | None, order: DateOrder | None
) -> Records[Assessment]:
    found: Records[Assessment] = Records()
    dates = ["assessed_on"] if valid_months else ["expires_on"]
    needed = [["customer_id", "email"], ["level"], dates]
    for place, row in rows_of(path, _ASSESSMENT_COLUMNS, needed):
        keys = [key for key in (row.get("customer_id"), row.get("email", "").lower()) if key]
        record: Assessment | Faulty = Faulty()
        try:
            if not keys:
                raise ValueError("it names no customer")
            _optional(row, "customer_id", cells.customer_id)
            record = _assessment(row, valid_months, order)
        except ValueError as error:
            found.faults.append(f"{place}: {error}")
        for key in keys:
            found.rows[key].append(record)
    for key, rows in found.rows.items():
        if len(rows) > 1 and Faulty() not in rows and latest(rows) == Faulty():
            found.faults.append(f"{key} has two levels, and no assessed_on says which is later")
    return found


def _assessment(
    row: Mapping[str, str], valid_months: int | None, order: DateOrder | None
) -> Assessment:
    level, day = _required(row, "level", cells.level), partial(cells.day, order=order)
    assessed_on = _optional(row, "assessed_on", day)
    if assessed_on and valid_months and "expires_on" not in row:
        expires_on = assessed_on + relativedelta(months=valid_months) - timedelta(days=1)
    else:
        expires_on = _required(row, "expires_on", day)
    if assessed_on and expires_on < assessed_on:
        raise ValueError("expires_on is before assessed_on")
    return Assessment(level, assessed_on, expires_on)


def _read_products(path: Path) -> Records[Product]:
    found: Records[Product] = Records()
    for place, row in rows_of(path, _PRODUCT_COLUMNS, [["code"], ["level"]]):
        code = ""
        try:
            code = _required(row, "code", cells.code)
            steps = {each: _required(row, each, cells.yes_or_no) for each in STEPS if each in row}
            product = Product(row.get("name", "")[:60], _required(row, "level", cells.level), steps)
            if any(each not in (product, Faulty()) for each in found.under(code)):
                raise ValueError(f"it differs from an earlier row for {code}")
            found.rows[code].append(product)
        except ValueError as error:
            found.faults.append(f"{place}: {error}")
            found.rows[code].append(Faulty())
    return found


def _optional(row: Mapping[str, str], column: str, read: Callable[[str], T]) -> T | None:
    return _required(row, column, read) if column in row else None


def _required(row: Mapping[str, str], column: str, read: Callable[[str], T]) -> T:
    if column not in row:
        raise ValueError(f"{column} is empty")
    try:
        return read(row[column])
    except ValueError as error:
        raise ValueError(f"{column} is {row[column][:40]!r}: {error}") from None
