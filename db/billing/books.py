"""A customer's charges of every kind."""

from collections.abc import Iterable, Sequence

from db.billing.charges import Charge
from db.billing.invoices import Invoice
from db.billing.orders import Order
from db.billing.packages import Package
from db.core.connection import ANY_TEXT, Connection, many

MOST_RECENT = 200
_KINDS: dict[str, type[Charge]] = {"invoice": Invoice, "order": Order, "package": Package}

# An invoice comes with the earliest of its period, without which it would not show as a duplicate.
_WANTED = f"""
    WITH chosen AS (
        (SELECT id, kind FROM charge_ids WHERE customer_id = %(customer)s
         ORDER BY day DESC, id DESC LIMIT {MOST_RECENT})
        UNION SELECT id, kind FROM charge_names
              WHERE name = ANY(%(named)s) AND customer_id = %(customer)s
        UNION SELECT charge_id, kind FROM refunds WHERE customer_id = %(customer)s
    )
    TABLE chosen UNION (
        SELECT id, 'invoice' FROM invoices WHERE customer_id = %(customer)s
        AND (subscription_id, period_start) IN (
            SELECT subscription_id, period_start FROM invoices JOIN chosen USING (id))
        ORDER BY paid_at, id LIMIT {MOST_RECENT})
"""


async def of_customer(
    conn: Connection, customer_id: str, named: Iterable[str] = ()
) -> list[Charge]:
    """Oldest first: the recent ones, those that are named, and any with a refund."""
    given = {"customer": customer_id, "named": [each.lower() for each in named]}
    wanted = await (await conn.execute(_WANTED, given)).fetchall()
    found: list[Charge] = []
    for kind, record in _KINDS.items():
        if ids := [row["id"] for row in wanted if row["kind"] == kind]:
            sql = (
                f"SELECT * FROM {kind}_charges WHERE id = {ANY_TEXT} AND customer_id = (SELECT %s)"
            )
            found += await many(conn, record, sql, [ids, customer_id])
    return sorted(found, key=in_order_of_payment)


async def all_of(conn: Connection, customer_id: str) -> list[Charge]:
    """For a command, which can take its time."""
    found: list[Charge] = []
    for kind, record in _KINDS.items():
        sql = f"SELECT * FROM {kind}_charges WHERE customer_id = %s"
        found += await many(conn, record, sql, [customer_id])
    return found


def in_order_of_payment(charge: Charge) -> tuple[object, ...]:
    """Of two that were paid at one moment, the lower id is the earlier."""
    paid_at = charge.paid_at if isinstance(charge, Invoice) else None
    return (charge.day, paid_at is not None, paid_at, charge.id)


async def owners_of(conn: Connection, charge_ids: Sequence[str] | None) -> list[tuple[str, str]]:
    """Each charge's id and its customer's: of those that exist, in the order given, or of all."""
    if charge_ids is None:
        cursor = await conn.execute(
            "SELECT id, customer_id FROM charge_ids ORDER BY customer_id, id"
        )
    else:
        cursor = await conn.execute(
            "SELECT id, customer_id FROM unnest(%s::text[]) WITH ORDINALITY given (typed, place)"
            " JOIN charge_names ON name = lower(typed) ORDER BY place",
            [list(charge_ids)],
        )
    return [(row["id"], row["customer_id"]) for row in await cursor.fetchall()]
