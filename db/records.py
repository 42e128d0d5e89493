"""The typed records that the packages pass to one another."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, get_args

from db.conversation import OpenQuestion, Subject

Language = Literal["zh-CN", "en"]
Platform = Literal["feishu", "dingtalk"]
STAFF_SOURCES = (*get_args(Platform), "api")  # of tickets with no customer to reply to
HelpdeskName = Literal["zendesk", "chatwoot", "zammad"]
Category = Literal[
    "refund", "billing", "invoice", "bug", "account", "complaint", "chitchat", "other"
]
Outcome = Literal["answered", "proposed", "declined", "asked", "escalated"]
InvoiceStatus = Literal["open", "paid", "failed", "void", "partially_refunded", "refunded"]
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
StepKind = Literal["recall", "triage", "search", "tool", "model", "guardrail", "cache"]


@dataclass(frozen=True, slots=True)
class Customer:
    id: str
    name: str
    email: str
    company: str
    is_vip: bool
    is_erased: bool = False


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


@dataclass(frozen=True, slots=True)
class Actor:
    """A member of staff, and the account through which they acted, such as `feishu:ou_1`."""

    name: str
    account: str
    # If they acted outside the chat. Their chat account still says who they are.
    via: Literal["api", "console", "mcp"] | None = None


@dataclass(frozen=True, slots=True)
class Thread:
    platform: Platform
    chat_id: str  # `user:ID` for a direct chat that has no id of its own
    message_id: str = ""  # of its first message; without one, just the chat
    reply_url: str | None = None  # DingTalk's temporary address for answering
    reply_until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Ticket:
    id: int
    source: str
    external_id: str
    subject: str = ""
    email: str | None = None
    verified: bool = True
    customer_id: str | None = None
    thread: Thread | None = None
    taken_by: str | None = None

    @property
    def began_with_staff(self) -> bool:
        return self.source in STAFF_SOURCES

    @property
    def helpdesk(self) -> HelpdeskName | None:
        return next((name for name in get_args(HelpdeskName) if name == self.source), None)

    @property
    def label(self) -> str:
        """What staff call it. A platform's message id is too long to read out."""
        if self.helpdesk:  # each of them counts from one
            return f"{self.source}-{self.external_id}"
        return f"G{self.id}" if self.began_with_staff else self.external_id


@dataclass(frozen=True, slots=True)
class Message:
    id: int
    ticket_id: int
    body: str
    received_at: datetime
    email: str | None = None
    verified: bool = True
    staff_name: str | None = None
    staff_account: str | None = None
    reissues: str | None = None

    @property
    def staff(self) -> Actor | None:
        name, account = self.staff_name, self.staff_account
        return Actor(name, account) if name and account else None


@dataclass(frozen=True, slots=True)
class Turn:
    message_id: int
    customer_id: str | None
    category: Category
    outcome: Outcome
    language: Language
    reply: str
    refund_id: str | None
    asked_on: date
    summary: str
    question: OpenQuestion | None = None
    subject: Subject = field(default_factory=Subject)


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that the agent did on the way to an answer."""

    kind: StepKind
    detail: str
    ms: int = 0  # since the run began


@dataclass(frozen=True, slots=True)
class Workings:
    """How a turn's answer was reached."""

    steps: tuple[Step, ...] = ()
    citations: tuple[str, ...] = ()
    handover: str | None = None
    unanswered: bool = False
    model_calls: int = 0
    cost: Decimal = Decimal(0)


@dataclass(frozen=True, slots=True)
class PastTicket:
    opened_on: date
    category: Category
    outcome: Outcome
    first_message: str


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    article: str
    title: str
    heading: str  # the headings above it, outermost first
    text: str
    language: Language
    asked_as: str = ""  # other wordings of its question, one a line: searched, and never shown

    @property
    def full_title(self) -> str:
        return " > ".join(filter(None, [self.title, self.heading]))


@dataclass(frozen=True, slots=True)
class ModelCall:
    purpose: str
    model: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: Decimal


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
class PostedCard:
    subject_id: str
    platform: Platform
    message_id: str
    digest: str
    key_id: str
    is_plain: bool
    posted_at: datetime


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
