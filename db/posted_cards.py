"""Which message in the finance group is each refund's card."""

from datetime import timedelta

from db.connection import Connection, many, maybe
from db.records import Platform, PostedCard, Refund


async def of_refund(conn: Connection, refund_id: str) -> PostedCard | None:
    return await maybe(
        conn, PostedCard, "SELECT * FROM refund_cards WHERE refund_id = %s", [refund_id]
    )


async def record(
    conn: Connection, refund_id: str, platform: Platform, message_id: str, digest: str, key_id: str
) -> None:
    await conn.execute(
        """
        INSERT INTO refund_cards AS card (refund_id, platform, message_id, digest, key_id)
        VALUES (%s, %s, %s, %s, %s)
        ON CONFLICT (refund_id) DO UPDATE SET
            (platform, message_id, digest, key_id) =
                (excluded.platform, excluded.message_id, excluded.digest, excluded.key_id),
            posted_at = CASE WHEN card.message_id = excluded.message_id
                        THEN card.posted_at ELSE now() END
        """,
        [refund_id, platform, message_id, digest, key_id],
    )


async def due_for_renewal(conn: Connection, age: timedelta, key_ids: list[str]) -> list[Refund]:
    """Open refunds whose card is this old or has a retired key, and has no update queued."""
    return await many(
        conn,
        Refund,
        """
        SELECT refunds.* FROM refunds JOIN refund_cards ON refund_id = refunds.id
        WHERE is_open AND (posted_at < now() - %s OR key_id <> ALL(%s)) AND NOT EXISTS (
            SELECT FROM outbox WHERE state <> 'sent' AND payload ->> 'refund_id' = refunds.id
        )
        """,
        [age, key_ids],
    )
