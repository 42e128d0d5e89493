"""The refund policy: a pure function of a charge, its twins, the claim, the rules and the day."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from agent.language.expressions import evaluate
from agent.refunds.facts import Claim, Facts, Twins, facts_of
from agent.rules import Conditions, RefundRule
from agent.settings import AgentConfig
from db.billing.charges import Charge
from db.billing.invoices import UNKNOWN_PLAN, Invoice
from db.billing.orders import Order
from db.core.money import Money

Decision = Literal["refund", "decline", "person"]


@dataclass(frozen=True, slots=True)
class Verdict:
    facts: Facts
    decision: Decision
    rule_id: str
    amount: Money
    rule: RefundRule | None = None  # None for the checks that come before and after the rules
    missed: tuple[RefundRule, ...] = ()  # would have refunded it, had the customer asked sooner

    @property
    def charge(self) -> Charge:
        return self.facts.charge

    @property
    def eligible(self) -> bool:
        return self.decision == "refund"


def assess(
    charge: Charge,
    others: Iterable[Charge],
    config: AgentConfig,
    day: date,
    claim: Claim | None = None,
) -> Verdict:
    """`others` are the customer's charges, and `day` is the day on which they asked."""
    return judge(facts_of(charge, Twins(others), claim or Claim(), day), config)


def assess_all(
    charges: Sequence[Charge],
    config: AgentConfig,
    day: date,
    claim_on: Callable[[Charge], Claim] = lambda charge: Claim(),
) -> list[Verdict]:
    twins = Twins(charges)
    return [judge(facts_of(each, twins, claim_on(each), day), config) for each in charges]


def judge(facts: Facts, config: AgentConfig) -> Verdict:
    nothing = Money.zero(facts.charge.amount.currency)
    if obstacle := _obstacle(facts, config):
        return Verdict(facts, *obstacle, nothing)

    missed: list[RefundRule] = []
    might_have_paid = False
    for rule in config.refund_rules:
        if not _applies(rule, facts):
            might_have_paid |= rule.pays and _needs_what_is_not_known(rule, facts)
            continue
        if is_in_time(rule.when, facts) and has_enough_left(rule.when, facts):
            if rule.refund == "human" or (amount := _price(rule, facts)) is None:
                return Verdict(facts, "person", rule.id, nothing, rule)
            if might_have_paid and not amount:  # so the reason for declining could be untrue
                return Verdict(facts, "person", "too_little_known", nothing)
            return Verdict(
                facts, "refund" if amount else "decline", rule.id, amount, rule, tuple(missed)
            )
        if rule.pays:
            missed.append(rule)
    return Verdict(facts, "person", "no_rule", nothing)


def is_in_time(when: Conditions, facts: Facts) -> bool:
    return when.paid_within_days is None or facts.values["days_since_paid"] <= when.paid_within_days


def has_enough_left(when: Conditions, facts: Facts) -> bool:
    return when.min_months_left is None or facts.values["months_left"] >= when.min_months_left


def _obstacle(facts: Facts, config: AgentConfig) -> tuple[Decision, str] | None:
    """What comes before any rule."""
    charge = facts.charge
    if not charge.was_paid:
        return "decline", "not_paid"
    if isinstance(charge, Order):  # which can be returned in parts
        if not (charge.left and facts.units) and charge.has_refund:
            return "decline", "already_refunded"
        if charge.has_refund_of_unknown_lines:
            return "person", "refunded_in_part"
    elif charge.has_refund:
        return "decline", "already_refunded"
    if charge.being_refunded:
        return "decline", "already_requested"
    if charge.was_rejected:
        return "person", "rejected_before"
    if not config.approval.covers(charge.amount.currency):
        return "person", "other_currency"
    return ("person", "same_payment") if facts.same_payment_as else None


def _applies(rule: RefundRule, facts: Facts) -> bool:
    when, values = rule.when, facts.values
    return (
        rule.kind == facts.charge.kind
        and when.duplicate in (None, values.get("duplicate"))
        and (when.plans is None or values["plan"].casefold() in map(str.casefold, when.plans))
        and when.cycle in (None, values.get("cycle"))
        and when.first_purchase in (None, values.get("first_purchase"))
        and (rule.condition is None or bool(evaluate(rule.condition, values)))
    )


def _needs_what_is_not_known(rule: RefundRule, facts: Facts) -> bool:
    """A gateway's export says neither where an order is, nor which plan an invoice is for."""
    match facts.charge:
        case Order(progress="unknown"):
            return rule.reads("status") or rule.reads("days_since_delivered")
        case Invoice(plan=plan) if plan == UNKNOWN_PLAN:
            return rule.reads("plan") or rule.when.plans is not None
        case _:
            return False


def _price(rule: RefundRule, facts: Facts) -> Money | None:
    """None if it needs a fact that is missing."""
    paid, values = facts.charge.amount, facts.values
    nothing = Money.zero(paid.currency)
    if rule.pay:
        if (exact := evaluate(rule.pay, values)) is None:
            return None
        amount = Money.rounded(min(max(exact, nothing.value), paid.value), paid.currency)
    elif rule.refund == "prorated" and values["months_left"]:
        amount = paid.share(values["months_left"] * rule.percent, values["months"] * 100)
    else:
        amount = paid if rule.refund == "full" else nothing
    return min(amount, facts.charge.left)
