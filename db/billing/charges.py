"""A charge is one payment that may be refunded. After the policy, nothing knows its kind."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from db.core.connection import ANY_TEXT, Connection, many
from db.core.money import Money

ChargeKind = Literal["invoice", "order", "package"]
Cause = Literal["customer", "merchant"]  # of a refund, as the customer tells it
ChargeStatus = Literal["open", "paid", "failed", "void", "partially_refunded", "refunded"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Charge:
    id: str
    kind: ChargeKind = "invoice"
    customer_id: str
    title: str  # of what was bought
    purchase: str  # the same for two charges that pay for one thing
    amount: Money
    status: ChargeStatus
    day: date  # by which the customer knows it
    refunded_amount: Money  # according to the billing system, the gateway or the shop
    refunded_by_us: Money
    being_refunded: Money
    was_rejected: bool = False
    usage: str | None = None  # changes when goods ship or a package is drawn on
    subscription_id: str | None = None
    payment_ref: str | None = None
    gateway: str | None = None
    tax_invoice: str | None = None
    number: str | None = None  # what the customer calls it, if not by its id
    also_held_as: tuple[str, ...] = ()  # other charges that are this very payment
    refunded_as: str | None = None  # the one of those that has a refund, paid or under way

    @property
    def names(self) -> tuple[str, ...]:
        return (self.id, self.number) if self.number else (self.id,)

    @property
    def was_paid(self) -> bool:
        return self.status in ("paid", "partially_refunded", "refunded")

    @property
    def given_back(self) -> Money:
        if self.status == "refunded":
            return self.amount
        return max(self.refunded_amount, self.refunded_by_us)

    @property
    def left(self) -> Money:
        return max(self.amount - self.given_back, Money.zero(self.amount.currency))

    @property
    def has_refund(self) -> bool:
        return bool(self.given_back) or self.status == "partially_refunded"

    @property
    def still_stands(self) -> bool:
        """Paid, and neither refunded in full nor about to be."""
        return self.was_paid and self.given_back + self.being_refunded < self.amount

    def was_refunded_beyond(self, known: Money) -> bool:
        # By value, since an import may have changed its currency.
        return self.given_back.value > known.value if known else self.has_refund

    def is_twin_of(self, other: "Charge") -> bool:
        is_alike = (self.purchase, self.amount) == (other.purchase, other.amount)
        return self.id != other.id and is_alike and self.was_paid and other.was_paid


async def by_id(conn: Connection, *charge_ids: str | None) -> dict[str, Charge]:
    sql = f"SELECT * FROM charges WHERE id = {ANY_TEXT}"
    found = await many(conn, Charge, sql, [list(charge_ids)])
    return {charge.id: charge for charge in found}
