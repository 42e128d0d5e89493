"""The one way in which a refund changes state. The schema refuses the moves that are not legal."""

from datetime import datetime, timedelta

from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit import audit_log
from db.audit.actors import Actor
from db.core import telemetry
from db.core.connection import Connection, one
from db.outbox import deliveries
from db.outbox.payloads import RefundCard
from db.queue import jobs
from db.refunds.records import Reason, Refund, RefundState

# Steps on the way to an outcome, which the card shows and the ticket sleeps through.
_PASSING: tuple[RefundState, ...] = ("approved", "paying", "unknown")
_ENDS_UNPAID: tuple[RefundState, ...] = ("rejected", "expired", "withdrawn", "cancelled")


async def move(
    conn: Connection,
    refund: Refund,
    state: RefundState,
    *,
    by: Actor | None = None,
    reason: Reason | None = None,
    note: str | None = None,
    **payout: str | datetime,
) -> Refund:
    """Move a locked refund, with its audit row, its card's update and its ticket's nudge."""
    telemetry.link_to(refund.trace)
    along = "".join(f", {column} = %s" for column in payout)
    moved = await one(
        conn,
        Refund,
        "UPDATE refunds SET state = %s, reason = %s, note = %s, changed_by = %s,"
        " may_be_paid = %s AND EXISTS (SELECT FROM payout_switch WHERE restored_at > created_at),"
        f" changed_at = now(), revision = revision + 1{along} WHERE id = %s RETURNING *",
        [state, reason, note, by and by.name, state in _ENDS_UNPAID, *payout.values(), refund.id],
    )
    await audit_log.record(
        conn,
        f"refund.{state}",
        actor=by.name if by else audit_log.SYSTEM,
        ticket_id=refund.ticket_id,
        refund_id=refund.id,
        account=by and by.account,
        via=by and by.via,
        was=refund.state,
        personal=note or reason,
        payout_key=moved.payout_key,
    )
    await show_card(conn, moved, delay=AFTER_A_CLICK if by else None)
    if moved.may_be_paid:
        await jobs.check_payout(conn, moved.id)
    if state not in _PASSING:
        await jobs.resume_ticket(conn, moved.ticket_id, moved.id)
    return moved


async def show_card(conn: Connection, refund: Refund, delay: timedelta | None = None) -> None:
    await deliveries.redraw(conn, RefundCard(refund_id=refund.id), refund.ticket_id, delay)
