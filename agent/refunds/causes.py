"""Where the verdict depends on whose fault it is, and the customer has not plainly said."""

from dataclasses import replace

from agent.conversation.situation import Situation
from agent.refunds.claims import choice_of
from agent.refunds.policy import judge
from agent.refunds.terms import Terms
from agent.understanding.meaning import Blame, Certainty, Request
from db.billing.charges import Cause
from db.tickets.conversation import About

_UNSETTLED = (Blame.LIKELY_OURS, Blame.PERHAPS_OURS, Blame.UNCLEAR)


def by_cause(terms: Terms, request: Request, situation: Situation) -> tuple[Terms, Terms | None]:
    """The terms to go by, and those for the other cause if they have to be told of both."""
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
