"""Deciding a pending refund. Each verb expects the refund's row to be locked."""

from db.approvals import approvals
from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit.actors import Actor
from db.core.connection import Connection, many
from db.refunds import payouts
from db.refunds.payouts import Controls
from db.refunds.records import Case, Refund
from db.refunds.transitions import move, show_card


async def approve(
    conn: Connection, case: Case, by: Actor, controls: Controls, on_behalf_of: Actor | None = None
) -> Refund:
    """Sign the waiting step. The last signature releases the refund for payment."""
    await _sign(conn, case, by, on_behalf_of, approved=True)
    if case.approval.step < len(case.approval.roles):
        await show_card(conn, case.refund, delay=AFTER_A_CLICK)
        return case.refund
    return await _release(conn, case.refund, by, controls)


async def approve_automatically(conn: Connection, refund: Refund, controls: Controls) -> Refund:
    await approvals.waive_signatures(conn, refund.id)
    return await _release(conn, refund, None, controls)


async def reject(
    conn: Connection, case: Case, by: Actor, reason: str, on_behalf_of: Actor | None = None
) -> Refund:
    await _sign(conn, case, by, on_behalf_of, approved=False)
    return await move(conn, case.refund, "rejected", by=by, note=reason)


async def expire_overdue(conn: Connection) -> list[Refund]:
    sql = """SELECT * FROM refunds WHERE id = ANY(%s) AND state = 'pending'
             FOR NO KEY UPDATE SKIP LOCKED"""
    overdue = await many(conn, Refund, sql, [await approvals.overdue(conn)])
    return [await move(conn, refund, "expired") for refund in overdue]


async def redraw_pending(conn: Connection) -> None:
    """Their cards name who can sign, which changes when somebody leaves or is back."""
    sql = "SELECT * FROM refunds WHERE is_open AND state = 'pending' ORDER BY id"
    for refund in await many(conn, Refund, f"{sql} FOR NO KEY UPDATE SKIP LOCKED"):
        await show_card(conn, refund)


async def _sign(
    conn: Connection, case: Case, by: Actor, on_behalf_of: Actor | None, *, approved: bool
) -> None:
    await approvals.sign(
        conn,
        case.approval,
        by,
        on_behalf_of,
        approved=approved,
        event="refund.signed",
        ticket_id=case.ticket.id,
        refund_id=case.refund.id,
    )


async def _release(
    conn: Connection, refund: Refund, by: Actor | None, controls: Controls
) -> Refund:
    return await payouts.release(conn, await move(conn, refund, "approved", by=by), controls)
