"""A payment of which nothing else is known is kept as an order, until its real charge arrives."""

from db.core.connection import Connection

LINE_ID = "payment"  # of such an order's only line


async def remove(conn: Connection, names: str) -> None:
    """`names` is our own query for the ids and references of the charges that are arriving.

    One for which a refund was ever proposed stays, since the terms of a refund never change.
    The schema then lets only one of the two be refunded.
    """
    found = f"""
        SELECT id, customer_id FROM orders JOIN order_lines ON order_id = id
        WHERE line_id = '{LINE_ID}' AND id IN (
            SELECT id FROM orders WHERE id IN ({names})
            UNION SELECT id FROM orders WHERE payment_ref IN ({names}))
        AND NOT EXISTS (SELECT FROM refunds WHERE charge_id = orders.id)"""
    # A proposal holds this lock, so none can be made for an order as it goes. A click takes none.
    locked = await conn.execute(
        f"SELECT FROM customers WHERE id IN (SELECT customer_id FROM ({found}) found)"
        " ORDER BY id FOR NO KEY UPDATE"
    )
    if locked.rowcount:
        await conn.execute(f"""
            WITH gone AS (
                DELETE FROM orders WHERE id IN (SELECT id FROM ({found}) found) RETURNING id)
            DELETE FROM reported_names WHERE charge_id IN (TABLE gone)""")
