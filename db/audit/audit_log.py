"""The audit log. A row is written in the transaction of the thing that it records."""

from psycopg.types.json import Jsonb

from db.core.connection import Connection
from db.refunds.records import Refund

SYSTEM = "supportpilot"


async def record(
    conn: Connection,
    action: str,
    *,
    actor: str = SYSTEM,
    refund: Refund | None = None,
    ticket_id: int | None = None,
    personal: str | None = None,
    **detail: object,
) -> None:
    await conn.execute(
        "INSERT INTO audit_log (action, actor, ticket_id, refund_id, detail, personal)"
        " VALUES (%s, %s, %s, %s, %s, %s)",
        [
            action,
            actor,
            refund.ticket_id if refund else ticket_id,
            refund.id if refund else None,
            Jsonb({name: item for name, item in detail.items() if item is not None}),
            personal,
        ],
    )
