"""Whether a text states a number, date, id or address that its sources do not."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any

from agent.language.amounts import amounts_in
from agent.language.dates import Span, take_dates

NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")

_LIST_MARK = re.compile(r"(?:^|(?<=[:;。]))[^\S\n]*\(?\d[.)、](?!\d)", re.MULTILINE)
# An id, an error code, an e-mail address or a web address: it has to be quoted exactly.
_NAME = re.compile(
    r"(?<![a-z0-9])(?:https?://[!-~]+[a-z0-9/]|[a-z0-9._+-]{1,64}@[a-z0-9.-]+[a-z]"
    r"|(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,6}(?![a-z])|[a-z]{1,12}[-_]?\d[a-z0-9_-]*)"
)
# Without its unit, a count in words reads as a number.
_UNIT = re.compile(r"[天个次年周]|小时|分钟|\b(?:day|week|month|year|hour|minute|seat)s?\b")
# One, the months of a year and a percentage's hundred need no source.
_IN_ANY_SUM = {Decimal(1), Decimal(12), Decimal(100)}


def states_something_new(
    text: str, sources: str, sums: Iterable[dict[str, Any]], today: date
) -> bool:
    """Both texts are normalised. A sum's value counts only if all that went into it is known."""
    names, days, numbers = _particulars(_LIST_MARK.sub("", text), today)
    known_names, known_days, known = _particulars(sources, today)
    known |= {Decimal(first.year) for first, _ in known_days}
    for each in sums:
        if _numbers_in(each["expression"]) <= known | _IN_ANY_SUM | {n / 100 for n in known}:
            known.add(each["value"])
    return not (
        names <= known_names
        and numbers <= known
        and all(any(_agrees(span, source, text) for source in known_days) for span in days)
    )


def _particulars(text: str, today: date) -> tuple[set[str], list[Span], set[Decimal]]:
    rest, days = take_dates(_NAME.sub(" ", text), today)
    in_words = {each.value for each in amounts_in(_UNIT.sub(" ", rest))}
    return set(_NAME.findall(text)), days, _numbers_in(rest) | in_words


def _numbers_in(text: str) -> set[Decimal]:
    return {Decimal(each.replace(",", "")) for each in NUMBER.findall(text)}


def _agrees(stated: Span, known: Span, text: str) -> bool:
    """The year of a date that is stated without one was only our guess."""
    (first, last), day = stated, known[0]
    same_year = first.year == day.year or str(first.year) not in text or str(day.year) in text
    return same_year and first.month == day.month and first.day <= day.day <= last.day
