"""Which chat message is the card of each refund or prompt."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from db.core.connection import Connection, many, maybe
from db.refunds.records import Refund
from db.tickets.tickets import Platform


@dataclass(frozen=True, slots=True)
class PostedCard:
    subject_id: str
    platform: Platform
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
    await conn.execute(
        """
        INSERT INTO posted_cards VALUES (%(subject_id)s, %(platform)s, %(message_id)s, %(digest)s,
                                         %(key_id)s, %(is_plain)s, %(posted_at)s)
        ON CONFLICT (subject_id) DO UPDATE SET
            (platform, message_id, digest, key_id, is_plain, posted_at) = (%(platform)s,
             %(message_id)s, %(digest)s, %(key_id)s, %(is_plain)s, %(posted_at)s)
        """,
        asdict(card),
    )


async def due_for_renewal(conn: Connection, age: timedelta, key_ids: list[str]) -> list[Refund]:
    """Open refunds whose card is this old or has a retired key, and has no update queued."""
    return await many(
        conn,
        Refund,
        """
        SELECT refunds.* FROM refunds JOIN posted_cards ON subject_id = refunds.id
        WHERE is_open AND (posted_at < now() - %s OR key_id <> ALL(%s)) AND NOT EXISTS (
            SELECT FROM outbox WHERE state <> 'sent' AND payload ->> 'refund_id' = refunds.id
        )
        """,
        [age, key_ids],
    )
