"""Messages that staff write to the bot. Most belong to no ticket, and their words are not kept."""

from collections.abc import Sequence

from db.core.connection import Connection, maybe, value
from db.tickets.tickets import Ticket


async def add(conn: Connection, key: str, thread_key: str, account: str) -> bool:
    """False if it has been delivered before."""
    cursor = await conn.execute(
        "INSERT INTO mentions (key, thread_key, account) VALUES (%s, %s, %s)"
        " ON CONFLICT DO NOTHING",
        [key, thread_key, account],
    )
    return bool(cursor.rowcount)


async def claim(conn: Connection, key: str) -> bool:
    """For the transaction that answers it. False if an earlier attempt has."""
    sql = "UPDATE mentions SET is_answered = true WHERE key = %s AND NOT is_answered"
    return bool((await conn.execute(sql, [key])).rowcount)


async def set_customer(conn: Connection, key: str, customer_id: str) -> None:
    await conn.execute("UPDATE mentions SET customer_id = %s WHERE key = %s", [customer_id, key])


async def customer_in(conn: Connection, thread_keys: Sequence[str]) -> str | None:
    """The one who was last looked up there."""
    found: str | None = await value(
        conn,
        "SELECT customer_id FROM mentions WHERE thread_key = ANY(%s) AND customer_id IS NOT NULL"
        " ORDER BY id DESC LIMIT 1",
        [list(thread_keys)],
    )
    return found


async def ticket_that_asked(conn: Connection, key: str) -> Ticket | None:
    """If we answered this person's previous message with a question, just now."""
    return await maybe(
        conn,
        Ticket,
        """
        SELECT tickets.*
        FROM mentions this,
        LATERAL (SELECT * FROM mentions WHERE account = this.account AND id < this.id
                 ORDER BY id DESC LIMIT 1) previous
        JOIN messages ON delivery_key = previous.key
        JOIN tickets ON tickets.id = ticket_id
        JOIN turns ON message_id = messages.id
        WHERE this.key = %s AND outcome = 'asked'
          AND messages.received_at > now() - interval '30 minutes'
        """,
        [key],
    )
