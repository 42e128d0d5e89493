"""On whose word money may move. Anything less than a step needs gets a question.

| Step                  | Needs                                                                  |
| Propose               | A plain demand, or a yes to a question that named the charge and amount |
| Approve automatically | That yes; a duplicate in the books; or a demand plain to both readers  |
| Withdraw              | Plain words that the local reader does not contradict, or a yes        |

What the model alone has heard is never enough to approve. Where the amount depends on whose fault
it is, a reason that was not understood is not enough to propose.
"""

from dataclasses import replace
from enum import Enum, auto

from agent.conversation.situation import Situation
from agent.refunds.choice import Chosen, choose
from agent.refunds.claims import choice_of
from agent.refunds.policy import judge
from agent.refunds.terms import Terms, amount_offered, offer_of, terms_of, verdicts_for
from agent.understanding.meaning import Blame, Certainty, Kind, Request, Understanding
from db.billing.charges import Cause
from db.tickets.conversation import About

_UNSETTLED = (Blame.LIKELY_OURS, Blame.PERHAPS_OURS, Blame.UNCLEAR)


class Consent(Enum):
    MISSING = auto()
    HEARD_BY_MODEL_ALONE = auto()
    ENOUGH_TO_PROPOSE = auto()
    ENOUGH_TO_APPROVE = auto()


def consent_to(
    terms: Terms, request: Request, understanding: Understanding, situation: Situation
) -> Consent:
    has_agreed = _has_agreed(terms, request, situation)
    if not (has_agreed or _is_plain_demand(terms, request, situation)):
        return Consent.MISSING
    is_duplicate = terms.verdict.facts.original is not None
    if understanding.reader == "local":
        is_safe = has_agreed or is_duplicate
        return Consent.ENOUGH_TO_APPROVE if is_safe else Consent.ENOUGH_TO_PROPOSE

    second = _same_demand(terms, understanding, situation)
    # A change takes a waiting refund back, which the model's word alone does not do.
    needs_both = terms.replaces and not has_agreed
    if understanding.second_opinion_has(Kind.NO) or (needs_both and second is None):
        return Consent.MISSING
    is_safe = second is not None and second.certainty is not Certainty.DOUBTFUL
    return Consent.ENOUGH_TO_APPROVE if is_safe else Consent.HEARD_BY_MODEL_ALONE


def may_withdraw(request: Request, understanding: Understanding) -> bool:
    if request.kind is not Kind.WITHDRAW or request.certainty is Certainty.DOUBTFUL:
        return False
    if understanding.reader == "local" or understanding.second_opinion_has(Kind.WITHDRAW):
        return True
    # Such as a yes in a language that only the model reads.
    return request.certainty is Certainty.AGREED and understanding.second_opinion_has(Kind.UNSURE)


def by_cause(terms: Terms, request: Request, situation: Situation) -> tuple[Terms, Terms | None]:
    """The terms to go by, and those for the other cause if we have to ask whose fault it is."""
    if terms.replaces or not _is_unsettled(terms, request, situation):
        return terms, None
    own, ours = (_for(cause, terms, request, situation) for cause in ("customer", "merchant"))
    is_for_a_person = ours.verdict.decision == "person" != own.verdict.decision
    if not (ours.amount > own.amount or is_for_a_person):
        return terms, None
    may_be_ours = request.blame is Blame.PERHAPS_OURS and ours.verdict.eligible
    if may_be_ours or request.blame is Blame.LIKELY_OURS or terms.cause == "merchant":
        return ours, own
    return own, ours


def _is_unsettled(terms: Terms, request: Request, situation: Situation) -> bool:
    if terms.cause == "customer" and request.blame in _UNSETTLED:
        return True
    question, offered = situation.open_question, choice_of(terms.verdict.charge, situation)
    if not (question and offered and question.names_both_causes):
        return False
    is_a_yes = request.certainty is Certainty.AGREED and question.about is About.REFUND
    return not (is_a_yes or request.blame in (Blame.OURS, Blame.OWN))


def _for(cause: Cause, terms: Terms, request: Request, situation: Situation) -> Terms:
    facts = terms.verdict.facts
    verdict = judge(replace(facts, values={**facts.values, "cause": cause}), situation.config)
    # The sum in our last question was for one cause alone, unless it was one that they named.
    is_named = request.amount or request.share or terms.wanted != terms.verdict.amount
    return replace(terms, verdict=verdict, wanted=terms.wanted if is_named else None)


def _has_agreed(terms: Terms, request: Request, situation: Situation) -> bool:
    if request.certainty is not Certainty.AGREED or terms.wants_more or terms.is_inferred:
        return False
    question = situation.open_question
    if situation.reissues or question is None:
        return situation.reissues is not None
    # A yes covers what our question named, or the smaller sum that they give with it.
    return (
        question.about is not About.WHICH_ITEM
        and offer_of(terms.verdict, situation) is not None
        and (terms.replaces and terms.replaces.id) == question.replaces
        and not terms.amount > (amount_offered(terms.verdict, situation) or terms.amount)
    )


def _is_plain_demand(terms: Terms, request: Request, situation: Situation) -> bool:
    # "Yes, but the Pro one" is no yes to what we offered. It is a demand for what it names.
    names_its_own = request.certainty is Certainty.AGREED and (
        request.charge or request.kept.items or request.amount
    )
    return (
        request.kind is Kind.REFUND
        and (request.certainty is Certainty.PLAIN or bool(names_its_own and not terms.replaces))
        and not (terms.wants_more or terms.is_inferred or situation.names_another_address)
    )


def _same_demand(
    terms: Terms, understanding: Understanding, situation: Situation
) -> Request | None:
    """The local reader's demand, if it comes to the same refund."""
    for second in understanding.second_opinion:
        if second.kind is Kind.REFUND:
            choice = choose(second, verdicts_for(situation, second), situation)
            if isinstance(choice, Chosen) and choice.verdict.charge.id == terms.verdict.charge.id:
                is_same = terms_of(second, choice.verdict, situation).amount == terms.amount
                is_sure = (
                    not choice.is_doubtful
                    and choice.verdict.facts.units == terms.verdict.facts.units
                )
                return second if is_same and is_sure else None
    return None
