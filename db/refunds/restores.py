"""A restored backup knows nothing of the refunds that were paid after it was made."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, maybe, one, value
from db.core.writes import write
from db.queue import jobs
from db.refunds.records import Reason, Refund
from db.refunds.transitions import move, show_card


@dataclass(frozen=True, slots=True)
class Gap:
    """From the last thing that the backup recorded, to its restore."""

    began_at: datetime
    ended_at: datetime


async def gap(conn: Connection, within: timedelta) -> Gap | None:
    sql = """SELECT restored_at AS ended_at,
                    coalesce((SELECT max(at) FROM audit_log WHERE at < restored_at),
                             (SELECT min(applied_at) FROM schema_migrations)) AS began_at
             FROM payout_switch WHERE restored_at > now() - %s"""
    return await maybe(conn, Gap, sql, [within])


async def came_from_a_backup(conn: Connection, refund: Refund) -> bool:
    sql = "SELECT restored_at > %s FROM payout_switch"
    return bool(await value(conn, sql, [refund.created_at]))


async def open_in_the_backup(conn: Connection, within: timedelta) -> list[str]:
    """The ids of those that are still in doubt, or changed this recently."""
    sql = """SELECT ARRAY(SELECT id FROM refunds, payout_switch WHERE created_at < restored_at
             AND (is_open OR may_be_paid OR changed_at > greatest(restored_at, now() - %s))
             ORDER BY created_at)"""
    return list(await value(conn, sql, [within]))


async def is_in_the_books(conn: Connection, key: str, payment_refs: list[str]) -> bool:
    """We have the refund whose key this is, or billing data that shows one of its payment."""
    sql = """SELECT EXISTS (SELECT FROM refunds WHERE starts_with(%s, id))
                 OR EXISTS (SELECT FROM charges WHERE payment_ref = ANY(%s)
                            AND (refunded_amount > refunded_by_us OR status = 'refunded'))"""
    return bool(await value(conn, sql, [key, payment_refs]))


async def confirm_paid(
    conn: Connection, refund: Refund, by: Actor | None = None, **payout: str
) -> Refund:
    reason = Reason.PAID_BEFORE_RESTORE
    return await move(conn, refund, "paid", by=by, reason=reason, note=None, **payout)


async def confirm_unpaid(conn: Connection, refund: Refund, by: Actor | None = None) -> Refund:
    """Its ending stands, and can now be reported."""
    sql = "UPDATE refunds SET may_be_paid = false WHERE id = %s RETURNING *"
    refund = await one(conn, Refund, sql, [refund.id])
    await audit_log.record(
        conn,
        "refund.confirmed_unpaid",
        actor=by.name if by else audit_log.SYSTEM,
        ticket_id=refund.ticket_id,
        refund_id=refund.id,
    )
    await show_card(conn, refund, delay=AFTER_A_CLICK)
    await write(conn, jobs.resuming_ticket(refund.ticket_id, refund.id))
    return refund
