"""The refund policy: a pure function of an invoice, its twins, the rules and the day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from dateutil.relativedelta import relativedelta

from agent.settings import AgentConfig, Conditions, Cycle, RefundRule
from db.billing.invoices import Invoice

_DAYS_IN_A_MONTH = 365.25 / 12
_CYCLES: dict[int, Cycle] = {1: "monthly", 12: "yearly"}
_WITHOUT_CENTS = frozenset({"CLP", "JPY", "KRW", "VND"})


@dataclass(frozen=True, slots=True)
class Facts:
    """An invoice as the rules see it on one day."""

    invoice: Invoice
    original: Invoice | None  # the earlier payment, if this one duplicates it
    same_payment_as: Invoice | None
    days_since_paid: int
    months_left: int
    months_in_period: int

    @property
    def cycle(self) -> Cycle | None:
        return _CYCLES.get(self.months_in_period)

    def is_of_kind(self, when: Conditions) -> bool:
        plan = self.invoice.plan.casefold()
        return (
            when.duplicate in (None, self.original is not None)
            and (when.plans is None or plan in map(str.casefold, when.plans))
            and when.cycle in (None, self.cycle)
            and when.first_purchase in (None, self.invoice.is_first_purchase)
        )

    def is_in_time(self, when: Conditions) -> bool:
        return when.paid_within_days is None or self.days_since_paid <= when.paid_within_days

    def has_enough_left(self, when: Conditions) -> bool:
        return when.min_months_left is None or self.months_left >= when.min_months_left


@dataclass(frozen=True, slots=True)
class Verdict:
    facts: Facts
    decision: Literal["refund", "decline", "person"]
    rule_id: str
    amount: Decimal = Decimal("0.00")
    rule: RefundRule | None = None  # None for the checks that come before and after the rules
    missed: tuple[RefundRule, ...] = ()  # would have refunded it, had the customer asked sooner

    @property
    def invoice(self) -> Invoice:
        return self.facts.invoice

    @property
    def eligible(self) -> bool:
        return self.decision == "refund"


def assess(invoice: Invoice, others: Sequence[Invoice], config: AgentConfig, day: date) -> Verdict:
    """`others` are the customer's invoices, and `day` is the day on which they asked."""
    facts = _facts(invoice, others, day)
    if not invoice.was_paid:
        return Verdict(facts, "decline", "not_paid")
    if invoice.has_refund:
        return Verdict(facts, "decline", "already_refunded")
    if invoice.being_refunded:
        return Verdict(facts, "decline", "already_requested")
    if invoice.was_rejected:
        return Verdict(facts, "person", "rejected_before")
    if invoice.currency != config.approval.currency:
        return Verdict(facts, "person", "other_currency")
    if facts.same_payment_as:
        return Verdict(facts, "person", "same_payment")

    missed: list[RefundRule] = []
    for rule in config.refund_rules:
        if not facts.is_of_kind(rule.when):
            continue
        if facts.is_in_time(rule.when) and facts.has_enough_left(rule.when):
            if rule.refund == "human":
                return Verdict(facts, "person", rule.id, rule=rule)
            amount = _price(facts, rule)
            decision: Literal["refund", "decline"] = "refund" if amount else "decline"
            return Verdict(facts, decision, rule.id, amount, rule, tuple(missed))
        if rule.refund in ("full", "prorated"):
            missed.append(rule)
    return Verdict(facts, "person", "no_rule")


def assess_all(invoices: Sequence[Invoice], config: AgentConfig, day: date) -> list[Verdict]:
    return [assess(invoice, invoices, config, day) for invoice in invoices]


def months_left(period_start: date, period_end: date, day: date) -> int:
    """Whole months that fit between the day and the period's end. The 31st clamps to the 28th."""
    start = max(day, period_start)
    months = (period_end.year - start.year) * 12 + period_end.month - start.month
    if start + relativedelta(months=months) > period_end:
        months -= 1
    return max(months, 0)


def earlier_twins(invoice: Invoice, others: Sequence[Invoice]) -> list[Invoice]:
    """Earliest first. Of two that were paid at one moment, the lower id is the earlier."""
    twins = [other for other in others if other.is_twin_of(invoice)]
    return sorted((twin for twin in twins if _order(twin) < _order(invoice)), key=_order)


def _order(invoice: Invoice) -> tuple[object, ...]:
    return (invoice.day, invoice.paid_at is not None, invoice.paid_at, invoice.id)


def _facts(invoice: Invoice, others: Sequence[Invoice], day: date) -> Facts:
    same_payment = (
        other
        for other in others
        if other.is_twin_of(invoice)
        and other.payment_ref
        and other.payment_ref == invoice.payment_ref
    )
    return Facts(
        invoice=invoice,
        original=next((twin for twin in earlier_twins(invoice, others) if twin.still_stands), None),
        same_payment_as=next(same_payment, None),
        days_since_paid=max((day - invoice.day).days, 0),
        months_left=months_left(invoice.period_start, invoice.period_end, day),
        months_in_period=round((invoice.period_end - invoice.period_start).days / _DAYS_IN_A_MONTH),
    )


def _price(facts: Facts, rule: RefundRule) -> Decimal:
    paid = facts.invoice.amount
    if rule.refund == "full":
        return paid
    if rule.refund == "none" or facts.months_left == 0:
        return Decimal("0.00")
    # One division, last, so that nothing is rounded before the end.
    exact = paid * facts.months_left * rule.percent / (facts.months_in_period * 100)
    return min(rounded(exact, facts.invoice.currency), paid).quantize(Decimal("0.01"))


def rounded(amount: Decimal, currency: str) -> Decimal:
    unit = Decimal(1) if currency in _WITHOUT_CENTS else Decimal("0.01")
    return amount.quantize(unit, ROUND_HALF_UP).quantize(Decimal("0.01"))
