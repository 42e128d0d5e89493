"""`query_fund_quote`: from the source, from the cache, or the last that is known."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from cachetools import LRUCache
from pydantic import BaseModel, Field

from supportpilot.desks.funds import source
from supportpilot.desks.funds.codes import MOST_CODES, Code
from supportpilot.desks.funds.settings import SOURCE_SECONDS, FundDesk
from supportpilot.desks.funds.source import Quote
from supportpilot.skills import CUSTOMER, STAFF, Declined, tool

log = logging.getLogger(__name__)


class Codes(BaseModel):
    codes: list[Code] = Field(min_length=1, max_length=MOST_CODES)


class Quoted(BaseModel):
    code: Code
    status: Literal["live", "cached", "degraded", "unknown", "unavailable"]
    quote: Quote | None = None  # None if it is unknown or unavailable


class Quotes(BaseModel):
    funds: list[Quoted]  # in the order asked


@dataclass(frozen=True, slots=True)
class _Kept:
    quote: Quote
    fetched_at: datetime


# By the company, the source's address and the code. All of a company's conversations share them.
_cache: LRUCache[tuple[object, ...], _Kept] = LRUCache(maxsize=20_000)


# Longer than the source has, so that a degraded answer gets out when that time is up.
@tool(roles=[STAFF, CUSTOMER], seconds=SOURCE_SECONDS + 3)
async def query_fund_quote(desk: FundDesk, asked: Codes) -> Quotes:
    if desk.settings.quotes_url is None:
        raise Declined(desk.say("no_source"))
    fresh_for = timedelta(seconds=desk.settings.cache_seconds)
    found = {
        code: Quoted(code=code, status="cached", quote=quote)
        for code in asked.codes
        if (quote := _kept(desk, code, fresh_for)) and not quote.stale
    }
    if wanted := [code for code in asked.codes if code not in found]:
        answer = await source.fetch(desk, wanted)
        if answer.faults:
            log.warning("The source of fund quotes %s", "; ".join(answer.faults[:3]))
        _keep(desk, answer)
        found |= {code: _best_known(desk, code, answer) for code in wanted}
    return Quotes(funds=[found[code] for code in asked.codes])


def _best_known(desk: FundDesk, code: str, answer: source.Answer) -> Quoted:
    if quote := answer.quotes.get(code):
        return Quoted(code=code, status="degraded" if quote.stale else "live", quote=quote)
    if code in answer.unknown:
        return Quoted(code=code, status="unknown")
    quote = _kept(desk, code, timedelta(hours=desk.settings.degraded_hours))
    return Quoted(code=code, status="degraded" if quote else "unavailable", quote=quote)


def _kept(desk: FundDesk, code: str, younger_than: timedelta) -> Quote | None:
    kept = _cache.get(_key(desk, code))
    # A message that began earlier can meet a quote that a later one fetched.
    return kept.quote if kept and abs(desk.now - kept.fetched_at) < younger_than else None


def _keep(desk: FundDesk, answer: source.Answer) -> None:
    for code, quote in answer.quotes.items():
        _cache[_key(desk, code)] = _Kept(quote, desk.now)
    for code in answer.unknown:
        _cache.pop(_key(desk, code), None)


def _key(desk: FundDesk, code: str) -> tuple[object, ...]:
    return desk.settings.folder, str(desk.settings.quotes_url), code
