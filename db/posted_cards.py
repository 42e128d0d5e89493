"""Which message in the finance group is each refund's card."""

from datetime import timedelta

from db.connection import Connection, many, maybe
from db.records import Platform, PostedCard, Refund


async def of_refund(conn: Connection, refund_id: str) -> PostedCard | None:
    return await maybe(
        conn, PostedCard, "SELECT * FROM refund_cards WHERE refund_id = %s", [refund_id]
    )


async def record(
    conn: Connection, refund_id: str, platform: Platform, message_id: str, digest: str
) -> None:
    await conn.execute(
        """
        INSERT INTO refund_cards AS card (refund_id, platform, message_id, digest)
        VALUES (%s, %s, %s, %s)
        ON CONFLICT (refund_id) DO UPDATE SET
            platform = excluded.platform,
            message_id = excluded.message_id,
            digest = excluded.digest,
            posted_at = CASE WHEN card.message_id = excluded.message_id
                        THEN card.posted_at ELSE now() END
        """,
        [refund_id, platform, message_id, digest],
    )


async def due_for_renewal(conn: Connection, age: timedelta) -> list[Refund]:
    """Open refunds whose card is this old, and for which no new one has been queued since."""
    return await many(
        conn,
        Refund,
        """
        SELECT refunds.* FROM refunds JOIN refund_cards ON refund_id = refunds.id
        WHERE is_open AND posted_at < now() - %s AND NOT EXISTS (
            SELECT FROM outbox WHERE state <> 'sent' AND payload ->> 'refund_id' = refunds.id
        )
        """,
        [age],
    )
