"""The refund that a request comes to: its charge, its amount, and any that it replaces."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from agent.conversation.situation import Situation
from agent.refunds.choice import narrow
from agent.refunds.policy import Verdict, assess, assess_all
from agent.understanding.meaning import Request
from db.billing.charges import Charge
from db.core.money import Money
from db.refunds.records import Refund


@dataclass(frozen=True, slots=True)
class Terms:
    verdict: Verdict
    wanted: Money | None  # None is whatever the policy gives
    asked_on: date
    replaces: Refund | None = None
    is_inferred: bool = False  # `wanted` is our reading, and not a sum that they named or agreed to

    @property
    def amount(self) -> Money:
        return min(self.wanted or self.verdict.amount, self.verdict.amount)

    @property
    def wants_more(self) -> bool:
        return self.wanted is not None and self.wanted > self.verdict.amount


def day_of_request(situation: Situation) -> date:
    """Our question must not cost the customer a deadline."""
    question = situation.open_question
    is_ours = question and question.offers_a_refund and not situation.reissues
    return question.asked_on if question and is_ours else situation.today


def verdicts_for(situation: Situation) -> list[Verdict]:
    return assess_all(situation.invoices, situation.config, day_of_request(situation))


def verdict_behind(refund: Refund, situation: Situation) -> Verdict:
    """What the policy gave for its invoice on the day that it was asked for."""
    (now,) = (each for each in situation.invoices if each.id == refund.charge_id)
    nothing, day = Money.zero(now.amount.currency), situation.day_asked(refund)
    then = replace(now, being_refunded=nothing, refunded_by_us=nothing, was_rejected=False)
    return assess(then, situation.invoices, situation.config, day)


def terms_of(request: Request, verdict: Verdict, situation: Situation) -> Terms:
    """For an invoice with a refund under way, these are the terms of changing that one."""
    charge, day = verdict.charge, day_of_request(situation)
    theirs = [each for each in situation.refunds if each.charge_id == charge.id]
    replaces = next((each for each in theirs if each.is_open), None)
    if replaces:
        verdict = verdict_behind(replaces, situation)
        day = situation.day_asked(replaces)
    terms = Terms(verdict, None, day, replaces or _given_up_for_it(request, situation))

    if situation.reissues:
        return replace(
            terms, wanted=min(_sum_of(charge, situation.reissues.amount.value), verdict.amount)
        )
    if request.amount:
        return replace(terms, wanted=_sum_of(charge, request.amount))
    if request.share:
        # Half of what they paid, or half of what they could get?
        is_ambiguous = request.share < 1 and verdict.amount != charge.amount
        return replace(terms, wanted=charge.amount.share(request.share), is_inferred=is_ambiguous)
    if offered := amount_offered(charge, situation):
        return replace(terms, wanted=offered)
    # "I still want it" after a part of the money was asked for may mean that part.
    if theirs and "part" in theirs[-1].warnings and theirs[-1] in situation.refunds_here:
        return replace(terms, wanted=_sum_of(charge, theirs[-1].amount.value), is_inferred=True)
    return terms


def amount_offered(charge: Charge, situation: Situation) -> Money | None:
    question = situation.open_question
    if not (question and question.offers_a_refund):
        return None
    offered = (each.amount for each in question.choices if each.invoice_id == charge.id)
    amount = next(offered, question.wanted)
    return _sum_of(charge, amount) if amount else None


def _sum_of(charge: Charge, figure: Decimal) -> Money:
    """What people name is in the currency that they paid in."""
    return Money.rounded(figure, charge.amount.currency)


def _given_up_for_it(request: Request, situation: Situation) -> Refund | None:
    """The refund of another invoice that they no longer want."""
    question, waiting = situation.open_question, [r for r in situation.refunds_here if r.is_open]
    if question and question.replaces:
        return next((each for each in waiting if each.id == question.replaces), None)
    kept = narrow(verdicts_for(situation), request.kept)[0] if request.kept else []
    if len(kept) == 1:
        return next((each for each in waiting if each.charge_id == kept[0].charge.id), None)
    return waiting[-1] if request.replaces and len(waiting) == 1 else None
