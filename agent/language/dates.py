"""Dates as people write them, in normalised Chinese and English."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from agent.language.text import pattern

Span = tuple[date, date]  # the first day and the last

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NUMBER = r"(?:\d{1,2}|[一二三四五六七八九十]{1,3})"
_YEAR = r"(?:,?_(?P<year>20\d\d)\b)?"
_DATES = [
    pattern(r"(?<!\d)(?P<year>20\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)"),
    pattern(
        rf"(?:(?P<year>20\d\d)_?年_?)?(?<!\d)(?P<month>{_NUMBER})_?月(?!付|费)份?"
        rf"(?:_?(?P<day>{_NUMBER})(?:_?[号日]|(?![\d.元块笔次个])))?"
    ),
    pattern(rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)?_(?:of_)?(?P<month>{_MONTH})\b{_YEAR}"),
    pattern(rf"\b(?P<month>{_MONTH})\.?_(?P<day>\d\d?)(?:st|nd|rd|th)?\b{_YEAR}"),
    pattern(rf"\b(?!may_(?:i|be|have|not|we|need)\b)(?<!i_)(?P<month>{_MONTH})\b{_YEAR}"),
    pattern(r"(?<![\d/.])(?P<month>1[0-2]|0?[1-9])/(?P<day>\d\d?)(?![\d/])"),
    pattern(r"(?<![\d.])(?P<month>1[0-2]|[1-9])\.(?P<day>\d\d?)[号日]"),
    pattern(r"(?<![\d.])(?P<day>\d\d?)(?:[号日]|(?:st|nd|rd|th)\b(?!_(?:one|time)))"),
]


def take_dates(text: str, today: date) -> tuple[str, list[Span]]:
    """The text without its dates, whose digits are not amounts, and the days that they cover."""
    spans = []
    for form in _DATES:
        spans += [span for found in form.finditer(text) if (span := _span(found, today))]
        text = form.sub(" ", text)
    return text, spans


def _span(found: re.Match[str], today: date) -> Span | None:
    parts = {name: _to_int(part) for name, part in found.groupdict().items() if part}
    try:
        year, month = parts.get("year", today.year), parts.get("month", today.month)
        first = date(year, month, parts.get("day", 1))
    except ValueError:
        return None
    if first > today and "year" not in parts:
        first -= relativedelta(years=1) if "month" in parts else relativedelta(months=1)
    return (first, first) if "day" in parts else _month_of(first)


def _to_int(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word[:3] in _MONTHS:
        return _MONTHS.index(word[:3]) + 1
    tens, ten, units = word.partition("十")
    digit = "零一二三四五六七八九".find
    return (digit(tens) or 1) * 10 + digit(units) if ten else digit(word)


def _month_of(day: date) -> Span:
    return day.replace(day=1), day + relativedelta(day=31)


def period_in(text: str, today: date) -> Span | None:
    """The one stretch of time that a question is about, such as "since March" or "in 2025"."""
    rest, spans = take_dates(text, today)
    if year := re.search(r"(?<![\d-])20\d\d(?![\d-])", rest):
        spans = spans or [(date(int(year[0]), 1, 1), date(int(year[0]), 12, 31))]
    if not spans and (relative := relative_span(text, today)):
        spans = [relative]
    if not spans:
        return None
    is_open_ended = re.search(r"以来|至今|到现在|\bsince\b", text)
    return min(spans)[0], today if is_open_ended else min(max(spans)[1], today)


def relative_span(text: str, today: date) -> Span | None:
    def back(days: int) -> date:
        return today - timedelta(days)

    for words, span in (
        ("今天|today", (today, today)),
        ("昨天|yesterday", (back(1), back(1))),
        ("前天", (back(2), back(2))),
        ("上周|上个?星期|上个?礼拜|last week", (back(today.weekday() + 7), today)),
        ("上个?月|last month", _month_of(today - relativedelta(months=1))),
        ("这个月|本月|这月|this month", _month_of(today)),
        ("今年|本年|this year", (date(today.year, 1, 1), date(today.year, 12, 31))),
        ("去年|last year", (date(today.year - 1, 1, 1), date(today.year - 1, 12, 31))),
    ):
        if re.search(words, text):
            return span
    return None
