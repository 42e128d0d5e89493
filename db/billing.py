"""Reading customers, subscriptions and invoices."""

from collections.abc import Sequence

from db.connection import Connection, many, one
from db.records import Customer, Invoice, Subscription

INVOICES = """
    SELECT invoices.*, subscriptions.plan, ours.*
    FROM invoices
    JOIN subscriptions ON subscriptions.id = invoices.subscription_id,
    LATERAL (
        SELECT -- With what had gone back before each of ours, which an export may since have lost.
               greatest(sum(refunds.amount) FILTER (WHERE state = 'paid'), 0,
                        max(already_back + refunds.amount) FILTER (WHERE state = 'paid'))
                   AS refunded_by_us,
               coalesce(sum(refunds.amount) FILTER (WHERE is_open), 0) AS being_refunded,
               coalesce(bool_or(state IN ('rejected', 'cancelled')), false) AS was_rejected
        FROM refunds WHERE invoice_id = invoices.id
    ) ours
"""


async def customer(conn: Connection, customer_id: str) -> Customer:
    return await one(conn, Customer, "SELECT * FROM customers WHERE id = %s", [customer_id])


async def customers_at(conn: Connection, email: str) -> list[Customer]:
    return await many(
        conn, Customer, "SELECT * FROM customers WHERE lower(email) = lower(%s)", [email]
    )


async def customers_named(conn: Connection, names: Sequence[str]) -> list[Customer]:
    """Whoever has one of these lower-case words as address, customer id or invoice id."""
    return await many(
        conn,
        Customer,
        """
        SELECT * FROM customers WHERE id IN (
            SELECT id FROM customers WHERE lower(email) = ANY(%(names)s)
            UNION SELECT id FROM customers WHERE lower(id) = ANY(%(names)s)
            UNION SELECT customer_id FROM invoices WHERE lower(id) = ANY(%(names)s)
        ) ORDER BY id
        """,
        {"names": list(names)},
    )


async def lock_customer(conn: Connection, customer_id: str) -> None:
    """Make proposals for one customer take turns, since a verdict depends on other invoices."""
    await conn.execute("SELECT FROM customers WHERE id = %s FOR NO KEY UPDATE", [customer_id])


async def subscriptions_of(conn: Connection, customer_id: str) -> list[Subscription]:
    return await many(
        conn,
        Subscription,
        "SELECT * FROM subscriptions WHERE customer_id = %s ORDER BY id",
        [customer_id],
    )


async def invoice_and_twin(
    conn: Connection, invoice_id: str, twin_id: str | None
) -> dict[str, Invoice]:
    sql = INVOICES + "WHERE invoices.id IN (%s, %s)"
    return {each.id: each for each in await many(conn, Invoice, sql, [invoice_id, twin_id])}


async def invoices_of(conn: Connection, customer_id: str) -> list[Invoice]:
    """Oldest first."""
    return await many(
        conn,
        Invoice,
        INVOICES + "WHERE invoices.customer_id = %s"
        " ORDER BY coalesce(paid_at, issued_at), invoices.id",
        [customer_id],
    )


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
