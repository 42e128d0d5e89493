"""What the daily digest, the reconciliation and the export are made from."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

from psycopg.rows import DictRow

from db.core.connection import Connection, many, one, value
from db.core.money import Money
from db.refunds.records import Refund


@dataclass(frozen=True, slots=True)
class Day:
    tickets: int
    handovers: int
    paid: int
    paid_amounts: list[Money]
    waiting: int
    waiting_amounts: list[Money]
    drafts: int
    model_cost: Decimal


async def day(conn: Connection, start: datetime) -> Day:
    return await one(
        conn,
        Day,
        f"""
        SELECT * FROM
        (SELECT count(DISTINCT ticket_id) AS tickets,
                count(DISTINCT ticket_id) FILTER (WHERE outcome = 'escalated') AS handovers
         FROM turns JOIN messages ON id = message_id
         WHERE created_at >= %(start)s AND created_at < %(end)s) handled,
        {_counted("paid", "state = 'paid' AND changed_at >= %(start)s AND changed_at < %(end)s")},
        {_counted("waiting", "is_open")},
        (SELECT count(*) AS drafts FROM interactions
         WHERE state = 'open' AND content ->> 'kind' = 'reply') drafts,
        (SELECT coalesce(sum(cost), 0) AS model_cost FROM model_calls
         WHERE at >= %(start)s AND at < %(end)s) model
        """,
        {"start": start, "end": start + timedelta(days=1)},
    )


def _counted(name: str, where: str) -> str:
    """How many refunds, and their sum in each currency."""
    return f"""(SELECT coalesce(sum(count), 0) AS {name},
                       coalesce(json_agg(sums), '[]') AS {name}_amounts
                FROM (SELECT count(*), sum(amount) AS value, currency FROM refunds WHERE {where}
                      GROUP BY currency ORDER BY currency) sums) {name}"""


async def approved_refunds(conn: Connection, within: timedelta) -> list[Refund]:
    """Those that were approved, and are still open or changed this recently."""
    return await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE payout_method IS NOT NULL"
        " AND (is_open OR changed_at > now() - %s) ORDER BY created_at",
        [within],
    )


async def is_reconciled(conn: Connection, day: date) -> bool:
    return bool(await value(conn, "SELECT true FROM reconciliations WHERE day = %s", [day]))


async def mark_reconciled(conn: Connection, day: date, differences: int) -> None:
    await conn.execute(
        "INSERT INTO reconciliations VALUES (%s, %s) ON CONFLICT DO NOTHING", [day, differences]
    )


async def ledger(
    conn: Connection, state: str | None, start: datetime | None = None, end: datetime | None = None
) -> list[DictRow]:
    """One flat row for each refund, oldest first, under the names that scripts rely on.

    A refund is in the period in which it was paid or, if it was not, asked for.
    """
    cursor = await conn.execute(
        """
        SELECT refunds.id, tickets.external_id AS ticket_id, refunds.customer_id,
               customers.name AS customer, charge_id AS invoice_id, charge_id, kind,
               refunds.amount::text, refunds.currency,
               refunds.state, rule, policy_version, requester_names AS requested_by,
               coalesce(signed.names, '{}') AS approved_by,
               coalesce(signed.times, '{}') AS approved_at, automatic, payout_method, payout_key,
               refunds.payment_ref, tax_invoice, coalesce(note, reason) AS note,
               refunds.created_at, changed_at,
               CASE WHEN refunds.state = 'paid' THEN changed_at END AS paid_at,
               coalesce(signed.stand_ins, '{}') AS stand_ins
        FROM refunds JOIN tickets ON tickets.id = ticket_id
        JOIN customers ON customers.id = refunds.customer_id
        LEFT JOIN invoices ON invoices.id = charge_id
        JOIN approvals ON approvals.id = refunds.id,
        LATERAL (SELECT array_agg(name ORDER BY step) AS names,
                        array_agg(signed_at ORDER BY step) AS times,
                        array_agg(name || ' for ' || on_behalf_of ORDER BY step)
                            FILTER (WHERE on_behalf_of IS NOT NULL) AS stand_ins
                 FROM signatures WHERE approval_id = refunds.id AND approved) signed
        WHERE refunds.state = coalesce(%s, refunds.state) AND tstzrange(%s, %s) @>
              CASE WHEN refunds.state = 'paid' THEN changed_at ELSE refunds.created_at END
        ORDER BY refunds.created_at
        """,
        [state, start, end],
    )
    return await cursor.fetchall()
