"""What waits for me. Each is shown as its card, with the buttons that I may press."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ValidationError

from agent.settings import Person
from cards.action import buttons_on
from cards.card import Button, Card
from cards.refund import actions_on
from cards.signing import Action
from cards.wording import Phrasebook
from db.actions import actions
from db.actions.records import ActionCase
from db.approvals import approvals
from db.approvals.approvals import Approval
from db.core.connection import Connection
from db.refunds import payouts, refunds
from db.refunds.records import Case
from db.reporting import listings
from handlers.approvals import presses
from handlers.approvals.action_cards import ActionSubject
from handlers.approvals.refund_cards import RefundSubject
from handlers.approvals.refusal import Refusal
from handlers.approvals.signers import check_person, roles_held
from handlers.approvals.subject import Press, Subject
from handlers.console.rendering import PageRoute, phrasebook, render, see_other
from handlers.console.visitors import Form, SignedIn, Visitor
from handlers.context import AppContext, Context
from handlers.http.bodies import RowId, Text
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
    subject: RefundSubject | ActionSubject
    card: Card
    buttons: dict[Action, Button]
    why_not: str | None  # if a button of the card is not for me

    @property
    def case(self) -> Case | ActionCase:
        return self.subject.case

    @property
    def approval(self) -> Approval:
        return self.subject.case.approval

    @property
    def is_a_refund(self) -> bool:
        return isinstance(self.subject, RefundSubject)


async def panels_for(
    conn: Connection, context: Context, person: Person, say: Phrasebook, ids: Sequence[str]
) -> list[Panel]:
    """Of refunds and actions."""
    panels, config = [], context.config()
    for each in ids:
        subject: RefundSubject | ActionSubject
        if each.startswith(actions.PREFIX):
            subject = ActionSubject(await actions.case_of(conn, each))
            offered = buttons_on(subject.case)
        else:
            subject = RefundSubject(await refunds.case_of(conn, each))
            offered = actions_on(subject.case)
        card, approval = subject.card(context, say), subject.case.approval
        allowed = {
            action: button
            for action, button in zip(offered, card.buttons, strict=True)
            if _may_press(config, person, action, approval)
        }
        withheld = [action for action in offered if action not in allowed]
        refusal = withheld and _refusal(config, person, withheld[0], approval)
        panels.append(Panel(subject, card, allowed, refusal.worded(say) if refusal else None))
    return panels


def _may_press(config: Config, person: Person, action: Action, approval: Approval) -> bool:
    return _refusal(config, person, action, approval) is None


def _refusal(config: Config, person: Person, action: Action, approval: Approval) -> Refusal | None:
    try:
        # A signature is tied to a chat account.
        check_person(config, person if person.accounts else None, action, approval)
    except Refusal as refusal:
        return refusal
    return None


def what_was_done(say: Phrasebook, done: str) -> str | None:
    """`done` is from the address that `decide` leads to."""
    if done == "signed":
        return say("console.signed")
    return say(f"toast.{done}") if done in get_args(Action) else None


@router.get("")
async def waiting(
    request: Request, context: AppContext, visitor: SignedIn, done: str = ""
) -> Response:
    person, say = visitor.person, phrasebook(request)
    async with context.db.connection() as conn:
        config = context.config()
        waiting = await listings.waiting_for(conn, await roles_held(conn, config, person))
        waiting += [each.approval for each in await actions.waiting_on_people(conn)]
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
        done=what_was_done(say, done),
    )


@router.post("/refunds/{refund_id}")
async def decide(
    request: Request, context: AppContext, visitor: SignedIn, form: Form, refund_id: Text
) -> Response:
    return await press_from_a_form(request, context, visitor, form, RefundSubject, refund_id)


async def press_from_a_form(
    request: Request,
    context: Context,
    visitor: Visitor,
    form: dict[str, str],
    kind: type[Subject],
    subject_id: str,
) -> Response:
    try:
        pressed = _Pressed.model_validate(form)
    except ValidationError:
        raise BadRequest(403, "stale_form", "The form is not one of ours.") from None
    by = visitor.acting("console")
    press = Press(pressed.action, pressed.step, by, visitor.person, pressed.reason, pressed.amount)
    try:
        await presses.press_elsewhere(context, subject_id, press, kind=kind)
    except Refusal as refusal:
        return _refused(request, refusal, pressed.ticket, refusal.status)
    async with context.db.connection() as conn:
        needs_another = (await approvals.get(conn, subject_id)).state == "pending"
    done = "signed" if pressed.action == "approve" and needs_another else pressed.action
    home = "/console" if kind is RefundSubject else f"/console/actions/{subject_id}"
    page = f"/console/tickets/{pressed.ticket}" if pressed.ticket else home
    return see_other(f"{page}?done={done}")


@router.get("/refused")
async def refused_again(
    request: Request,
    context: AppContext,
    visitor: SignedIn,
    why: str,
    role: str = "",
    ticket: RowId | None = None,
) -> Response:
    """The same refusal, for a visitor who switches language on it."""
    roles = {role for person in context.config().people for role in person.roles}
    if why not in phrasebook(request).section("refused"):
        raise BadRequest(404, "not_found", "There is no such refusal.")
    return _refused(request, Refusal(why, role if role in roles else ""), ticket, 200)


def _refused(request: Request, refusal: Refusal, ticket_id: int | None, status: int) -> Response:
    given = {"why": refusal.why, "role": refusal.role, "ticket": ticket_id}
    query = urlencode({name: each for name, each in given.items() if each})
    return render(
        request,
        "error.html",
        status,
        code="refused",
        why=refusal.worded(phrasebook(request)),
        back=f"/console/tickets/{ticket_id}" if ticket_id else "/console",
        address=f"/console/refused?{query}",
    )
