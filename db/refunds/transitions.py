"""The one way in which a refund changes state. The schema refuses the moves that are not legal."""

from datetime import datetime, timedelta

from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit import audit_log
from db.audit.actors import Actor
from db.core import telemetry
from db.core.connection import Connection, one
from db.core.writes import Write, along_with, write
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
    changes = {
        "state": state,
        "reason": reason,
        "note": note,
        "changed_by": by and by.name,
        **payout,
    }
    sql = f"""
        UPDATE refunds SET {", ".join(f"{column} = %({column})s" for column in changes)},
            may_be_paid = %(ends_unpaid)s
                AND EXISTS (SELECT FROM payout_switch WHERE restored_at > created_at),
            changed_at = now(), revision = revision + 1
        WHERE id = %(id)s RETURNING *
    """
    writes = [
        audit_log.entry(
            f"refund.{state}",
            actor=by.name if by else audit_log.SYSTEM,
            ticket_id=refund.ticket_id,
            refund_id=refund.id,
            account=by and by.account,
            via=by and by.via,
            was=refund.state,
            personal=note or reason,
            payout_key=payout.get("payout_key", refund.payout_key),
        ),
        showing_card(refund, delay=AFTER_A_CLICK if by else None),
    ]
    if state not in _PASSING:
        writes.append(jobs.resuming_ticket(refund.ticket_id, refund.id))
    given = {**changes, "id": refund.id, "ends_unpaid": state in _ENDS_UNPAID}
    moved = await one(conn, Refund, *along_with(sql, given, *writes))
    if moved.may_be_paid:
        await jobs.check_payout(conn, moved.id)
    return moved


async def show_card(conn: Connection, refund: Refund, delay: timedelta | None = None) -> None:
    await write(conn, showing_card(refund, delay))


def showing_card(refund: Refund, delay: timedelta | None = None) -> Write:
    return deliveries.redrawing(RefundCard(refund_id=refund.id), refund.ticket_id, delay)
