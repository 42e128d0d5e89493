"""What the reminders and the daily digest are made from."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

from db.core.connection import Connection, many, one, value
from db.refunds.records import Refund


@dataclass(frozen=True, slots=True)
class Day:
    tickets: int
    handovers: int
    paid: int
    paid_amount: Decimal
    waiting: int
    waiting_amount: Decimal
    drafts: int
    model_cost: Decimal


async def day(conn: Connection, start: datetime) -> Day:
    return await one(
        conn,
        Day,
        """
        SELECT * FROM
        (SELECT count(DISTINCT ticket_id) AS tickets,
                count(DISTINCT ticket_id) FILTER (WHERE outcome = 'escalated') AS handovers
         FROM turns JOIN messages ON id = message_id
         WHERE created_at >= %(start)s AND created_at < %(end)s) handled,
        (SELECT count(*) AS paid, coalesce(sum(amount), 0) AS paid_amount FROM refunds
         WHERE state = 'paid' AND changed_at >= %(start)s AND changed_at < %(end)s) paid,
        (SELECT count(*) AS waiting, coalesce(sum(amount), 0) AS waiting_amount FROM refunds
         WHERE is_open) waiting,
        (SELECT count(*) AS drafts FROM prompts
         WHERE state = 'open' AND content ->> 'kind' = 'reply') drafts,
        (SELECT coalesce(sum(cost), 0) AS model_cost FROM model_calls
         WHERE at >= %(start)s AND at < %(end)s) model
        """,
        {"start": start, "end": start + timedelta(days=1)},
    )


async def claim_reminders(conn: Connection, after: timedelta) -> list[Refund]:
    """Refunds whose step has waited this long. Each is returned once, and then once a day."""
    return await many(
        conn,
        Refund,
        """
        WITH claimed AS (
            INSERT INTO reminders (refund_id, step)
            SELECT id, signed.count + 1
            FROM refunds JOIN posted_cards ON subject_id = id,
            LATERAL (SELECT count(*), max(signed_at) FROM signatures WHERE refund_id = id) signed
            WHERE state = 'pending' AND greatest(created_at, signed.max) < now() - %s
              AND NOT EXISTS (SELECT FROM reminders WHERE refund_id = id AND step > signed.count
                              AND sent_at > now() - interval '1 day')
            ORDER BY created_at LIMIT 20
            ON CONFLICT (refund_id) DO UPDATE SET step = excluded.step, sent_at = now()
            WHERE reminders.step < excluded.step OR reminders.sent_at <= now() - interval '1 day'
            RETURNING refund_id
        )
        SELECT refunds.* FROM refunds JOIN claimed ON refund_id = id ORDER BY created_at
        """,
        [after],
    )


async def approved_refunds(conn: Connection, within: timedelta) -> list[Refund]:
    """Those that were approved, and are still open or changed this recently."""
    return await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE payout_method IS NOT NULL"
        " AND (is_open OR changed_at > now() - %s) ORDER BY created_at",
        [within],
    )


async def unsent_from_before_a_restore(conn: Connection, within: timedelta) -> list[Refund]:
    """Those that the restored backup had as open, and that we have not sent since."""
    return await many(
        conn,
        Refund,
        "SELECT refunds.* FROM refunds, payout_switch WHERE payout_key IS NULL"
        " AND created_at < restored_at"
        " AND (is_open OR changed_at > greatest(restored_at, now() - %s))",
        [within],
    )


async def is_reconciled(conn: Connection, day: date) -> bool:
    return bool(await value(conn, "SELECT true FROM reconciliations WHERE day = %s", [day]))


async def mark_reconciled(conn: Connection, day: date, differences: int) -> None:
    await conn.execute(
        "INSERT INTO reconciliations VALUES (%s, %s) ON CONFLICT DO NOTHING", [day, differences]
    )
