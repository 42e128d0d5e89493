"""Payments and refunds as a gateway or a shop reports them, in a file or over its API."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from db.billing.orders import Progress
from db.core.money import Money


@dataclass(frozen=True, slots=True, kw_only=True)
class Payer:
    id: str | None = None
    email: str | None = None
    phone: str | None = None  # as `customers.phone_number` gives it
    name: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Period:
    """The part of a subscription that an invoice pays for."""

    subscription_id: str
    start: datetime
    end: datetime
    is_first: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class SoldLine:
    id: str
    item: str
    options: str = ""
    quantity: int
    unit_price: Decimal
    is_refunded: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Shipment:
    progress: Progress = "unknown"
    fee: Decimal = Decimal(0)
    shipped_at: datetime | None = None
    delivered_at: datetime | None = None
    carrier: str | None = None
    tracking_no: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ReportedPayment:
    """Every time in it has a zone. With a `period` it becomes an invoice, and else an order."""

    id: str
    amount: Money  # what the customer paid
    paid_at: datetime
    gateway: str
    payment_ref: str | None = None
    other_ids: tuple[str, ...] = ()  # that the books may have as its id or its payment_ref
    number: str | None = None  # what the customer quotes, if not the id
    title: str = ""
    refunded: Money | None = None  # in all, so far. None is "not said", and not zero
    has_refund_of_unknown_size: bool = False
    payer: Payer | None = None
    period: Period | None = None
    lines: tuple[SoldLine, ...] = ()
    shipment: Shipment | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ReportedRefund:
    id: str  # tells it from the payment's other refunds
    charge_id: str  # the merchant's name for the payment
    payment_ref: str
    amount: Money  # what the customer got
    request_id: str | None = None  # of whoever asked for it: a payout key, if that was us


Reported = ReportedPayment | ReportedRefund
