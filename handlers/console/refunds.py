"""Refunds waiting for me. Each is shown as its card, with the buttons that I may press."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ValidationError

from agent.settings import Person
from cards.card import Button, Card
from cards.refund import actions_on
from cards.signing import Action
from cards.wording import Phrasebook
from db.approvals.approvals import Approval
from db.core.connection import Connection
from db.refunds import payouts, refunds
from db.refunds.records import Case
from db.reporting import listings
from handlers.approvals import presses
from handlers.approvals.refund_cards import RefundSubject, check_person
from handlers.approvals.refusal import Refusal
from handlers.approvals.signers import roles_held
from handlers.approvals.subject import Press
from handlers.console.rendering import PageRoute, phrasebook, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext, Context
from handlers.http.bodies import Text
from handlers.http.errors import BadRequest
from handlers.settings import Config

router = APIRouter(route_class=PageRoute)

_SHOWN = 30


class _Pressed(BaseModel):
    action: Action
    step: int
    reason: str = ""
    amount: str = ""
    ticket: int | None = None  # whose page it was on


@dataclass(frozen=True, slots=True)
class Panel:
    case: Case
    card: Card
    buttons: dict[Action, Button]


async def panels_for(
    conn: Connection, context: Context, person: Person, say: Phrasebook, refund_ids: Sequence[str]
) -> list[Panel]:
    panels = []
    for refund_id in refund_ids:
        case = await refunds.case_of(conn, refund_id)
        card = RefundSubject(case).card(context, say)
        allowed = {
            action: button
            for action, button in zip(actions_on(case), card.buttons, strict=True)
            if _may_press(context.config(), person, action, case.approval)
        }
        panels.append(Panel(case, card, allowed))
    return panels


def _may_press(config: Config, person: Person, action: Action, approval: Approval) -> bool:
    try:
        check_person(config, person, action, approval)
    except Refusal:
        return False
    return True


@router.get("")
async def waiting(
    request: Request, context: AppContext, visitor: SignedIn, done: str = ""
) -> Response:
    person, say = visitor.person, phrasebook(request)
    async with context.db.connection() as conn:
        config = context.config()
        waiting = await listings.waiting_for(conn, await roles_held(conn, config, person))
        # Whoever may sign a step may reject it.
        mine = [each.id for each in waiting if _may_press(config, person, "reject", each)]
        panels = await panels_for(conn, context, person, say, mine[:_SHOWN])
        is_stopped = await payouts.is_stopped(conn)
    return render(
        request,
        "refunds.html",
        panels=panels,
        more=len(mine) - len(panels),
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
    by = visitor.acting("console")
    press = Press(pressed.action, pressed.step, by, visitor.person, pressed.reason, pressed.amount)
    try:
        await presses.press_elsewhere(context, refund_id, press)
    except Refusal as refusal:
        why = refusal.worded(phrasebook(request))
        return render(request, "error.html", refusal.status, code="refused", why=why)
    if pressed.ticket:
        return see_other(f"/console/tickets/{pressed.ticket}")
    return see_other(f"/console?done={pressed.action}")
