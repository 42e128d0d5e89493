"""Tokens and cost, one row for each answer from a model."""

from dataclasses import astuple, dataclass
from datetime import datetime
from decimal import Decimal

from db.core.connection import Connection, one


@dataclass(frozen=True, slots=True)
class ModelCall:
    purpose: str
    model: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: Decimal


@dataclass(frozen=True, slots=True)
class TokensSpent:
    on_ticket: int
    today: int


async def record(conn: Connection, ticket_id: int | None, call: ModelCall) -> None:
    await conn.execute(
        """
        WITH call AS (
            INSERT INTO model_calls
                (ticket_id, purpose, model, input_tokens, cached_tokens, output_tokens, cost)
            VALUES (%s, %s, %s, %s, %s, %s, %s) RETURNING *
        )
        INSERT INTO model_tokens
        SELECT date_bin('15 minutes', at, 'epoch'), input_tokens + output_tokens FROM call
        ON CONFLICT (quarter) DO UPDATE SET tokens = model_tokens.tokens + excluded.tokens
        """,
        [ticket_id, *astuple(call)],
    )


async def spent(conn: Connection, ticket_id: int, midnight: datetime) -> TokensSpent:
    return await one(
        conn,
        TokensSpent,
        "SELECT (SELECT coalesce(sum(input_tokens + output_tokens), 0) FROM model_calls"
        " WHERE ticket_id = %s) AS on_ticket,"
        " (SELECT coalesce(sum(tokens), 0)::bigint FROM model_tokens WHERE quarter >= %s) AS today",
        [ticket_id, midnight],
    )
