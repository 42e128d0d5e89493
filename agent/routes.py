"""Where each kind of request goes, and what each route makes of it. No route changes anything."""

from dataclasses import replace
from datetime import timedelta
from typing import Literal

from agent.actions import requests as action_requests
from agent.actions import skills
from agent.answers.plain import answer_plainly
from agent.conversation.answer import Answer, hand_over
from agent.conversation.discretion import discreetly, without_a_customer
from agent.conversation.situation import Situation
from agent.refunds import progress as refund_progress
from agent.refunds.quotes import answer_quote
from agent.refunds.requests import answer_request
from agent.skills.hosting import Host
from agent.tools.tool import Scope
from agent.tools.toolbox import Toolbox
from agent.trace import Trace
from agent.understanding.meaning import ABOUT_ABILITIES, Kind, Request, Understanding
from db.core.connection import Database
from db.tickets import turns

Route = Literal["refund", "progress", "answer", "act", "hand_over"]

_ROUTES: dict[Route, tuple[Kind, ...]] = {
    "refund": (Kind.REFUND, Kind.POSSIBLE_REFUND, Kind.REFUND_QUOTE),
    "progress": (
        Kind.STATUS,
        Kind.WHY,
        Kind.WITHDRAW,
        Kind.NEVER_MIND,
        Kind.WAITING,
        Kind.NEWS,
        Kind.NO,
    ),
    "act": ABOUT_ABILITIES,
    "hand_over": (Kind.PERSON, Kind.NOT_HELPED),
}
_STILL_WITH_PEOPLE = timedelta(days=14)


def route_of(request: Request) -> Route:
    return next((route for route, kinds in _ROUTES.items() if request.kind in kinds), "answer")


def refund(situation: Situation, request: Request, understanding: Understanding) -> Answer | None:
    if request.kind is Kind.REFUND_QUOTE:
        return answer_quote(situation, request)
    if situation.customer is None:
        return discreetly(situation, without_a_customer(situation))
    return discreetly(situation, answer_request(situation, request, understanding))


async def progress(
    scope: Scope, trace: Trace, understanding: Understanding, request: Request
) -> Answer | None:
    situation = scope.situation
    if request.kind in (Kind.NO, Kind.WAITING) and not situation.message.verified:
        return Answer("answered", situation.voice("closing"))
    found = await _progress(scope.db, situation, request, understanding)
    # With nothing to report, "Any night theme?" may have been no call for news.
    found = found or await answer(scope, trace, replace(request, kind=Kind.UNSURE))
    return found and discreetly(situation, found, saying="noted")


async def answer(scope: Scope, trace: Trace, request: Request) -> Answer | None:
    return await answer_plainly(Toolbox.for_categories([request.category], scope, trace), request)


async def act(host: Host, situation: Situation, trace: Trace, request: Request) -> Answer | None:
    if request.is_aside:
        return action_requests.left_out(situation, request.ability)
    if request.kind is not Kind.SKILL:
        return action_requests.answer(situation, request)
    is_unanswered = situation.is_silenced or situation.excess
    return None if is_unanswered else await skills.answer(host, situation, trace, request)


def to_a_person(situation: Situation, request: Request) -> Answer:
    reason = "asked_for_a_person" if request.kind is Kind.PERSON else "not_helped"
    return hand_over(situation, reason, saying="sorry_handed_over")


async def _progress(
    db: Database, situation: Situation, request: Request, understanding: Understanding
) -> Answer | None:
    question = situation.open_question
    is_pending = any(each.state == "pending" for each in situation.refunds_here)
    drops_our_offer = question is not None and question.offers_a_refund and not request.charge
    match request.kind:
        case Kind.NEWS:
            return await _news(db, situation, request)
        case Kind.NO | Kind.WAITING:
            return refund_progress.leave_as_it_is(situation)
        case Kind.NEVER_MIND if drops_our_offer or not is_pending:
            return refund_progress.leave_as_it_is(situation)
        case _ if situation.customer is None:
            return without_a_customer(situation)
        case Kind.STATUS:
            return refund_progress.answer_status(situation, request)
        case Kind.WHY:
            return refund_progress.answer_why(situation, request)
    return refund_progress.answer_withdrawal(situation, request, understanding)


async def _news(db: Database, situation: Situation, request: Request) -> Answer | None:
    """Of this ticket's refund or hand-over, or else of the customer's latest."""
    was_handed_over = any(turn.outcome == "escalated" for _, turn in situation.history)
    is_waiting_here = any(each.is_open for each in situation.refunds_here)
    if was_handed_over and not is_waiting_here:
        return refund_progress.chase(situation)
    if situation.customer is None or not situation.message.verified:
        return None
    if situation.subject.invoice_id or any(each.is_open for each in situation.refunds):
        return refund_progress.answer_status(situation, request)
    async with db.connection() as conn:
        elsewhere = await turns.ticket_with_people(conn, situation.customer.id, _STILL_WITH_PEOPLE)
    if elsewhere:
        return refund_progress.chase(situation)
    if situation.refunds:
        return refund_progress.answer_status(situation, request)
    return None
