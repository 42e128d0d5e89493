"""The audit log. A row is written in the transaction of the thing that it records."""

from psycopg.types.json import Jsonb

from db.core.connection import Connection

SYSTEM = "supportpilot"


async def record(
    conn: Connection,
    action: str,
    *,
    actor: str = SYSTEM,
    ticket_id: int | None = None,
    refund_id: str | None = None,
    personal: str | None = None,
    **detail: object,
) -> None:
    await conn.execute(
        "INSERT INTO audit_log (action, actor, ticket_id, refund_id, detail, personal)"
        " VALUES (%s, %s, %s, %s, %s, %s)",
        [
            action,
            actor,
            ticket_id,
            refund_id,
            Jsonb({name: item for name, item in detail.items() if item is not None}),
            personal,
        ],
    )
