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
    resolved: int
    person: int
    asked_again: int
    no_answer: int
    minutes_to_approval: float | None  # the median
    refunded: Decimal
    model_cost: Decimal


async def by_day(conn: Connection, since: datetime, zone: str, currency: str) -> list[Figures]:
    """Each day on which anything happened, and the whole period."""
    return await many(
        conn,
        Figures,
        """
        WITH facts (at, resolution, minutes, refunded, cost) AS (
            SELECT created_at, resolution, NULL::float, 0, 0 FROM tickets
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
        SELECT day, count(resolution) AS tickets,
               count(*) FILTER (WHERE resolution = 'resolved') AS resolved,
               count(*) FILTER (WHERE resolution = 'person') AS person,
               count(*) FILTER (WHERE resolution = 'asked_again') AS asked_again,
               count(*) FILTER (WHERE resolution = 'no_answer') AS no_answer,
               percentile_cont(0.5) WITHIN GROUP (ORDER BY minutes) AS minutes_to_approval,
               coalesce(sum(refunded), 0) AS refunded, coalesce(sum(cost), 0) AS model_cost
        FROM facts, LATERAL (SELECT (at AT TIME ZONE %(zone)s)::date AS day) local
        GROUP BY ROLLUP (day)
        """,
        {"since": since, "zone": zone, "currency": currency, "staff": STAFF_ORIGINS},
    )
