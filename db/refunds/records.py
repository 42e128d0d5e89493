"""A refund, from its proposal to all that its card shows."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from db.audit.actors import Actor
from db.billing.customers import Customer
from db.billing.invoices import Invoice
from db.core.languages import Language
from db.tickets.tickets import Ticket

RefundState = Literal[
    "pending",
    "approved",
    "held",
    "paying",
    "unknown",
    "failed",
    "paid",
    "rejected",
    "expired",
    "withdrawn",
    "cancelled",
]


PayoutMethod = Literal["webhook", "by_hand", "stripe", "wechat", "alipay"]


# Reasons for holding a refund that pass by themselves, unlike a recheck that has failed.
PASSING_HOLDS = ("stopped", "daily_cap", "customer_cap")


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """A refund as it is put to finance. None of this changes afterwards."""

    ticket_id: int
    message_id: int
    customer_id: str
    invoice_id: str
    amount: Decimal
    currency: str
    invoice_amount: Decimal
    payment_ref: str | None
    already_back: Decimal
    recent_total: Decimal
    twin_id: str | None
    policy_version: str
    ends_subscription: bool
    rule: str
    grounds: str
    arithmetic: str
    customer_words: str
    warnings: list[str]
    language: Language
    requester_names: list[str]
    requester_accounts: list[str]
    roles: list[str]
    expires_at: datetime

    @property
    def requesters(self) -> list[Actor]:
        return list(map(Actor, self.requester_names, self.requester_accounts))


@dataclass(frozen=True, slots=True, kw_only=True)
class Refund(Proposal):
    id: str
    automatic: bool
    state: RefundState
    is_open: bool
    revision: int
    note: str | None
    changed_by: str | None
    payout_method: PayoutMethod | None
    paid_through: PayoutMethod | None
    payout_key: str | None
    earlier_keys: list[str]
    released_at: datetime | None
    trace: str | None
    created_at: datetime
    changed_at: datetime

    @property
    def terms(self) -> list[str]:
        return [self.invoice_id, f"{self.amount:.2f}", self.currency]


@dataclass(frozen=True, slots=True)
class Signature:
    step: int
    approved: bool
    name: str
    account: str
    signed_at: datetime


@dataclass(frozen=True, slots=True)
class Case:
    """A refund with everything that its card shows."""

    refund: Refund
    ticket: Ticket
    customer: Customer
    invoice: Invoice
    signatures: list[Signature]

    @property
    def step(self) -> int:
        """The step that is waiting, from 1. Buttons after the last signature carry the next."""
        return len(self.signatures) + 1

    @property
    def involved(self) -> list[Actor]:
        """Whoever asked for it or has signed it, and so may sign no further step."""
        signers = [Actor(signature.name, signature.account) for signature in self.signatures]
        return signers + self.refund.requesters
