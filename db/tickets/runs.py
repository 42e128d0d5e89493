"""Runs that a person started, and can follow from any replica."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from db.billing.charges import ChargeKind
from db.core.connection import Connection, as_jsonb, many, maybe, one, value
from db.core.languages import Translation
from db.tickets.turns import Category, Outcome, Step


@dataclass(frozen=True, slots=True)
class RunRequest:
    text: str
    customer: str | None
    ticket_id: int | None
    dry_run: bool


@dataclass(frozen=True, slots=True)
class RunResult:
    category: Category
    outcome: Outcome
    reply: str
    citations: tuple[str, ...] = ()
    handover: str | None = None
    translations: tuple[Translation, ...] = ()  # of a dry run's `handover`
    invoice_id: str | None = None
    charge_id: str | None = None
    kind: ChargeKind | None = None
    amount: str | None = None
    refund_id: str | None = None
    model_calls: int = 0
    cost: Decimal = Decimal(0)


@dataclass(frozen=True, slots=True)
class StoredRun:
    id: str
    person: str
    request: RunRequest
    ticket_id: int | None
    result: RunResult | None
    created_at: datetime


async def claim(
    conn: Connection, person: str, key: str, request: RunRequest
) -> tuple[StoredRun, bool]:
    """This person's run under this key, and whether it is new. A racer waits until we commit."""
    is_new = await value(
        conn,
        "INSERT INTO runs (id, person, idempotency_key, request) VALUES (%s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING RETURNING true",
        [f"run_{secrets.token_hex(12)}", person, key, as_jsonb(request)],
    )
    sql = "SELECT * FROM runs WHERE (person, idempotency_key) = (%s, %s)"
    return await one(conn, StoredRun, sql, [person, key]), bool(is_new)


async def set_ticket(conn: Connection, run_id: str, ticket_id: int) -> None:
    await conn.execute("UPDATE runs SET ticket_id = %s WHERE id = %s", [ticket_id, run_id])


async def get(conn: Connection, run_id: str) -> StoredRun | None:
    return await maybe(conn, StoredRun, "SELECT * FROM runs WHERE id = %s", [run_id])


async def add_step(conn: Connection, run_id: str, step: Step) -> None:
    await conn.execute(
        "INSERT INTO run_steps SELECT id, (SELECT count(*) + 1 FROM run_steps WHERE run_id = id),"
        " %s, %s, %s FROM runs WHERE id = %s",
        [step.kind, step.detail, step.ms, run_id],
    )


async def steps(conn: Connection, run_id: str, after: int = 0) -> list[Step]:
    sql = "SELECT kind, detail, ms FROM run_steps WHERE run_id = %s AND number > %s ORDER BY number"
    return await many(conn, Step, sql, [run_id, after])


async def finish(conn: Connection, run_id: str, result: RunResult) -> None:
    await conn.execute("UPDATE runs SET result = %s WHERE id = %s", [as_jsonb(result), run_id])


async def result_of_turn(conn: Connection, message_id: int) -> RunResult:
    return await one(
        conn,
        RunResult,
        "SELECT * FROM (SELECT turns.*, charge_id AS invoice_id, charge_id, kind, amount::text,"
        " '[]'::jsonb AS translations"
        " FROM turns LEFT JOIN refunds ON refunds.id = refund_id) turn WHERE message_id = %s",
        [message_id],
    )
