"""The fixed reports that staff can ask for, each for a period cut into days, weeks or months."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from db.core.connection import Connection, many
from db.core.money import Money
from db.tickets.tickets import STAFF_ORIGINS

Step = Literal["day", "week", "month"]


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    zone: str

    @property
    def step(self) -> Step:
        days = (self.last - self.first).days
        return "day" if days < 14 else "week" if days < 93 else "month"


@dataclass(frozen=True, slots=True)
class RefundRow:
    start: date | None  # none for the whole period
    paid: int
    amount: Money
    rejected: int


@dataclass(frozen=True, slots=True)
class TicketRow:
    start: date | None
    tickets: int
    resolved: int  # by the bot alone
    handed_over: int


async def refunds_in(conn: Connection, period: Period) -> list[RefundRow]:
    """Each currency has its own rows, and its own total."""
    return await many(
        conn,
        RefundRow,
        f"""
        SELECT start, count(*) FILTER (WHERE state = 'paid') AS paid,
               json_build_object('currency', currency, 'value',
                   coalesce(sum(amount) FILTER (WHERE state = 'paid'), 0)::text) AS amount,
               count(*) FILTER (WHERE state = 'rejected') AS rejected
        FROM refunds, {_during("changed_at")} AND state IN ('paid', 'rejected')
        GROUP BY currency, ROLLUP (start) ORDER BY currency, start
        """,
        _given(period),
    )


async def tickets_in(conn: Connection, period: Period) -> list[TicketRow]:
    """Those that customers opened, as Trends counts them."""
    return await many(
        conn,
        TicketRow,
        f"""
        SELECT start, count(*) AS tickets,
               count(*) FILTER (WHERE resolution = 'resolved') AS resolved,
               count(*) FILTER (WHERE EXISTS (
                   SELECT FROM messages JOIN turns ON message_id = id WHERE ticket_id = tickets.id
                   AND outcome = 'escalated' AND staff_name IS NULL)) AS handed_over
        FROM tickets, {_during("created_at")} AND origin <> ALL(%(staff)s)
          AND EXISTS (SELECT FROM messages WHERE ticket_id = tickets.id)
        GROUP BY ROLLUP (start) HAVING count(*) > 0 ORDER BY start
        """,
        _given(period) | {"staff": STAFF_ORIGINS},
    )


def _during(column: str) -> str:
    """Keeps the period's rows, and gives each the `start` of its day, week or month."""
    return f"""
        LATERAL (SELECT greatest(date_trunc(%(step)s, {column} AT TIME ZONE %(zone)s)::date,
                                 %(first)s) AS start) its
        WHERE {column} >= %(first)s::timestamp AT TIME ZONE %(zone)s
          AND {column} < (%(last)s + 1)::timestamp AT TIME ZONE %(zone)s"""


def _given(period: Period) -> dict[str, object]:
    return {"first": period.first, "last": period.last, "zone": period.zone, "step": period.step}
