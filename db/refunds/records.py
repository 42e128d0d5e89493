"""A refund, from its proposal to all that its card shows."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal, Self

from db.approvals.approvals import Approval, Signers
from db.billing.charges import Cause, Charge, ChargeKind
from db.billing.customers import Customer
from db.core.languages import Language
from db.core.money import Money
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


BY_HAND = "by_hand"  # the one way to pay that is not a gateway


class Reason(StrEnum):
    """Why a refund is in its state."""

    # It is held.
    STOPPED = "stopped"
    DAILY_CAP = "daily_cap"
    CUSTOMER_CAP = "customer_cap"
    AWAITING_RETURN = "awaiting_return"
    CHARGE_USED = "charge_used"  # the order has shipped, or the package has been drawn on
    REFUNDED_ELSEWHERE = "refunded_elsewhere"
    REFUNDED_SINCE = "refunded_since"  # perhaps by finance, who had been asked to pay it by hand
    CHARGE_CHANGED = "invoice_changed"
    SAME_PAYMENT = "same_payment"  # is also held as another charge, which has a refund
    TWIN_CHANGED = "twin_changed"
    REFUNDED_AT_GATEWAY = "refunded_at_gateway"
    DISPUTED = "disputed"
    # It is withdrawn.
    REPLACED = "replaced"  # by an exception
    AMOUNT_CHANGED = "changed"
    LOWERED = "lowered"  # by an approver
    # It has failed.
    FAILED_LATE = "failed_late"  # after it was reported as paid
    PAYMENT_DIFFERS = "payment_differs"  # from the charge, in currency or total
    WENT_TO_MERCHANT = "went_to_merchant"
    NO_SUCH_PAYMENT = "no_such_payment"  # or its outcome is unknown, if a call had been made
    # Its outcome is unknown.
    CARD_UNUSABLE = "card_unusable"
    # It is paid.
    PAID_BEFORE_RESTORE = "paid_before_restore"


# These pass by themselves, unlike a recheck that has failed.
PASSING_HOLDS = (Reason.STOPPED, Reason.DAILY_CAP, Reason.CUSTOMER_CAP)
# Another refund has taken its place.
SUPERSEDED = (Reason.REPLACED, Reason.AMOUNT_CHANGED, Reason.LOWERED)
# The customer has had money back, though not through this refund.
GONE_BACK = (Reason.REFUNDED_AT_GATEWAY, Reason.DISPUTED)


@dataclass(frozen=True, slots=True)
class Returned:
    """Units of one line of an order."""

    line_id: str
    quantity: int
    gone_before: int  # which an export may later forget


@dataclass(frozen=True, slots=True, kw_only=True)
class Particulars:
    """A refund as it is put to finance. Its terms never change."""

    ticket_id: int
    message_id: int
    customer_id: str
    charge_id: str
    amount: Money
    charge_amount: Money
    payment_ref: str | None
    already_back: Money
    recent_total: Money
    twin_id: str | None
    policy_version: str | None
    ends_subscription: bool
    rule: str
    grounds: str
    arithmetic: str
    customer_words: str
    warnings: list[str]
    language: Language
    kind: ChargeKind
    cause: Cause
    usage: str | None
    units: tuple[Returned, ...]
    goods: Money  # what was paid for those units
    awaits_return: bool  # until support has the goods back
    lowered_from: str | None = None  # the refund that an approver replaced with this one
    lowered_why: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Particulars)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal(Particulars):
    signers: Signers


@dataclass(frozen=True, slots=True, kw_only=True)
class Refund(Particulars):
    id: str
    state: RefundState = "pending"
    is_open: bool = True
    revision: int = 0
    reason: Reason | None = None
    note: str | None = None  # finance's or the gateway's own words
    changed_by: str | None = None
    payout_method: str | None = None  # a gateway's name, or BY_HAND
    paid_through: str | None = None
    payout_key: str | None = None
    earlier_keys: tuple[str, ...] = ()
    may_be_paid: bool = False  # it ended unpaid after a restore, and is yet to be checked
    trace: str | None = None
    created_at: datetime
    changed_at: datetime

    @classmethod
    def just_proposed(cls, refund_id: str, proposal: Proposal) -> Self:
        now = datetime.now(UTC)
        return cls(id=refund_id, created_at=now, changed_at=now, **proposal.as_dict())

    @property
    def is_paid_by_hand(self) -> bool:
        return self.payout_method == BY_HAND

    def key_of_attempt(self, number: int) -> str:
        return self.id if number == 1 else f"{self.id}R{number}"


RemarkKind = Literal["question", "answer"]


@dataclass(frozen=True, slots=True)
class Remark:
    """Finance's question about a refund, or support's answer."""

    kind: RemarkKind
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Case:
    """A refund with everything that its card shows."""

    refund: Refund
    approval: Approval
    ticket: Ticket
    customer: Customer
    charge: Charge
    remarks: list[Remark]  # oldest first
    package_unit: str | None = None
