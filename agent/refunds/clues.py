"""What a message says about which invoice it means."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from agent.refunds.policy import Facts
from agent.text import normalise, pattern
from cards.wording import Phrasebook
from db.records import Invoice

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NUMBER = r"(?:\d{1,2}|[一二三四五六七八九十]{1,3})"
_DATES = [
    pattern(r"(?<!\d)(?P<year>20\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)"),
    pattern(
        rf"(?:(?P<year>20\d\d)_?年_?)?(?<![\d这上下本])(?P<month>{_NUMBER})_?月(?!付|费)份?"
        rf"(?:_?(?P<day>{_NUMBER})(?:_?[号日]|(?![\d.元块笔次个])))?"
    ),
    pattern(rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)?_(?:of_)?(?P<month>{_MONTH})\b"),
    pattern(rf"\b(?P<month>{_MONTH})\.?_(?P<day>\d\d?)(?:st|nd|rd|th)?\b"),
    pattern(rf"\b(?!may_(?:i|be|have|not|we|need)\b)(?<!i_)(?P<month>{_MONTH})\b"),
    pattern(r"(?<![\d/.])(?P<month>1[0-2]|0?[1-9])/(?P<day>\d\d?)(?![\d/])"),
]
_AMOUNT = re.compile(
    r"(?<![\d.])\d{1,9}(?:,\d{3})*(?:\.\d\d?)?(?![\d.]?\d|\s?(?:个|天|号|日|次|年|%))"
)
_ID = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_INVOICE_LIKE = re.compile(r"inv[-_]?\d[\d_-]{2,}")
_CYCLES = {
    "yearly": pattern(r"年付|年费|包年|按年|年度|一年|annual|yearly"),
    "monthly": pattern(r"月付|月费|包月|按月|monthly"),
}
_RENEWAL = pattern(r"续费|续订|renew")


@dataclass(frozen=True, slots=True)
class Clue:
    fits: Callable[[Facts], bool]
    # A precise clue that fits nothing casts doubt on our choice. A loose one is just dropped.
    precise: bool = False


def named_invoices(text: str, own: Sequence[Invoice]) -> tuple[list[Invoice], bool]:
    """The customer's invoices that the text names, and whether it names one that is not theirs.

    That is judged by its shape alone, so the answer cannot tell whether such an invoice exists.
    """
    named = []
    for invoice in own:
        text, count = _spelling_of(invoice.id).subn(" ", text)
        if count:
            named.append(invoice)
    shapes = {_shape(normalise(invoice.id)) for invoice in own if len(invoice.id) > 5}
    unknown = (word for word in _ID.findall(text) if any(map(str.isdigit, word)))
    return named, any(_shape(word) in shapes or _INVOICE_LIKE.fullmatch(word) for word in unknown)


def clues_in(text: str, own: Sequence[Invoice], today: date) -> Iterator[Clue]:
    """The most telling first."""
    text, days = _take_dates(text, today)
    amounts = {Decimal(found.replace(",", "")) for found in _AMOUNT.findall(text)}
    plans = {invoice.plan for invoice in own if _names_plan(text, invoice.plan)}
    cycles = {cycle for cycle, words in _CYCLES.items() if words.search(text)}

    if days:
        yield Clue(lambda facts: any(_falls_in(facts.invoice, span) for span in days), precise=True)
    if amounts:
        yield Clue(lambda facts: facts.invoice.amount in amounts)
    if plans:
        yield Clue(lambda facts: facts.invoice.plan in plans, precise=True)
    if cycles:
        yield Clue(lambda facts: facts.cycle in cycles)
    if span := _relative_span(text, today):
        yield Clue(lambda facts: _falls_in(facts.invoice, span))
    if _RENEWAL.search(text):
        yield Clue(lambda facts: not facts.invoice.is_first_purchase)


def _spelling_of(invoice_id: str) -> re.Pattern[str]:
    """The id, with its dashes left out or typed as spaces."""
    parts = map(re.escape, re.split(r"[-_ ]", normalise(invoice_id)))
    return re.compile(rf"(?<![a-z0-9]){'[-_ ]?'.join(parts)}(?![a-z0-9]|-\d)")


def _shape(word: str) -> str:
    return re.sub(r"\d", "0", word)


def _names_plan(text: str, plan: str) -> bool:
    names = {normalise(plan), Phrasebook("zh-CN").term("plan", plan).lower()}
    return any(re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", text) for name in names)


def _falls_in(invoice: Invoice, span: tuple[date, date]) -> bool:
    return any(span[0] <= day <= span[1] for day in (invoice.day, invoice.issued_at))


def _take_dates(text: str, today: date) -> tuple[str, list[tuple[date, date]]]:
    """The text without its dates, whose digits are not amounts, and the days that they cover."""
    spans = []
    for form in _DATES:
        spans += [span for found in form.finditer(text) if (span := _span(found, today))]
        text = form.sub(" ", text)
    return text, spans


def _span(found: re.Match[str], today: date) -> tuple[date, date] | None:
    parts = {name: _to_int(part) for name, part in found.groupdict().items() if part}
    try:
        first = date(parts.get("year", today.year), parts["month"], parts.get("day", 1))
    except ValueError:
        return None
    if first > today and "year" not in parts:
        first -= relativedelta(years=1)
    return (first, first) if "day" in parts else _month_of(first)


def _to_int(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word[:3] in _MONTHS:
        return _MONTHS.index(word[:3]) + 1
    tens, ten, units = word.partition("十")
    digit = "零一二三四五六七八九".find
    return (digit(tens) or 1) * 10 + digit(units) if ten else digit(word)


def _month_of(day: date) -> tuple[date, date]:
    return day.replace(day=1), day + relativedelta(day=31)


def _relative_span(text: str, today: date) -> tuple[date, date] | None:
    def back(days: int) -> date:
        return today - timedelta(days)

    for words, span in (
        ("今天|today", (today, today)),
        ("昨天|yesterday", (back(1), back(1))),
        ("前天", (back(2), back(2))),
        ("上周|上个?星期|上个?礼拜|last week", (back(today.weekday() + 7), today)),
        ("上个?月|last month", _month_of(today - relativedelta(months=1))),
        ("这个月|本月|这月|this month", _month_of(today)),
        ("去年|last year", (date(today.year - 1, 1, 1), date(today.year - 1, 12, 31))),
    ):
        if re.search(words, text):
            return span
    return None
