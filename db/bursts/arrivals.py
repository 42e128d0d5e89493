"""What comes up for the support group unasked: each goes alone, or is folded into a bundle."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from db.core.connection import Connection, one, value
from db.queue import jobs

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


async def fold_if_over(conn: Connection, arrival: Arrival, most: int, within: timedelta) -> bool:
    """Whether it was folded. Folded ones count too, so a burst lasts until tickets slow down."""
    sql = f"""
        WITH latest AS (SELECT messages FROM arrivals WHERE at > now() - %(within)s
                        ORDER BY at DESC LIMIT %(most)s + 1),
        folded AS (UPDATE arrivals SET state = 'folded'
                   WHERE id = %(id)s AND (SELECT sum(messages) FROM latest) > %(most)s
                   RETURNING id),
        job AS ({jobs.bundle_soon_if("EXISTS (TABLE folded)")})
        SELECT EXISTS (TABLE folded)
    """
    return bool(await value(conn, sql, {"id": arrival.id, "most": most, "within": within}))
