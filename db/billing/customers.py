"""Customers, as the billing system has them."""

from collections.abc import Sequence
from dataclasses import dataclass

from db.core.connection import Connection, many, one


@dataclass(frozen=True, slots=True)
class Customer:
    id: str
    name: str
    email: str
    company: str
    is_vip: bool
    is_erased: bool = False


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
