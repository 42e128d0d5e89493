"""Subscriptions, and their invoices."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from db.billing.charges import Charge
from db.core.connection import Connection, many

UNKNOWN_PLAN = "unknown"  # of a subscription that is known only from an export of its invoices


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
        "SELECT * FROM subscriptions WHERE customer_id = %s AND plan <> %s ORDER BY id",
        [customer_id, UNKNOWN_PLAN],
    )


@dataclass(frozen=True, slots=True)
class Totals:
    currency: str
    count: int
    paid: Decimal | None
    given_back: Decimal | None


async def matching(
    conn: Connection, customer_id: str, status: str | None, days: tuple[date, date], limit: int
) -> tuple[list[Invoice], list[Totals]]:
    """The newest that match, and the totals of all that do."""
    source = """FROM invoice_charges
                WHERE customer_id = %s AND status = coalesce(%s, status)
                AND day BETWEEN %s AND %s"""
    given = [customer_id, status, *days]
    newest = f"SELECT * {source} ORDER BY coalesce(paid_at, issued_at) DESC, id DESC LIMIT %s"
    was_paid = "FILTER (WHERE status IN ('paid', 'partially_refunded', 'refunded'))"
    totals = f"""
        SELECT currency, count(*), sum(amount) {was_paid} AS paid,
               sum(CASE status WHEN 'refunded' THEN amount
                   ELSE greatest(refunded_amount, refunded_by_us) END) {was_paid} AS given_back
        {source} GROUP BY 1 ORDER BY 1"""
    return await many(conn, Invoice, newest, [*given, limit]), await many(
        conn, Totals, totals, given
    )
