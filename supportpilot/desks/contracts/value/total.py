"""Which of a contract's amounts is its value, or why none can be taken for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum, auto

from supportpilot.desks.contracts.clauses import Clause
from supportpilot.desks.contracts.text import Contract, Plain, Span
from supportpilot.desks.contracts.value import phrases
from supportpilot.desks.contracts.value.amounts import Amount, amounts_in, currencies_in

_NEAR = 200  # characters
_MOST_SUMS = 3000
_MOST_TAX = Decimal("1.25")


class Doubt(StrEnum):
    """Each has a sentence in the wording, as `doubt_NAME`."""

    NO_PAYMENT = auto()
    NO_TOTAL = auto()
    UNREAD = auto()
    UNCLEAR = auto()
    WORDS_DIFFER = auto()
    TOTALS_DIFFER = auto()
    CURRENCY = auto()
    RATE = auto()
    ESTIMATE = auto()
    MORE = auto()
    BEFORE_TAX = auto()


@dataclass(frozen=True, slots=True)
class Value:
    """It has an amount or a doubt, and never both."""

    amount: Decimal | None = None
    doubt: Doubt | None = None
    span: Span | None = None  # the sentence that shows it


@dataclass(frozen=True, slots=True, eq=False)
class _Sum:
    """An amount in its sentence, with any repetition of it in words or figures."""

    sentence: Plain
    forms: Sequence[Amount]

    @property
    def value(self) -> Decimal:
        return self.forms[0].value or Decimal(0)

    @property
    def span(self) -> Span:
        return self.sentence.span(0, len(self.sentence.text))

    @property
    def before(self) -> str:
        start = self.forms[0].start
        return self.sentence.text[max(start - _NEAR, 0) : start]

    @property
    def phrase(self) -> str:
        """The words around it, as far as the commas on both sides."""
        after = self.sentence.text[self.forms[-1].end :][:_NEAR]
        return re.split(r",(?!即?$)", self.before)[-1] + " " + after.split(",")[0]

    @property
    def without_other_sums(self) -> str:
        """Its sentence, less phrases such as "其中不含税价 90 元"."""
        others = (each for each in self.sentence.text.split(",") if not re.search(r"\d", each))
        return " ".join([self.phrase, *others])

    def is_named(self, name: re.Pattern[str]) -> bool:
        if phrases.NOT_THE_PRICE.search(self.before.split(",")[-1]):
            return False
        return name.search(_without_asides(self.before)) is not None


def establish(
    contract: Contract, clauses: Sequence[Clause], currency: str, threshold: Decimal
) -> Value:
    if contract.unread:
        return Value(doubt=Doubt.UNREAD)
    spans = [each for clause in clauses for each in contract.sentences(clause.span)]
    sentences = [contract.plain(each) for each in spans]
    sums = [each for sentence in sentences for each in _sums(sentence)]
    if len(sums) > _MOST_SUMS:
        return Value(doubt=Doubt.UNCLEAR)
    totals = _totals(sums)
    for doubt, span in _doubts(sentences, sums, totals, currency, threshold):
        return Value(doubt=doubt, span=span)
    return Value(totals[0].value, span=totals[0].span)


def _sums(sentence: Plain) -> Iterator[_Sum]:
    forms: list[Amount] = []
    for amount in amounts_in(sentence.text):
        if forms:
            between = _without_asides(sentence.text[forms[-1].end : amount.start])
            is_other_form = len(forms) == 1 and amount.is_spelt_out != forms[0].is_spelt_out
            if not (is_other_form and phrases.SAID_AGAIN.fullmatch(between)):
                yield _Sum(sentence, forms)
                forms = []
        forms.append(amount)
    if forms:
        yield _Sum(sentence, forms)


def _without_asides(text: str) -> str:
    """Such as "(含 6% 增值税)"."""
    return re.sub(r"\([^()]*\)", "", text)


def _totals(sums: Sequence[_Sum]) -> list[_Sum]:
    named = ([each for each in sums if each.is_named(name)] for name in phrases.TOTALS)
    totals = next(filter(None, named), [])
    return [each for each in totals if not phrases.BEFORE_TAX.search(each.phrase)] or totals


def _doubts(
    sentences: Sequence[Plain],
    sums: Sequence[_Sum],
    totals: Sequence[_Sum],
    currency: str,
    threshold: Decimal,
) -> Iterator[tuple[Doubt, Span | None]]:
    """The most telling first."""
    rest = set(sums).difference(totals)
    others = [x for x in sums if x in rest and not phrases.NOT_THE_PRICE.search(x.phrase)]
    for each in (*totals, *others):
        if any(form.value is None for form in each.forms):
            yield Doubt.UNCLEAR, each.span
        if len({form.value for form in each.forms}) > 1:
            yield Doubt.WORDS_DIFFER, each.span
        if any(form.currency != currency for form in each.forms):
            yield Doubt.CURRENCY, each.span
    for each in totals or others:
        if phrases.RATE.search(phrases.INSTALMENTS.sub("", each.sentence.text)):
            yield Doubt.RATE, each.span
    if not totals:
        speaks_of_money = others or any(phrases.PAYMENT.search(each.text) for each in sentences)
        yield (Doubt.NO_TOTAL if speaks_of_money else Doubt.NO_PAYMENT), None
        return
    yield from _doubts_in_totals(totals, threshold)
    yield from _doubts_in_terms(sentences, totals, currency)
    yield from ((Doubt.MORE, each.span) for each in _beyond(totals, others, threshold))


def _doubts_in_totals(totals: Sequence[_Sum], threshold: Decimal) -> Iterator[tuple[Doubt, Span]]:
    for each in totals:
        if each.value != totals[0].value:
            yield Doubt.TOTALS_DIFFER, each.span
        if not each.value:  # a blank that nobody has filled in
            yield Doubt.UNCLEAR, each.span
        if phrases.ESTIMATE.search(each.phrase):
            yield Doubt.ESTIMATE, each.span
        could_pass_it = each.value <= threshold < each.value * _MOST_TAX
        if could_pass_it and phrases.BEFORE_TAX.search(each.without_other_sums):
            yield Doubt.BEFORE_TAX, each.span


def _doubts_in_terms(
    sentences: Sequence[Plain], totals: Sequence[_Sum], currency: str
) -> Iterator[tuple[Doubt, Span]]:
    is_in_table = all("|" in each.sentence.text and len(each.forms) == 1 for each in totals)
    for sentence in sentences:
        text, span = sentence.text, sentence.span(0, len(sentence.text))
        sets_currency = sentence is totals[0].sentence or phrases.CURRENCY.search(text)
        if sets_currency and currencies_in(text) - {currency}:
            yield Doubt.CURRENCY, span
        if phrases.OPEN_ENDED.search(text):
            yield Doubt.ESTIMATE, span
        if is_in_table and phrases.IN_TEN_THOUSANDS.search(text):
            yield Doubt.UNCLEAR, totals[0].span


def _beyond(totals: Sequence[_Sum], others: Sequence[_Sum], threshold: Decimal) -> Iterator[_Sum]:
    """The sums that the total may not include."""
    total = totals[0].value
    yield from (x for x in others if x.value > total or phrases.EXTRA.search(x.sentence.text))
    # "开发费合计" may be the total of one part. That matters if all together pass the limit.
    rest = [*totals[1:], *others]
    together = sum(each.value for each in rest)
    are_its_parts = len(rest) > 1 and together == total
    is_whole = are_its_parts or totals[0].is_named(phrases.TOTALS[0])
    if not is_whole and total <= threshold < total + together:
        yield rest[0]
