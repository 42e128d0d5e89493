"""The company's source of quotes, in the format that docs/funds.md describes."""

import asyncio
import json
import ssl
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Annotated, Any

import httpx
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
)

from supportpilot.desks.funds.codes import Code
from supportpilot.desks.funds.settings import TOKEN, FundDesk

_MOST_BYTES = 256 << 10
_LONGEST_NAME = 60  # so that twenty quotes fit in one reply
_CLOCKS_DIFFER_BY = timedelta(days=1)

# And not httpx's own bundle, which lacks a company's own authority.
_system_roots = cache(ssl.create_default_context)


def _one_short_line(name: object) -> object:
    if not isinstance(name, str):
        return name
    line = " ".join(name.split())
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 1] + "…"


def _written_as_a_date(value: object) -> object:
    """Pydantic would take 20261009 for a number of seconds since 1970."""
    if not (isinstance(value, str) and value[4:5] == "-"):
        raise ValueError("it has to be in ISO 8601, with hyphens")
    return value


def _of_a_fair_length(number: Decimal) -> Decimal:
    """It is shown as it was sent, so trailing zeros count too."""
    if not -8 <= int(number.as_tuple().exponent) <= number.adjusted() < 7:
        raise ValueError("it may have up to 7 digits before the point, and 8 after")
    return number


_Figure = Annotated[Decimal, AfterValidator(_of_a_fair_length)]


class Quote(BaseModel, frozen=True):
    code: Code
    name: Annotated[str, BeforeValidator(_one_short_line), Field(min_length=1)]
    nav: _Figure = Field(gt=0)
    nav_date: Annotated[date, BeforeValidator(_written_as_a_date)]
    quoted_at: Annotated[AwareDatetime, BeforeValidator(_written_as_a_date)]
    change_percent: _Figure | None = Field(None, ge=-100)
    currency: str | None = Field(None, pattern=r"^[A-Z]{3}$")
    stale: bool = False


class _Body(BaseModel):
    quotes: list[Any]  # each is checked alone, so that a bad one does not lose the rest
    unknown: list[Code] = []


@dataclass(slots=True)
class Answer:
    quotes: dict[str, Quote] = field(default_factory=dict)
    unknown: set[str] = field(default_factory=set)  # the source says that there is no such fund
    faults: list[str] = field(default_factory=list)  # for the operator


class _Failed(Exception):
    """The whole call did. The text follows the words "the source"."""


async def fetch(desk: FundDesk, codes: Sequence[str]) -> Answer:
    """A source that fails gives an answer too, with faults and no quotes."""
    try:
        # For the whole call: httpx times each read, which a trickling answer never trips.
        async with asyncio.timeout(desk.settings.timeout_seconds):
            body = _parsed(await _download(desk, codes))
    except TimeoutError:
        return Answer(faults=[f"did not answer in {desk.settings.timeout_seconds:g} s"])
    except httpx.HTTPError as error:  # whose text may hold the address or the token
        return Answer(faults=[f"could not be reached ({type(error).__name__})"])
    except AttributeError as error:  # how httpx, on uvloop, meets a connection reset at once
        if error.name != "getpeername":
            raise
        return Answer(faults=["closed the connection"])
    except _Failed as failure:
        return Answer(faults=[str(failure)])
    return _answer_in(body, codes, desk.now)


async def _download(desk: FundDesk, codes: Sequence[str]) -> bytes:
    url = httpx.URL(str(desk.settings.quotes_url)).copy_set_param("codes", ",".join(codes))
    # Uncompressed, so that the limit is on what is held in memory.
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    if token := desk.secrets.get(TOKEN, "").strip():
        if not token.isascii():
            raise _Failed(f"was not called, since {TOKEN} has characters outside ASCII")
        headers["Authorization"] = f"Bearer {token}"
    async with (
        httpx.AsyncClient(verify=_system_roots(), timeout=None) as client,
        client.stream("GET", url, headers=headers) as response,
    ):
        if response.status_code in (401, 403):
            raise _Failed(f"answered {response.status_code}. Check {TOKEN}")
        if response.status_code != 200:
            raise _Failed(f"answered {response.status_code}")
        content = bytearray()
        async for chunk in response.aiter_raw():
            content += chunk
            if len(content) > _MOST_BYTES:
                raise _Failed(f"sent over {_MOST_BYTES >> 10} KiB")
        return bytes(content)


def _parsed(content: bytes) -> _Body:
    try:
        # A float would turn 1.2340 into 1.234.
        return _Body.model_validate(json.loads(content, parse_float=Decimal))
    except (ValueError, ArithmeticError, RecursionError):
        raise _Failed('did not answer with JSON like {"quotes": […], "unknown": […]}') from None


def _answer_in(body: _Body, codes: Sequence[str], now: datetime) -> Answer:
    answer, latest = Answer(), now + _CLOCKS_DIFFER_BY
    quotes = set()
    for number, entry in enumerate(body.quotes, 1):
        try:
            quotes.add(Quote.model_validate(entry))
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(map(str, [f"quote {number}", *first["loc"]]))
            answer.faults.append(f"sent a bad {place}: {first['msg']}")
    versions = Counter(each.code for each in quotes)
    for quote in (each for each in quotes if each.code in codes):
        if versions[quote.code] > 1:
            answer.faults.append(f"sent different quotes for {quote.code}")
        elif quote.quoted_at > latest or quote.nav_date > latest.date():
            answer.faults.append(f"dated {quote.code} in the future")
        else:
            answer.quotes[quote.code] = quote
    answer.unknown = set(body.unknown) & set(codes) - set(versions)
    left_out = [each for each in codes if each not in versions and each not in answer.unknown]
    if left_out and not answer.faults:
        answer.faults.append(f"left out {', '.join(left_out)}")
    return answer
