"""The one way in which an action changes state. The schema refuses the moves that are not legal."""

from datetime import timedelta

from db.actions.records import Action, ActionState, Reason
from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, one
from db.core.text import storable
from db.core.writes import write
from db.outbox import deliveries
from db.outbox.payloads import ActionCard
from db.queue import jobs


async def move(
    conn: Connection,
    action: Action,
    state: ActionState,
    *,
    by: Actor | None = None,
    reason: Reason | None = None,
    note: str | None = None,
) -> Action:
    """Move a locked action, with its audit row, its card's update and its next job."""
    moved = await one(
        conn,
        Action,
        "UPDATE actions SET state = %s, reason = %s, note = %s, changed_by = %s,"
        " changed_at = now() WHERE id = %s RETURNING *",
        [state, reason, storable(note), by and by.name, action.id],
    )
    await audit_log.record(
        conn,
        f"action.{state}",
        actor=by.name if by else audit_log.SYSTEM,
        ticket_id=action.ticket_id,
        action_id=action.id,
        account=by and by.account,
        via=by and by.via,
        was=action.state,
        reason=reason,
        personal=moved.note,
    )
    await show_card(conn, moved, delay=AFTER_A_CLICK if by else None)
    if state == "approved":
        await jobs.run_action(conn, action.id)
    elif state != "running":
        await jobs.report_action(conn, action.ticket_id, action.id)
    return moved


async def show_card(conn: Connection, action: Action, delay: timedelta | None = None) -> None:
    card = ActionCard(action_id=action.id)
    await write(conn, deliveries.redrawing(card, action.ticket_id, delay))
