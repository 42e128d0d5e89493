"""Puts a verdict into words, for whatever rules the company has written."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from agent.language.expressions import evaluate, spelt_out
from agent.refunds.facts import Facts
from agent.refunds.policy import Verdict, has_enough_left, is_in_time
from agent.rules import Conditions, RefundRule
from cards.wording import Phrasebook, excerpt
from db.billing.orders import Order
from db.core.money import Money

_SUMS = ("amount", "refunded", "shipping_fee", "list_price")
_IN_THE_PACKAGES_UNIT = ("bought", "gifted", "used")


def grounds(say: Phrasebook, verdict: Verdict) -> str:
    facts, rule, say = verdict.facts, verdict.rule, say.about(verdict.charge)
    if rule is None:
        currency, twin = facts.charge.amount.currency, facts.same_payment_as
        return say(f"grounds.{verdict.rule_id}", currency=currency, twin=twin)
    if verdict.decision == "person" and rule.pays:
        return say("grounds.fact_missing")
    if written := rule.reason_in(say.language):
        comes_to_nothing = rule.pays and not verdict.eligible
        return say.clauses(
            [written.rstrip("。."), *[say("grounds.comes_to_nothing")] * comes_to_nothing]
        )
    if rule.condition or rule.pay or rule.kind != "invoice":
        return say(f"grounds.by_rule_{verdict.decision}")
    if verdict.eligible:
        return say.clauses(_why_it_qualifies(say, facts, rule))
    # A catch-all "none" explains nothing: the reason is the deadlines that came before it.
    if verdict.missed:
        return say.clauses(dict.fromkeys(_what_was_missed(say, facts, verdict.missed)))
    if rule.pays:
        return say("grounds.nothing_left")
    return say(f"grounds.{rule.refund}", kind=_kind(say, facts, rule.when) or say("kind.any"))


def arithmetic(say: Phrasebook, verdict: Verdict, named: Money | None = None) -> str:
    """`named` is what the customer asked for, if it may be less than the policy gives."""
    sums, which = _sums(say, verdict, named), goods(say, verdict)
    return say("arithmetic.for_goods", goods=which, sums=sums) if which else sums


def goods(say: Phrasebook, verdict: Verdict) -> str:
    """The lines being returned, if it is an order."""
    lines, units = (
        verdict.charge.lines if isinstance(verdict.charge, Order) else (),
        verdict.facts.units,
    )
    return say.listing(
        f"{excerpt(each.item, 40)} ×{units[each.line_id]}"
        for each in lines
        if each.line_id in units
    )


def reason(say: Phrasebook, verdict: Verdict) -> str:
    """The grounds, and the arithmetic if there is any."""
    said = grounds(say, verdict)
    return say.clauses([said, arithmetic(say, verdict)]) if verdict.eligible else said


def _sums(say: Phrasebook, verdict: Verdict, named: Money | None) -> str:
    facts, rule, amount = verdict.facts, verdict.rule, verdict.amount
    if named is not None and named < amount:
        return say("arithmetic.named", amount=named, policy=amount)
    if rule and rule.pay:
        return _formula(say, facts, rule.pay, amount)
    if rule is None or rule.refund != "prorated":
        return say("arithmetic.full", amount=amount)
    return say(
        "arithmetic.prorated",
        paid=facts.charge.amount,
        left=facts.values["months_left"],
        months=facts.values["months"],
        percent=f"{rule.percent.normalize():f}",
        amount=amount,
    )


def _formula(say: Phrasebook, facts: Facts, pay: str, amount: Money) -> str:
    def part(categories: Sequence[str], paid: Decimal) -> str:
        returned = say.listing(each for each in categories if each in facts.values["categories"])
        return say("fact.part", goods=returned, value=Money.rounded(paid, amount.currency)).strip()

    formula = spelt_out(pay, facts.values, partial(_shown, say, facts), part)
    if formula == say("fact.amount", value=amount):
        return say("arithmetic.full", amount=amount)
    if formula == say("fact.items", value=amount):
        return formula
    is_capped = evaluate(pay, facts.values) > facts.charge.left.value
    wording = "arithmetic.capped" if is_capped else "arithmetic.formula"
    return say(wording, formula=formula, amount=amount)


def _shown(say: Phrasebook, facts: Facts, name: str) -> str:
    """A fact in a formula, with its number."""
    charge, value, currency = facts.charge, facts.values[name], facts.charge.amount.currency
    if name == "items" and isinstance(charge, Order):
        price = Money.rounded(charge.price_of(facts.units), currency)
        paid = Money.rounded(value, currency)
        if price > paid:
            return say("fact.discounted_items", price=price, discount=price - paid)
        return say("fact.items", value=paid)
    is_a_sum = name in _SUMS or (name in _IN_THE_PACKAGES_UNIT and facts.values["unit"] == "money")
    return say(f"fact.{name}", value=Money(value, currency) if is_a_sum else value)


def _why_it_qualifies(say: Phrasebook, facts: Facts, rule: RefundRule) -> Iterator[str]:
    when, values = rule.when, facts.values
    if when.duplicate and facts.original:
        yield say("grounds.duplicate", twin=facts.original.id)
    else:
        yield say("grounds.kind", kind=_kind(say, facts, when) or say.term("plan", values["plan"]))
    if when.paid_within_days is not None:
        yield say("grounds.in_time", days=values["days_since_paid"], limit=when.paid_within_days)
    if when.min_months_left is not None or rule.refund == "prorated":
        yield say("grounds.months_left", months=values["months_left"])


def _what_was_missed(say: Phrasebook, facts: Facts, rules: tuple[RefundRule, ...]) -> Iterator[str]:
    for when in (rule.when for rule in rules):
        if not is_in_time(when, facts):
            yield say(
                "grounds.too_late",
                days=facts.values["days_since_paid"],
                limit=when.paid_within_days,
            )
        if not has_enough_left(when, facts):
            yield say("grounds.too_little_left", months=when.min_months_left)


def _kind(say: Phrasebook, facts: Facts, when: Conditions) -> str:
    words = []
    if when.plans:
        words.append(say.term("plan", facts.values["plan"]))
    if when.cycle:
        words.append(say(f"cycle.{when.cycle}"))
    if when.first_purchase is not None:
        words.append(say("kind.first" if when.first_purchase else "kind.renewal"))
    if when.duplicate:
        words.append(say("kind.duplicate"))
    return say("kind.join").join(words)
