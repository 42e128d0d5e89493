"""Customers, as the billing system has them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

from db.core.connection import Connection, many, one, value

_PHONE = re.compile(r"\+?[\d ()-]{7,20}")


@dataclass(frozen=True, slots=True)
class Customer:
    id: str
    name: str
    email: str
    company: str
    is_vip: bool
    is_erased: bool = False
    phone: str = ""
    is_anonymous: bool = False  # whoever quotes the number of their one order

    @property
    def address(self) -> str:
        return self.email or address_of(customer_id=self.id) or ""

    def is_called(self, typed: str) -> bool:
        """By id, e-mail address or phone, in any way of writing it."""
        is_their_phone = bool(self.phone) and address_typed(typed) == address_of(phone=self.phone)
        return is_their_phone or typed.lower() in (self.id.lower(), self.email.lower())


def phone_number(written: str) -> str:
    """Its digits, without China's country code."""
    return re.sub(r"^(?:00)?86(?=1\d{10}$)", "", re.sub(r"\D", "", normalize("NFKC", written)))


def address_of(
    email: str | None = None, phone: str | None = None, customer_id: str | None = None
) -> str | None:
    """How a ticket names its sender: by an e-mail address, or as `tel:DIGITS` or `id:ID`."""
    if customer_id:
        return f"id:{customer_id}"
    if digits := phone_number(phone or ""):
        return f"tel:{digits}"
    return email if email and not email.lower().startswith(("id:", "tel:")) else None


def address_typed(typed: str) -> str | None:
    """None if it is neither a phone number nor an e-mail address."""
    if _PHONE.fullmatch(typed):
        return address_of(phone=typed)
    return typed if re.fullmatch(r"\S+@\S+\.\S+", typed) else None


async def customer(conn: Connection, customer_id: str) -> Customer:
    return await one(conn, Customer, "SELECT * FROM customers WHERE id = %s", [customer_id])


async def customers_at(conn: Connection, address: str) -> list[Customer]:
    scheme, _, rest = address.partition(":")
    where = {"id": "id = %s", "tel": "phone = %s AND phone <> ''"}.get(scheme)
    sql = (
        f"SELECT * FROM customers WHERE {where or 'lower(email) = lower(%s)'} AND NOT is_anonymous"
    )
    return await many(conn, Customer, sql, [rest if where else address])


async def anonymous_among(conn: Connection, names: Sequence[str]) -> list[Customer]:
    """Those with one of these as their own id or their order's, while nobody else has the order."""
    sql = """
        SELECT * FROM customers WHERE is_anonymous AND id = ANY(ARRAY(
            SELECT customer_id FROM charge_names WHERE name = ANY(%(names)s)
            UNION SELECT customer_id FROM charge_ids WHERE customer_id = ANY(%(names)s)))"""
    return await many(conn, Customer, sql, {"names": list(names)})


async def any_are_anonymous(conn: Connection) -> bool:
    """Whether we hold a charge that names no customer."""
    sql = """SELECT EXISTS (SELECT FROM customers WHERE is_anonymous
                            AND EXISTS (SELECT FROM charge_ids WHERE customer_id = customers.id))"""
    return bool(await value(conn, sql))


async def customers_named(conn: Connection, names: Sequence[str]) -> list[Customer]:
    """Whoever has one of these lower-case words as address, phone, id or a charge's id."""
    return await many(
        conn,
        Customer,
        """
        SELECT * FROM customers WHERE id = ANY(ARRAY(
            SELECT id FROM customers WHERE lower(email) = ANY(%(names)s)
            UNION SELECT id FROM customers WHERE phone = ANY(%(phones)s) AND phone <> ''
            UNION SELECT id FROM customers WHERE lower(id) = ANY(%(names)s) AND NOT is_anonymous
            UNION SELECT customer_id FROM charge_names WHERE name = ANY(%(names)s)
        )) ORDER BY id
        """,
        {
            "names": list(filter(None, names)),
            "phones": [phone_number(each) for each in names if _PHONE.fullmatch(each)],
        },
    )


async def called(conn: Connection, names: Sequence[str]) -> list[Customer]:
    """One customer for each of these names that any has."""
    first_of_each = "SELECT min(id) FROM customers WHERE name = ANY(%s) GROUP BY name"
    sql = f"SELECT * FROM customers WHERE id IN ({first_of_each})"
    return await many(conn, Customer, sql, [list(names)]) if names else []


async def references_of(conn: Connection, customer_ids: Sequence[str]) -> list[str]:
    """The ids of their charges, and their parcels' tracking numbers."""
    found: list[str] = await value(
        conn,
        """SELECT ARRAY(SELECT id FROM charge_ids WHERE customer_id = ANY(%(ids)s)
                        UNION SELECT tracking_no FROM orders
                        WHERE customer_id = ANY(%(ids)s) AND tracking_no IS NOT NULL)""",
        {"ids": list(customer_ids)},
    )
    return found


async def lock_customer(conn: Connection, customer_id: str) -> None:
    """Make proposals for one customer take turns, since a verdict depends on other charges."""
    await conn.execute("SELECT FROM customers WHERE id = %s FOR NO KEY UPDATE", [customer_id])


async def address_for(conn: Connection, typed: str) -> str | None:
    """For a dry run, whose sender is typed in any of the three ways."""
    if "@" in typed or not typed:
        return typed or None
    found = await customers_named(conn, [typed.lower()])
    return address_of(customer_id=found[0].id) if len(found) == 1 else address_of(typed)
