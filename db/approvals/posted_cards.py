"""Which chat message is the card of each approval or interaction."""

from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

from db.core.connection import Connection, columns, maybe

# An update that overtakes our answer to a click is refused, or shown and then reverted.
AFTER_A_CLICK = timedelta(seconds=1.5)


@dataclass(frozen=True, slots=True)
class PostedCard:
    subject_id: str
    platform: str
    message_id: str
    digest: str
    key_id: str
    is_plain: bool
    posted_at: datetime


async def of(conn: Connection, subject_id: str) -> PostedCard | None:
    return await maybe(
        conn, PostedCard, "SELECT * FROM posted_cards WHERE subject_id = %s", [subject_id]
    )


async def record(conn: Connection, card: PostedCard) -> None:
    names = columns(PostedCard)
    await conn.execute(
        f"""INSERT INTO posted_cards ({names}) VALUES (%s, %s, %s, %s, %s, %s, %s)
            ON CONFLICT (subject_id)
            DO UPDATE SET ({names}) = ({columns(PostedCard, "excluded.")})""",
        astuple(card),
    )


async def forget_content(conn: Connection, subject_id: str) -> bool:
    """A click's answer replaces the card, so the next update must go even if it is the same.

    False if the card has been forgotten altogether.
    """
    sql = "UPDATE posted_cards SET digest = '' WHERE subject_id = %s"
    return bool((await conn.execute(sql, [subject_id])).rowcount)


async def forget(conn: Connection, subject_id: str) -> None:
    """That message no longer acts, and the card is next posted anew."""
    await conn.execute("DELETE FROM posted_cards WHERE subject_id = %s", [subject_id])
