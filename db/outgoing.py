"""What the outbox holds. Rows outlive releases, so a field that is added needs a default."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from db.records import Category, Outcome, RefundState, Thread


class Reply(BaseModel, frozen=True):
    """To the customer, through the system that the ticket came from."""

    kind: Literal["reply"] = "reply"
    text: str
    outcome: Outcome
    refund_state: RefundState | None = None
    citations: tuple[str, ...] = ()


class Notice(BaseModel, frozen=True):
    """A line for staff: in the ticket's thread, unless a group or another thread is named."""

    kind: Literal["notice"] = "notice"
    text: str
    to: Literal["support", "finance"] | Thread | None = None
    reports_failure: bool = False  # so that its own failure is not reported in turn


class Handover(BaseModel, frozen=True):
    """A ticket that a person has to take, with what they need to begin."""

    kind: Literal["handover"] = "handover"
    reason: str
    words: str
    customer: str
    told: str = ""  # what the customer has been told
    category: Category | None = None
    summary: str = ""  # of the turns before this one
    account: str = ""
    warnings: tuple[str, ...] = ()


class RefundCard(BaseModel, frozen=True):
    """Post the refund's card or bring it up to date. It is drawn from the row as it leaves."""

    kind: Literal["refund_card"] = "refund_card"
    refund_id: str


Outgoing = Annotated[Reply | Notice | Handover | RefundCard, Field(discriminator="kind")]
