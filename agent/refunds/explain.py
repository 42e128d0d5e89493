"""Puts a verdict into words, for whatever rules the company has written."""

from collections.abc import Iterator

from agent.refunds.policy import Facts, Verdict
from agent.settings import Conditions, RefundRule
from cards.wording import Phrasebook
from db.core.money import Money


def grounds(say: Phrasebook, verdict: Verdict) -> str:
    facts, rule = verdict.facts, verdict.rule
    if rule is None:
        twin = facts.same_payment_as and facts.same_payment_as.id
        return say(f"grounds.{verdict.rule_id}", currency=facts.invoice.amount.currency, twin=twin)
    if verdict.eligible:
        return say.clauses(_why_it_qualifies(say, facts, rule))
    # A catch-all "none" explains nothing: the reason is the deadlines that came before it.
    if verdict.missed:
        return say.clauses(dict.fromkeys(_what_was_missed(say, facts, verdict.missed)))
    if rule.refund in ("full", "prorated"):
        return say("grounds.nothing_left")
    return say(f"grounds.{rule.refund}", kind=_kind(say, facts, rule.when) or say("kind.any"))


def arithmetic(say: Phrasebook, verdict: Verdict, named: Money | None = None) -> str:
    """`named` is what the customer asked for, if it may be less than the policy gives."""
    facts, rule, amount = verdict.facts, verdict.rule, verdict.amount
    if named is not None and named < amount:
        return say("arithmetic.named", amount=named, policy=amount)
    if rule is None or rule.refund != "prorated":
        return say("arithmetic.full", amount=amount)
    return say(
        "arithmetic.prorated",
        paid=facts.invoice.amount,
        left=facts.months_left,
        months=facts.months_in_period,
        percent=f"{rule.percent.normalize():f}",
        amount=amount,
    )


def reason(say: Phrasebook, verdict: Verdict) -> str:
    """The grounds, and the arithmetic if there is any."""
    said = grounds(say, verdict)
    return say.clauses([said, arithmetic(say, verdict)]) if verdict.eligible else said


def _why_it_qualifies(say: Phrasebook, facts: Facts, rule: RefundRule) -> Iterator[str]:
    when = rule.when
    if when.duplicate and facts.original:
        yield say("grounds.duplicate", twin=facts.original.id)
    else:
        kind = _kind(say, facts, when) or say.term("plan", facts.invoice.plan)
        yield say("grounds.kind", kind=kind)
    if when.paid_within_days is not None:
        yield say("grounds.in_time", days=facts.days_since_paid, limit=when.paid_within_days)
    if when.min_months_left is not None or rule.refund == "prorated":
        yield say("grounds.months_left", months=facts.months_left)


def _what_was_missed(say: Phrasebook, facts: Facts, rules: tuple[RefundRule, ...]) -> Iterator[str]:
    for when in (rule.when for rule in rules):
        if not facts.is_in_time(when):
            yield say("grounds.too_late", days=facts.days_since_paid, limit=when.paid_within_days)
        if not facts.has_enough_left(when):
            yield say("grounds.too_little_left", months=when.min_months_left)


def _kind(say: Phrasebook, facts: Facts, when: Conditions) -> str:
    words = []
    if when.plans:
        words.append(say.term("plan", facts.invoice.plan))
    if when.cycle:
        words.append(say(f"cycle.{when.cycle}"))
    if when.first_purchase is not None:
        words.append(say("kind.first" if when.first_purchase else "kind.renewal"))
    if when.duplicate:
        words.append(say("kind.duplicate"))
    return say("kind.join").join(words)
