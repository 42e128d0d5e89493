"""The list of tickets, each one's timeline, and a reply to its customer."""

import secrets
from datetime import datetime
from operator import itemgetter

from fastapi import APIRouter, Request, Response

from db.actions import actions
from db.approvals import interactions
from db.outbox import deliveries
from db.refunds import refunds
from db.reporting import listings, timeline
from db.tickets import tickets
from handlers.approvals.refund_cards import RefundSubject
from handlers.console.events import described
from handlers.console.refunds import panels_for, what_was_done
from handlers.console.rendering import PageRoute, phrasebook, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext
from handlers.http.bodies import RowId, Text
from handlers.http.errors import BadRequest

router = APIRouter(prefix="/tickets", route_class=PageRoute)

_PAGE = 30


@router.get("")
async def search(
    request: Request,
    context: AppContext,
    visitor: SignedIn,
    q: Text = "",
    before: RowId | None = None,
    bundle: Text = "",
) -> Response:
    q = q.strip()[:200]
    async with context.db.connection() as conn:
        rows = await listings.tickets(
            conn, _PAGE + 1, before=before, search=q, bundle=bundle or None
        )
    return render(
        request,
        "tickets.html",
        tickets=rows[:_PAGE],
        q=q,
        bundle=bundle,
        has_more=len(rows) > _PAGE,
    )


@router.get("/{ticket_id}")
async def one_ticket(
    request: Request, context: AppContext, visitor: SignedIn, ticket_id: RowId, done: str = ""
) -> Response:
    say = phrasebook(request)
    async with context.db.connection() as conn:
        found = await listings.tickets(conn, 1, only=ticket_id)
        if not found:
            raise BadRequest(404, "not_found", "There is no such ticket.")
        has_a_customer = not (await tickets.ticket(conn, ticket_id)).began_with_staff
        exchanges = await timeline.exchanges(conn, ticket_id)
        dispatches = await timeline.dispatches(conn, ticket_id)
        events = await listings.audit_rows(conn, timeline.MOST_ENTRIES, ticket_id=ticket_id)
        turns = [each.turn for each in exchanges if each.turn]
        passages = await timeline.passages(
            conn, [each for turn in turns for each in turn.citations]
        )
        ids = [each.id for each in await actions.of_ticket(conn, ticket_id)]
        ids += [each.id for each in await refunds.of_ticket(conn, ticket_id)]
        panels = await panels_for(conn, context, visitor.person, say, ids)

    if panels and isinstance(last := panels[-1].subject, RefundSubject):
        say = say.about(last.case.charge)
    # What one transaction wrote has one time, and stays in the order of these lines.
    entries: list[tuple[datetime, str, object]] = [
        *((each.received_at, "message", each) for each in exchanges),
        *((each.turn.created_at, "turn", each) for each in exchanges if each.turn),
        *((each.at, "event", line) for each in reversed(events) if (line := described(say, each))),
        *((each.queued_at, "dispatch", each) for each in dispatches),
    ]
    return render(
        request,
        "ticket.html",
        ticket=found[0],
        entries=sorted(entries, key=itemgetter(0)),
        passages=passages,
        panels=panels,
        turns=turns,
        done=what_was_done(say, done),
        reply_key=secrets.token_hex(16) if has_a_customer else None,
    )


@router.post("/{ticket_id}/reply")
async def reply(context: AppContext, visitor: SignedIn, form: Form, ticket_id: RowId) -> Response:
    """The form's key makes a double click one reply."""
    if not (text := "\n".join(form.get("text", "").strip().splitlines())):
        raise BadRequest(422, "empty_reply", "The reply is empty.")
    cause = f"reply:console:{ticket_id}:{form.get('key', '')[:64] or secrets.token_hex(16)}"
    async with context.db.transaction() as conn:
        ticket = await tickets.find(conn, ticket_id)
        if ticket is None or ticket.began_with_staff:
            raise BadRequest(404, "not_found", "There is no such ticket with a customer.")
        if await deliveries.is_first(conn, cause):
            by = visitor.acting("console")
            await interactions.send_own_reply(conn, ticket_id, text, by, cause)
    return see_other(f"/console/tickets/{ticket_id}#reply")
