"""Finds records by what people call them: a part of an id, a name, a company.

Every word that is passed in is in lower case.
"""

from collections.abc import Sequence

from db.billing.customers import Customer
from db.core.connection import Connection, many
from db.refunds.records import Refund
from db.tickets.tickets import Ticket

_MOST = 20
_RECENT = 5000  # a short id is only used for something that is fresh in mind


async def tickets_numbered(conn: Connection, number: str) -> list[Ticket]:
    """Those whose label is these digits after a prefix, such as T or zendesk-."""
    recent = f"SELECT * FROM tickets ORDER BY id DESC LIMIT {_RECENT}"
    sql = rf"SELECT * FROM ({recent}) recent WHERE regexp_replace(label, '^\D+', '') = %s"
    return await many(conn, Ticket, sql, [number])


async def refunds_like(conn: Connection, part: str) -> list[Refund]:
    """By its id, or by either end of it."""
    recent = f"SELECT id FROM refunds ORDER BY created_at DESC LIMIT {_RECENT}"
    return await many(
        conn,
        Refund,
        f"SELECT * FROM refunds WHERE id = %(part)s OR id = ANY(ARRAY(SELECT id FROM ({recent}) r"
        f" WHERE %(part)s IN (left(id, %(size)s), right(id, %(size)s)))) LIMIT {_MOST}",
        {"part": part.upper(), "size": len(part)},
    )


async def charges_ending(conn: Connection, ending: str) -> list[tuple[str, str]]:
    """Each one's id and its customer's. The highest id, which is mostly the latest, first."""
    cursor = await conn.execute(
        "SELECT DISTINCT id, customer_id FROM charge_names WHERE right(name, %s) = %s"
        f" ORDER BY id DESC LIMIT {_MOST}",
        [len(ending), ending],
    )
    return [(row["id"], row["customer_id"]) for row in await cursor.fetchall()]


async def customers_called(conn: Connection, phrases: Sequence[str]) -> list[Customer]:
    """By the whole of their name or their company's."""
    return await _customers(
        conn, "lower(name) = ANY(%(phrases)s) OR lower(company) = ANY(%(phrases)s)", phrases=phrases
    )


async def customers_partly_called(
    conn: Connection, words: Sequence[str], beginnings: Sequence[str], phone_ends: Sequence[str]
) -> list[Customer]:
    """By one word of a name, a mailbox, how a name or company begins, or how a phone ends."""
    return await _customers(
        conn,
        """string_to_array(lower(name), ' ') && %(words)s::text[]
           OR split_part(lower(email), '@', 1) = ANY(%(words)s)
           OR split_part(lower(company), ' ', 1) = ANY(%(words)s)
           OR left(name, 1) = ANY(%(beginnings)s) OR left(company, 2) = ANY(%(beginnings)s)
           OR right(phone, 4) = ANY(%(phone_ends)s)""",
        words=words,
        beginnings=beginnings,
        phone_ends=phone_ends,
    )


async def _customers(conn: Connection, where: str, **given: Sequence[str]) -> list[Customer]:
    sql = f"""SELECT * FROM customers WHERE ({where}) AND NOT is_erased AND NOT is_anonymous
              ORDER BY id LIMIT {_MOST}"""
    return await many(conn, Customer, sql, {name: list(each) for name, each in given.items()})
