"""What a message says about which invoice it means."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from agent.language.dates import Span, relative_span, take_dates
from agent.language.text import normalise, pattern
from agent.refunds.policy import Facts
from cards.wording import Phrasebook
from db.records import Invoice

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
    text, days = take_dates(text, today)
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
    if span := relative_span(text, today):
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


def _falls_in(invoice: Invoice, span: Span) -> bool:
    return any(span[0] <= day <= span[1] for day in (invoice.day, invoice.issued_at))
