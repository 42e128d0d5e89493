"""What comes up for the support group unasked: each goes alone, or is folded into a bundle."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from db.core.connection import Connection, one, value

# That of the ticket's latest question, or else its first. "Any news?" says nothing of the trouble.
_ITS_MESSAGE = """
    SELECT coalesce(max(id) FILTER (WHERE asked <> ''), min(id))
    FROM messages LEFT JOIN turns ON message_id = id
    WHERE ticket_id = %(ticket)s AND staff_name IS NULL
"""


@dataclass(frozen=True, slots=True)
class Arrival:
    id: int
    state: Literal["alone", "folded", "asked_for"]


async def record(
    conn: Connection,
    ticket_id: int,
    *,
    interaction_id: str | None = None,
    outbox_id: int | None = None,
) -> Arrival:
    """A repeated attempt is the same arrival, at a later time."""
    return await one(
        conn,
        Arrival,
        f"""
        INSERT INTO arrivals (ticket_id, message_id, interaction_id, outbox_id)
        VALUES (%(ticket)s, ({_ITS_MESSAGE}), %(interaction)s, %(outbox)s)
        ON CONFLICT ({"interaction_id" if interaction_id else "outbox_id"})
        DO UPDATE SET at = CASE arrivals.state WHEN 'alone' THEN now() ELSE arrivals.at END
        RETURNING *
        """,
        {"ticket": ticket_id, "interaction": interaction_id, "outbox": outbox_id},
    )


async def count_as(conn: Connection, arrival: Arrival, messages: int) -> None:
    await conn.execute("UPDATE arrivals SET messages = %s WHERE id = %s", [messages, arrival.id])


async def are_more_than(conn: Connection, most: int, within: timedelta) -> bool:
    """Folded ones count too, so a burst lasts until the tickets slow down."""
    sql = """SELECT coalesce(sum(messages), 0) > %(most)s FROM (
                 SELECT messages FROM arrivals WHERE at > now() - %(within)s
                 ORDER BY at DESC LIMIT %(most)s + 1) latest"""
    return bool(await value(conn, sql, {"most": most, "within": within}))


async def fold(conn: Connection, arrival: Arrival) -> None:
    await conn.execute("UPDATE arrivals SET state = 'folded' WHERE id = %s", [arrival.id])
