"""What can be said about an export's layout. A plain string is the header of a column.

A file has to have the columns in `Layout.needs`. Any other that it lacks reads as empty.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from handlers.webhooks.billing.values import one_of


class Words:
    """A column of fixed words. `meanings` lists the words for each of our values."""

    def __init__(self, column: str, meanings: Mapping[str, str]) -> None:
        self.column = column
        self.read: Callable[[str], str] = one_of(meanings)


@dataclass(frozen=True, slots=True)
class Sum:
    column: str
    less: str = ""
    within: str = ""  # a pattern for the amounts, in a cell that holds other text too


@dataclass(frozen=True, slots=True, kw_only=True)
class RefundColumns:
    """For a bill in which each refund has a row of its own."""

    id: str
    request_id: str
    amount: Sum


@dataclass(frozen=True, slots=True, kw_only=True)
class PayerColumns:
    id: str = ""
    email: str = ""
    phone: str = ""
    name: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class PeriodColumns:
    subscription_id: str
    start: str
    end: str
    first_if_equal: tuple[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class LineColumns:
    """For a file in which an order has a row for each line."""

    item: str
    quantity: str
    id: str = ""
    options: str = ""
    # Without it, each row has its own part of the amount and the shipping fee.
    unit_price: str = ""
    discount: str = ""
    refunded_if: tuple[str, str] | None = None  # a column and its word. The sum is not given


@dataclass(frozen=True, slots=True, kw_only=True)
class ShipmentColumns:
    progress: Words
    fee: str
    shipped_at: str
    delivered_at: str = ""
    carrier: str = ""
    tracking_no: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    name: str
    gateway: str
    zone: ZoneInfo  # of times that name none
    id: str
    amount: Sum
    paid_at: str
    created_at: str = ""  # stands in for it, if a paid row may leave it empty
    # A `payment`, a `refund` or `unpaid`. Without it, a row with a `paid_at` is a payment.
    row_is: Words | None = None
    currency: str = ""  # without it, CNY
    payment_ref: str = ""
    other_ids: tuple[str, ...] = ()
    number: str = ""
    title: str = ""
    refunded: str = ""
    refunds: RefundColumns | None = None
    payer: PayerColumns | None = None
    period: PeriodColumns | None = None
    lines: LineColumns | None = None
    shipment: ShipmentColumns | None = None
    has_backticks: bool = False  # before each cell, whose text is escaped and never quoted
    totals_header: str = ""  # a cell of a second header, which one row follows

    @property
    def needs(self) -> list[str]:
        """The columns by which it is recognised, and without which its sums could be wrong."""
        names = [self.id, self.paid_at, self.amount.column, self.amount.less, self.currency]
        if self.row_is:
            names += [self.row_is.column]
        if refunds := self.refunds:
            names += [self.payment_ref, refunds.id, refunds.request_id]
            names += [refunds.amount.column, refunds.amount.less]
        if lines := self.lines:
            names += [lines.item, lines.quantity, lines.unit_price]
        if self.shipment:
            names += [self.shipment.progress.column]
        if self.period:
            names += [self.payment_ref]  # or its payment would become a second charge
        return list(dict.fromkeys(filter(None, names)))
