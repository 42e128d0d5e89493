"""The figures behind the console's charts."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from db.core.connection import Connection, many
from db.tickets.tickets import STAFF_ORIGINS


@dataclass(frozen=True, slots=True)
class Figures:
    day: date | None  # none for the whole period
    tickets: int
    without_a_person: int
    minutes_to_approval: float | None  # the median
    refunded: Decimal
    model_cost: Decimal


@dataclass(frozen=True, slots=True)
class Gap:
    question: str
    times: int
    ticket_id: int  # the latest


async def by_day(conn: Connection, since: datetime, zone: str, currency: str) -> list[Figures]:
    """Each day on which anything happened, and the whole period."""
    return await many(
        conn,
        Figures,
        """
        WITH facts (at, alone, minutes, refunded, cost) AS (
            SELECT created_at, taken_by IS NULL AND coalesce(alone, false), NULL::float, 0, 0
            FROM tickets, LATERAL (
                SELECT bool_or(cause LIKE '%%:reply' AND state = 'sent') AND NOT bool_or(
                    cause LIKE '%%:handover' OR payload ->> 'sent_by' IS NOT NULL
                    OR EXISTS (SELECT FROM interactions WHERE key = outbox.key)) AS alone
                FROM outbox WHERE ticket_id = tickets.id) said
            WHERE created_at >= %(since)s AND origin <> ALL(%(staff)s)
              AND EXISTS (SELECT FROM messages WHERE ticket_id = tickets.id)
            UNION ALL
            SELECT signed_at, NULL, extract(epoch FROM signed_at - created_at) / 60, 0, 0
            FROM signatures JOIN approvals ON id = approval_id
            WHERE approved AND step = cardinality(roles) AND signed_at >= %(since)s
            UNION ALL
            SELECT changed_at, NULL, NULL, amount, 0 FROM refunds
            WHERE state = 'paid' AND changed_at >= %(since)s AND currency = %(currency)s
            UNION ALL
            SELECT at, NULL, NULL, 0, cost FROM model_calls WHERE at >= %(since)s
        )
        SELECT day, count(alone) AS tickets, count(*) FILTER (WHERE alone) AS without_a_person,
               percentile_cont(0.5) WITHIN GROUP (ORDER BY minutes) AS minutes_to_approval,
               coalesce(sum(refunded), 0) AS refunded, coalesce(sum(cost), 0) AS model_cost
        FROM facts, LATERAL (SELECT (at AT TIME ZONE %(zone)s)::date AS day) local
        GROUP BY ROLLUP (day)
        """,
        {"since": since, "zone": zone, "currency": currency, "staff": STAFF_ORIGINS},
    )


async def gaps(conn: Connection, since: datetime, limit: int) -> list[Gap]:
    """Questions that the help centre could not answer, the most asked first."""
    return await many(
        conn,
        Gap,
        """
        SELECT min(left(body, 300)) AS question, count(*) AS times, max(ticket_id) AS ticket_id
        FROM turns JOIN messages ON id = message_id
        WHERE unanswered AND created_at >= %s AND body <> ''
        GROUP BY lower(btrim(left(body, 300), ' ?？。.!！')) ORDER BY 2 DESC, 3 DESC LIMIT %s
        """,
        [since, limit],
    )
