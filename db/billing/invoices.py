"""Reading customers, subscriptions and invoices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from db.core.connection import Connection, many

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


InvoiceStatus = Literal["open", "paid", "failed", "void", "partially_refunded", "refunded"]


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


@dataclass(frozen=True, slots=True)
class Invoice:
    """An invoice with its subscription's plan and what we have done about refunding it."""

    id: str
    customer_id: str
    subscription_id: str
    amount: Decimal
    currency: str
    status: InvoiceStatus
    issued_at: date
    paid_at: datetime | None
    period_start: date
    period_end: date
    is_first_purchase: bool
    payment_ref: str | None
    plan: str
    refunded_amount: Decimal = Decimal(0)  # according to the billing system
    failure_reason: str | None = None
    gateway: str | None = None
    tax_invoice: str | None = None
    refunded_by_us: Decimal = Decimal(0)
    being_refunded: Decimal = Decimal(0)
    was_rejected: bool = False

    @property
    def day(self) -> date:
        """The day by which a customer knows it."""
        return self.paid_at.date() if self.paid_at else self.issued_at

    @property
    def was_paid(self) -> bool:
        return self.status in ("paid", "partially_refunded", "refunded")

    @property
    def given_back(self) -> Decimal:
        if self.status == "refunded":
            return self.amount
        return max(self.refunded_amount, self.refunded_by_us)

    @property
    def has_refund(self) -> bool:
        return self.given_back > 0 or self.status == "partially_refunded"

    @property
    def still_stands(self) -> bool:
        """Paid, and neither refunded in full nor about to be."""
        return self.was_paid and self.given_back + self.being_refunded < self.amount

    def was_refunded_beyond(self, known: Decimal) -> bool:
        return self.given_back > known if known else self.has_refund

    def is_twin_of(self, other: "Invoice") -> bool:
        return (
            self.id != other.id
            and self.was_paid
            and other.was_paid
            and (self.subscription_id, self.period_start, self.amount, self.currency)
            == (other.subscription_id, other.period_start, other.amount, other.currency)
        )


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
