"""A turn's messages, kept out of the outbox while a model writes a better reply."""

from dataclasses import dataclass

from db.core.connection import Connection, as_jsonb, many
from db.outbox.payloads import Payload


@dataclass(frozen=True, slots=True)
class HeldBack:
    """A turn's messages, and the cause under which they will enter the outbox."""

    cause: str
    messages: list[Payload]


async def hold_back(conn: Connection, message_id: int, held: HeldBack) -> None:
    sql = "UPDATE turns SET held_back = %s WHERE message_id = %s"
    await conn.execute(sql, [as_jsonb(held), message_id])


async def take_held_back(conn: Connection, message_id: int) -> HeldBack | None:
    """Only one caller gets it. Call it in a transaction."""
    found = await many(
        conn,
        HeldBack,
        "SELECT held_back ->> 'cause' AS cause, held_back -> 'messages' AS messages FROM turns"
        " WHERE message_id = %s AND held_back IS NOT NULL FOR NO KEY UPDATE",
        [message_id],
    )
    if not found:
        return None
    await conn.execute("UPDATE turns SET held_back = NULL WHERE message_id = %s", [message_id])
    return found[0]
