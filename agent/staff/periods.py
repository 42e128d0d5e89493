"""The period that a report is asked for."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from agent.language.dates import Span, period_in
from agent.language.text import pattern

_NUMBERS = {
    **{word: value for value, word in enumerate("一二三四五六七八九十", start=1)},
    "两": 2,
    "三十": 30,
    "two": 2,
    "three": 3,
    "six": 6,
    "seven": 7,
    "thirty": 30,
}
_LATEST = pattern(rf"""
    (?:最?近|过去|这|前|last|past)_?(?P<count>[1-9]\d{{0,2}}|{"|".join(_NUMBERS)})_?
    (?:(?P<days>天|日|days?)|(?P<weeks>周|个?星期|weeks?)|(?P<months>个月|months?))
""")


def period_of(text: str, today: date) -> Span | None:
    """`text` is normalised. A week runs from Monday."""
    if found := _LATEST.search(text):
        count = _NUMBERS.get(found["count"]) or int(found["count"])
        days = count * 7 if found["weeks"] else count
        back = relativedelta(months=count) if found["months"] else relativedelta(days=days)
        return today - back + timedelta(1), today
    monday = today - timedelta(today.weekday())
    quarter = today.replace(month=today.month - (today.month - 1) % 3, day=1)
    for words, first, last in (
        ("上上周", monday - timedelta(14), monday - timedelta(8)),
        ("上个?(?:周|星期|礼拜)|last week", monday - timedelta(7), monday - timedelta(1)),
        ("[这本]个?(?:周|星期|礼拜)|周报|this week|weekly|since monday", monday, today),
        ("past week", today - timedelta(6), today),
        ("上个?季|last quarter", quarter - relativedelta(months=3), quarter - timedelta(1)),
        ("[这本]个?季|this quarter", quarter, today),
        ("今日", today, today),
        ("昨日", today - timedelta(1), today - timedelta(1)),
    ):
        if re.search(words, text):
            return first, last
    return period_in(text, today)
