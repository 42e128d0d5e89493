"""The refund policy: a pure function of an invoice, its twins, the rules and the day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from dateutil.relativedelta import relativedelta

from agent.settings import AgentConfig, Conditions, Cycle, RefundRule
from db.billing.charges import Charge
from db.billing.invoices import Invoice
from db.core.money import Money

_DAYS_IN_A_MONTH = 365.25 / 12
_CYCLES: dict[int, Cycle] = {1: "monthly", 12: "yearly"}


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
    amount: Money
    rule: RefundRule | None = None  # None for the checks that come before and after the rules
    missed: tuple[RefundRule, ...] = ()  # would have refunded it, had the customer asked sooner

    @property
    def invoice(self) -> Invoice:
        return self.facts.invoice

    @property
    def charge(self) -> Charge:
        """All that is needed of the invoice from here on."""
        return self.facts.invoice

    @property
    def eligible(self) -> bool:
        return self.decision == "refund"


def assess(invoice: Invoice, others: Sequence[Invoice], config: AgentConfig, day: date) -> Verdict:
    """`others` are the customer's invoices, and `day` is the day on which they asked."""
    facts, nothing = _facts(invoice, others, day), Money.zero(invoice.amount.currency)
    if not invoice.was_paid:
        return Verdict(facts, "decline", "not_paid", nothing)
    if invoice.has_refund:
        return Verdict(facts, "decline", "already_refunded", nothing)
    if invoice.being_refunded:
        return Verdict(facts, "decline", "already_requested", nothing)
    if invoice.was_rejected:
        return Verdict(facts, "person", "rejected_before", nothing)
    if invoice.amount.currency != config.approval.currency:
        return Verdict(facts, "person", "other_currency", nothing)
    if facts.same_payment_as:
        return Verdict(facts, "person", "same_payment", nothing)

    missed: list[RefundRule] = []
    for rule in config.refund_rules:
        if not facts.is_of_kind(rule.when):
            continue
        if facts.is_in_time(rule.when) and facts.has_enough_left(rule.when):
            if rule.refund == "human":
                return Verdict(facts, "person", rule.id, nothing, rule)
            amount = _price(facts, rule)
            decision: Literal["refund", "decline"] = "refund" if amount else "decline"
            return Verdict(facts, decision, rule.id, amount, rule, tuple(missed))
        if rule.refund in ("full", "prorated"):
            missed.append(rule)
    return Verdict(facts, "person", "no_rule", nothing)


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


def _price(facts: Facts, rule: RefundRule) -> Money:
    paid = facts.invoice.amount
    if rule.refund == "full":
        return paid
    if rule.refund == "none" or facts.months_left == 0:
        return Money.zero(paid.currency)
    return min(paid.share(facts.months_left * rule.percent, facts.months_in_period * 100), paid)
