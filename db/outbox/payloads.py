"""What the outbox holds. Rows outlive releases, so a field that is added needs a default."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from db.billing.charges import ChargeKind
from db.core.languages import Language, Translation
from db.tickets.tickets import Resolution, Thread
from db.tickets.turns import Category, Outcome

_STUCK = ("failed", "held")  # states of a refund that only a person can move on


class Reply(BaseModel, frozen=True):
    """To the customer, through the system that the ticket came from."""

    kind: Literal["reply"] = "reply"
    text: str
    outcome: Outcome
    refund_state: str | None = None
    citations: tuple[str, ...] = ()
    sent_by: str | None = None  # the person who wrote it or pressed Send
    settles: bool = False  # it answers what they asked, as no greeting or question of ours does
    incident_id: str | None = None  # of which it is the reply to all

    @property
    def is_urgent(self) -> bool:
        """A colleague's answer to this one customer, or news that their refund is stuck."""
        return bool(self.sent_by and not self.incident_id) or self.refund_state in _STUCK

    @property
    def resolution(self) -> Resolution | None:
        """What its ticket becomes when it reaches the customer."""
        if self.outcome == "escalated":
            return "person"
        if self.settles:
            return "resolved"
        return None if self.outcome == "answered" else "no_answer"


class Notice(BaseModel, frozen=True):
    """A line for staff: in the ticket's thread, unless a group or another thread is named."""

    kind: Literal["notice"] = "notice"
    text: str
    to: str | Thread | None = None  # a group is named by its purpose
    calls_on: tuple[str, ...] = ()  # the names of people to @mention
    for_robots: bool = False  # news, which the send-only robots carry too
    reports_failure: bool = False  # so that its own failure is not reported in turn
    is_asked_for: bool = False  # somebody is waiting for it
    is_a_copy: bool = False  # of a reply for staff to pass on, or of a customer's pictures

    @property
    def is_urgent(self) -> bool:
        """All but the kinds that a burst brings by the hundred, so a new kind is never folded."""
        return self.is_asked_for or not (self.for_robots or self.reports_failure or self.is_a_copy)


class Handover(BaseModel, frozen=True):
    """A ticket that a person has to take, with what they need to begin."""

    kind: Literal["handover"] = "handover"
    reason: str
    words: str
    customer: str
    translations: tuple[Translation, ...] = ()  # of the reason
    told: str = ""  # what the customer has been told
    category: Category | None = None
    summary: str = ""  # of the turns before this one
    account: str = ""
    warnings: tuple[str, ...] = ()
    gist: str = ""
    tried: tuple[str, ...] = ()
    suggested_reply: str = ""
    is_a_question: bool = False  # and so an earlier card's suggested reply is not for it
    earlier_reasons: tuple[str, ...] = ()  # of the cards that it replaced
    is_told_in_a_draft: bool = False  # so `told` may never reach the customer
    refund_state: str | None = None  # if a refund's outcome is the reason

    @property
    def is_urgent(self) -> bool:
        return self.refund_state in _STUCK


class HelpdeskNote(BaseModel, frozen=True):
    """For the agents on the ticket's helpdesk: a private note, a change of queue, or both."""

    kind: Literal["helpdesk_note"] = "helpdesk_note"
    text: str = ""
    moves: Literal["to_people", "out_of_our_queue", "into_our_queue"] | None = None


class RefundCard(BaseModel, frozen=True):
    """Post the refund's card or bring it up to date. It is drawn from the row as it leaves."""

    kind: Literal["refund_card"] = "refund_card"
    refund_id: str

    @property
    def subject_id(self) -> str:
        return self.refund_id


class ActionCard(BaseModel, frozen=True):
    """Likewise for an action."""

    kind: Literal["action_card"] = "action_card"
    action_id: str

    @property
    def subject_id(self) -> str:
        return self.action_id


class InteractionCard(BaseModel, frozen=True):
    """Likewise for an interaction. The names are those under which it is stored."""

    kind: Literal["prompt_card"] = "prompt_card"
    prompt_id: str
    to: Thread | None = None  # unless it is the ticket's thread, or the support group
    is_asked_for: bool = False

    @property
    def subject_id(self) -> str:
        return self.prompt_id


class BurstCard(BaseModel, frozen=True):
    """Likewise for an incident, a digest or the preview of a reply to all."""

    kind: Literal["burst_card"] = "burst_card"
    subject_id: str
    to: Thread | None = None  # unless it is the support group


class FileMessage(BaseModel, frozen=True):
    """A file that a skill made. Where it cannot be posted, a link to it is."""

    kind: Literal["file"] = "file"
    file_id: str
    to: str | Thread  # a group is named by its purpose
    language: Language


class RobotNotice(BaseModel, frozen=True):
    kind: Literal["robot_notice"] = "robot_notice"
    robot: str
    text: str


class RefundPaid(BaseModel, frozen=True):
    """For the billing system."""

    kind: Literal["refund_paid"] = "refund_paid"
    refund_id: str
    invoice_id: str
    subscription_id: str | None
    amount: str
    currency: str
    ends_subscription: bool
    charge_kind: ChargeKind = "invoice"
    lines: dict[str, int] = {}  # of an order: how many of each were returned
    reversed: bool = False  # the gateway has since reported that it failed


class SignInLink(BaseModel, frozen=True):
    """The link is made as it leaves, so that its secret is never stored."""

    kind: Literal["sign_in_link"] = "sign_in_link"
    platform: str
    user_id: str
    language: Language


Payload = Annotated[
    Reply
    | Notice
    | Handover
    | HelpdeskNote
    | RefundCard
    | ActionCard
    | FileMessage
    | InteractionCard
    | BurstCard
    | RobotNotice
    | RefundPaid
    | SignInLink,
    Field(discriminator="kind"),
]
