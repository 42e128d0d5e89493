"""Refunds waiting for me. Each is shown as its card, with the buttons that I may press."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ValidationError

from agent.settings import Person
from cards.card import Button, Card
from cards.refund import actions_on
from cards.signing import Action
from db.core.connection import Connection
from db.core.languages import Language
from db.refunds import payouts, refunds
from db.refunds.records import Case, Refund
from db.reporting import listings
from handlers.approvals import refund_cards
from handlers.approvals.refund_cards import Decision
from handlers.approvals.refusal import Refusal
from handlers.console.rendering import PageRoute, phrasebook, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext, Context
from handlers.http.bodies import Text
from handlers.http.errors import BadRequest

router = APIRouter(route_class=PageRoute)

_SHOWN = 30


class _Pressed(BaseModel):
    action: Action
    step: int
    reason: str = ""
    ticket: int | None = None  # whose page it was on


@dataclass(frozen=True, slots=True)
class Panel:
    case: Case
    card: Card
    buttons: dict[Action, Button]


async def panels_for(
    conn: Connection, context: Context, person: Person, language: Language, found: Sequence[Refund]
) -> list[Panel]:
    panels = []
    for refund in found:
        case = await refunds.case_of(conn, refund.id)
        card, allowed = refund_cards.card_for(context, case, language), {}
        for action, button in zip(actions_on(case), card.buttons, strict=True):
            with suppress(Refusal):
                refund_cards.check_person(context.config(), person, action, case)
                allowed[action] = button
        panels.append(Panel(case, card, allowed))
    return panels


@router.get("")
async def waiting(
    request: Request, context: AppContext, visitor: SignedIn, done: str = ""
) -> Response:
    person, say = visitor.person, phrasebook(request)
    async with context.db.connection() as conn:
        oldest, total = await listings.waiting_for(conn, person.name, list(person.roles), _SHOWN)
        panels = await panels_for(conn, context, person, say.language, oldest)
        is_stopped = await payouts.is_stopped(conn)
    return render(
        request,
        "refunds.html",
        panels=panels,
        more=total - len(panels),
        is_stopped=is_stopped,
        done=say(f"toast.{done}") if done in get_args(Action) else None,
    )


@router.post("/refunds/{refund_id}")
async def decide(
    request: Request, context: AppContext, visitor: SignedIn, form: Form, refund_id: Text
) -> Response:
    try:
        pressed = _Pressed.model_validate(form)
    except ValidationError:
        raise BadRequest(403, "stale_form", "The form is not one of ours.") from None
    decision = Decision(pressed.action, pressed.step, visitor.acting("console"), pressed.reason)
    try:
        await refund_cards.decide_elsewhere(context, refund_id, visitor.person, decision)
    except Refusal as refusal:
        why = refusal.worded(phrasebook(request))
        return render(request, "error.html", refusal.status, code="refused", why=why)
    if pressed.ticket:
        return see_other(f"/console/tickets/{pressed.ticket}")
    return see_other(f"/console?done={pressed.action}")
