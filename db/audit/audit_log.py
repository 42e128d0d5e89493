"""The audit log. A row is written in the transaction of the thing that it records."""

from typing import Any

from psycopg.types.json import Jsonb

from db.core.connection import Connection
from db.core.writes import Write, write

SYSTEM = "supportpilot"


async def record(conn: Connection, action: str, **given: Any) -> None:
    """Takes what `entry` does."""
    await write(conn, entry(action, **given))


def entry(
    action: str,
    *,
    actor: str = SYSTEM,
    ticket_id: int | None = None,
    refund_id: str | None = None,
    personal: str | None = None,
    **detail: object,
) -> Write:
    return Write(
        """audited AS (
            INSERT INTO audit_log (action, actor, ticket_id, refund_id, detail, personal)
            VALUES (%(action)s, %(actor)s, %(ticket)s, %(refund)s, %(detail)s, %(personal)s))""",
        {
            "action": action,
            "actor": actor,
            "ticket": ticket_id,
            "refund": refund_id,
            "detail": Jsonb({name: item for name, item in detail.items() if item is not None}),
            "personal": personal,
        },
    )
