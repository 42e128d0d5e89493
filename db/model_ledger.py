"""Tokens and cost, one row for each answer from a model."""

from dataclasses import asdict, dataclass
from datetime import datetime

from db.connection import Connection, insert, one
from db.records import ModelCall


@dataclass(frozen=True, slots=True)
class TokensSpent:
    on_ticket: int
    today: int


async def record(conn: Connection, ticket_id: int, call: ModelCall) -> None:
    await insert(conn, "model_calls", ticket_id=ticket_id, **asdict(call))


async def spent(conn: Connection, ticket_id: int, midnight: datetime) -> TokensSpent:
    total = "SELECT coalesce(sum(input_tokens + output_tokens), 0) FROM model_calls"
    return await one(
        conn,
        TokensSpent,
        f"SELECT ({total} WHERE ticket_id = %s) AS on_ticket, ({total} WHERE at >= %s) AS today",
        [ticket_id, midnight],
    )
