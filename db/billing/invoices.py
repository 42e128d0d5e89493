"""Subscriptions, and their invoices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from db.billing.charges import Charge
from db.core.connection import Connection, many


@dataclass(frozen=True, slots=True)
class Subscription:
    id: str
    customer_id: str
    plan: str
    billing_cycle: str
    status: str
    seats: int
    started_at: date
    current_period_end: date
    auto_renew: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Invoice(Charge):
    """The charge for one period of a subscription."""

    plan: str
    issued_at: date
    paid_at: datetime | None
    period_start: date
    period_end: date
    is_first_purchase: bool
    failure_reason: str | None = None


async def subscriptions_of(conn: Connection, customer_id: str) -> list[Subscription]:
    return await many(
        conn,
        Subscription,
        "SELECT * FROM subscriptions WHERE customer_id = %s ORDER BY id",
        [customer_id],
    )


async def invoices_of(conn: Connection, customer_id: str) -> list[Invoice]:
    """Oldest first."""
    sql = """SELECT * FROM invoice_charges WHERE customer_id = %s
             ORDER BY coalesce(paid_at, issued_at), id"""
    return await many(conn, Invoice, sql, [customer_id])


async def owners_of(conn: Connection, invoice_ids: Sequence[str] | None) -> list[tuple[str, str]]:
    """Each invoice's id and its customer's: of those that exist, in the order given, or of all."""
    if invoice_ids is None:
        cursor = await conn.execute("SELECT id, customer_id FROM invoices ORDER BY customer_id, id")
    else:
        cursor = await conn.execute(
            "SELECT id, customer_id FROM unnest(%s::text[]) WITH ORDINALITY given (typed, place)"
            " JOIN invoices ON lower(id) = lower(typed) ORDER BY place",
            [list(invoice_ids)],
        )
    return [(row["id"], row["customer_id"]) for row in await cursor.fetchall()]
