"""The refund that a request comes to: its charge, its amount, and any that it replaces."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import partial
from typing import cast

from agent.conversation.situation import Situation
from agent.refunds.choice import narrow
from agent.refunds.claims import choice_of, claim_on
from agent.refunds.policy import Verdict, assess, assess_all
from agent.understanding.meaning import Request
from db.billing.charges import Cause, Charge
from db.core.money import Money
from db.refunds.records import Refund
from db.tickets.conversation import Choice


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
    def cause(self) -> Cause:
        return cast(Cause, self.verdict.facts.values["cause"])

    @property
    def wants_more(self) -> bool:
        return self.wanted is not None and self.wanted > self.verdict.amount


def day_of_request(situation: Situation) -> date:
    """Our question must not cost the customer a deadline."""
    question = situation.open_question
    is_ours = question and question.offers_a_refund and not situation.reissues
    return question.asked_on if question and is_ours else situation.today


def verdicts_for(situation: Situation, request: Request | None = None) -> list[Verdict]:
    claims = partial(claim_on, request=request, situation=situation)
    return assess_all(situation.charges, situation.config, day_of_request(situation), claims)


def verdict_behind(refund: Refund, situation: Situation, request: Request | None = None) -> Verdict:
    """What the policy gives for its charge on the day that it was asked for."""
    (now,) = (each for each in situation.charges if each.id == refund.charge_id)
    nothing, day = Money.zero(now.amount.currency), situation.day_asked(refund)
    before = now.refunded_by_us if refund.is_open else nothing
    then = replace(now, being_refunded=nothing, refunded_by_us=before, was_rejected=False)
    return assess(then, situation.charges, situation.config, day, claim_on(now, request, situation))


def terms_of(request: Request, verdict: Verdict, situation: Situation) -> Terms:
    """For a charge with a refund under way, these are the terms of changing that one."""
    charge, day = verdict.charge, day_of_request(situation)
    theirs = [each for each in situation.refunds if each.charge_id == charge.id]
    replaces = next((each for each in theirs if each.is_open), None)
    if replaces:
        verdict = verdict_behind(replaces, situation, request)
        day = situation.day_asked(replaces)
    terms = Terms(verdict, None, day, replaces or _given_up_for_it(request, situation))

    if situation.reissues:
        return replace(
            terms, wanted=min(_sum_of(charge, situation.reissues.amount.value), verdict.amount)
        )
    if request.amount:
        return replace(terms, wanted=_sum_of(charge, request.amount))
    # All of an order or a package means all that can be refunded.
    if request.share and not (request.share == 1 and charge.kind != "invoice"):
        # Half of what they paid, or half of what they could get?
        is_ambiguous = request.share < 1 and verdict.amount != charge.amount
        return replace(terms, wanted=charge.amount.share(request.share), is_inferred=is_ambiguous)
    if offered := amount_offered(verdict, situation):
        return replace(terms, wanted=offered)
    # "I still want it" after a part of the money was asked for may mean that part.
    if (
        theirs
        and theirs[-1].state != "paid"
        and "part" in theirs[-1].warnings
        and theirs[-1] in situation.refunds_here
    ):
        return replace(terms, wanted=_sum_of(charge, theirs[-1].amount.value), is_inferred=True)
    return terms


def offer_of(verdict: Verdict, situation: Situation) -> Choice | None:
    """What our open question offered, if it was of these very units and for this cause."""
    choice, facts = choice_of(verdict.charge, situation), verdict.facts
    if choice is None or (choice.units or {}) != facts.units:
        return None
    if choice.cause == facts.values["cause"]:
        return choice
    return replace(choice, amount=choice.otherwise) if choice.otherwise else None


def amount_offered(verdict: Verdict, situation: Situation) -> Money | None:
    question, offer = situation.open_question, offer_of(verdict, situation)
    if not (question and question.offers_a_refund):
        return None
    amount = offer.amount if offer else question.wanted
    return _sum_of(verdict.charge, amount) if amount else None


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
