from collections.abc import Sequence
from typing import Annotated, Generic, Literal, TypeVar

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from cards.wording import Phrasebook
from db.actions.records import ActionState
from db.refunds.records import RefundState
from db.reporting import action_rows, listings, timeline
from db.reporting.action_rows import ActionRow
from db.reporting.listings import AuditRow, RefundRow, TicketRow
from db.reporting.timeline import Exchange
from handlers.api.plumbing import Approver, BoundedRoute, Staff
from handlers.approvals import presses
from handlers.approvals.action_cards import ActionSubject
from handlers.approvals.refund_cards import RefundSubject
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press, Subject
from handlers.context import AppContext, Context
from handlers.http.bodies import RowId, Text
from handlers.http.errors import BadRequest

router = APIRouter(route_class=BoundedRoute)

Row = TypeVar("Row", TicketRow, RefundRow, ActionRow, AuditRow)
Limit = Annotated[int, Query(ge=1, le=200)]


class Page(BaseModel, Generic[Row]):
    items: Sequence[Row]
    next: int | str | None


class WholeTicket(BaseModel):
    ticket: TicketRow
    messages: list[Exchange]
    refunds: list[RefundRow]


class NewDecision(BaseModel, extra="forbid"):
    action: Literal["approve", "reject", "paid", "cancel", "retry", "arrived", "unmoved"]
    step: int = Field(ge=1, le=99, description="The refund's `step` as you read it.")
    reason: Text = Field("", max_length=1000, description="Needed to reject.")


class NewActionDecision(BaseModel, extra="forbid"):
    action: Literal["approve", "reject", "claim", "done", "undone"]
    step: int = Field(ge=1, le=99, description="The action's `step` as you read it.")
    reason: Text = Field("", max_length=1000, description="Needed to reject.")


@router.get("/tickets", tags=["tickets"])
async def list_tickets(
    context: AppContext,
    caller: Staff,
    search: Annotated[Text | None, Query(max_length=200)] = None,
    before: RowId | None = None,
    limit: Limit = 50,
) -> Page[TicketRow]:
    """`search` takes an id of any kind, an address, a name, or words from a message."""
    async with context.db.connection() as conn:
        rows = await listings.tickets(conn, limit + 1, before=before, search=search)
    return _page(rows, limit)


@router.get("/tickets/{ticket_id}", tags=["tickets"])
async def read_ticket(context: AppContext, caller: Staff, ticket_id: RowId) -> WholeTicket:
    """With its messages, what the agent made of each, and its refunds."""
    async with context.db.connection() as conn:
        return WholeTicket(
            ticket=_only(await listings.tickets(conn, 1, only=ticket_id), "ticket"),
            messages=await timeline.exchanges(conn, ticket_id),
            refunds=await listings.refunds(conn, timeline.MOST_ENTRIES, ticket_id=ticket_id),
        )


@router.get("/refunds", tags=["refunds"])
async def list_refunds(
    context: AppContext,
    caller: Staff,
    state: RefundState | None = None,
    before: Text | None = None,
    limit: Limit = 50,
) -> Page[RefundRow]:
    async with context.db.connection() as conn:
        rows = await listings.refunds(conn, limit + 1, before=before, state=state)
    return _page(rows, limit)


@router.get("/refunds/{refund_id}", tags=["refunds"])
async def read_refund(context: AppContext, caller: Staff, refund_id: Text) -> RefundRow:
    async with context.db.connection() as conn:
        return _only(await listings.refunds(conn, 1, only=refund_id), "refund")


@router.post("/refunds/{refund_id}/decision", tags=["refunds"])
async def decide_refund(
    context: AppContext, caller: Staff, refund_id: Text, body: NewDecision
) -> RefundRow:
    """Press one of its card's buttons. The same checks apply, and the card is updated."""
    press = Press(body.action, body.step, caller.acting("api"), caller.person, body.reason)
    await _press(context, RefundSubject, refund_id, press)
    return await read_refund(context, caller, refund_id)


@router.get("/actions", tags=["actions"])
async def list_actions(
    context: AppContext,
    caller: Staff,
    state: ActionState | None = None,
    before: Text | None = None,
    limit: Limit = 50,
) -> Page[ActionRow]:
    async with context.db.connection() as conn:
        return _page(await action_rows.newest(conn, limit + 1, before=before, state=state), limit)


@router.get("/actions/{action_id}", tags=["actions"])
async def read_action(context: AppContext, caller: Staff, action_id: Text) -> ActionRow:
    async with context.db.connection() as conn:
        return _only(await action_rows.newest(conn, 1, only=action_id), "action")


@router.post("/actions/{action_id}/decision", tags=["actions"])
async def decide_action(
    context: AppContext, caller: Staff, action_id: Text, body: NewActionDecision
) -> ActionRow:
    """Press one of its card's buttons. The same checks apply, and the card is updated."""
    press = Press(body.action, body.step, caller.acting("api"), caller.person, body.reason)
    await _press(context, ActionSubject, action_id, press)
    return await read_action(context, caller, action_id)


@router.get("/audit", tags=["audit"])
async def list_audit_rows(
    context: AppContext,
    caller: Approver,
    ticket_id: RowId | None = None,
    refund_id: Text | None = None,
    before: RowId | None = None,
    limit: Limit = 50,
) -> Page[AuditRow]:
    """For people whose role is in an approval tier."""
    async with context.db.connection() as conn:
        rows = await listings.audit_rows(
            conn, limit + 1, before=before, ticket_id=ticket_id, refund_id=refund_id
        )
    return _page(rows, limit)


async def _press(context: Context, kind: type[Subject], subject_id: str, press: Press) -> None:
    try:
        await presses.press_elsewhere(context, subject_id, press, kind=kind)
    except Refusal as refusal:
        raise BadRequest(refusal.status, refusal.why, refusal.worded(Phrasebook("en"))) from None


def _page(rows: list[Row], limit: int) -> Page[Row]:
    return Page(items=rows[:limit], next=rows[limit - 1].id if len(rows) > limit else None)


def _only(rows: list[Row], noun: str) -> Row:
    if not rows:
        raise BadRequest(404, "not_found", f"There is no such {noun}.")
    return rows[0]
