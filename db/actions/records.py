import json
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any, Literal, Self

from db.approvals.approvals import Approval
from db.billing.customers import Customer
from db.core.languages import Language, Translation
from db.tickets.tickets import Thread, Ticket

ActionState = Literal[
    "pending",
    "approved",  # and yet to be begun
    "running",
    "unknown",  # it may have been done, and a person has been asked
    "done",
    "failed",
    "rejected",
    "expired",
    "withdrawn",
    "taken_over",
]
Reason = Literal[
    "refused",  # by whatever runs it
    "undeclared",
    "arguments",  # no longer fit its declaration
    "unreachable",
    "no_answer",
    "restored",  # it was open in a backup
    "replaced",  # by a request with other arguments
]


def as_in_json(arguments: dict[str, Any]) -> dict[str, Any]:
    """The database gives a fraction as a Decimal, which would be sent on as a string."""
    plain: dict[str, Any] = json.loads(json.dumps(arguments, default=float))
    return plain


@dataclass(frozen=True, slots=True)
class Detail:
    label: Translation
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionRequest:
    """What is asked for, and where."""

    name: str
    customer_id: str | None
    arguments: dict[str, Any]
    title: Translation
    details: list[Detail]
    purpose: str
    words: str
    warnings: list[str]
    language: Language
    may_be_taken_over: bool = False
    ticket_id: int | None = None
    message_id: int | None = None
    asked_in: Thread | None = None

    @property
    def values(self) -> dict[str, Any]:
        return as_in_json(self.arguments)

    @property
    def skill(self) -> str | None:
        skill, dot, _ = self.name.partition(".")
        return skill if dot else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Action(ActionRequest):
    id: str
    state: ActionState = "pending"
    is_open: bool = True
    followers: tuple[int, ...] = ()
    reason: Reason | None = None
    note: str | None = None
    changed_by: str | None = None
    changed_at: datetime
    created_at: datetime

    def came_from_a_backup(self, restored_at: datetime | None) -> bool:
        """If so, it may have been done after that backup was made."""
        return restored_at is not None and self.created_at < restored_at

    @classmethod
    def just_proposed(cls, action_id: str, request: ActionRequest) -> Self:
        now = datetime.now(UTC)
        asked = {each.name: getattr(request, each.name) for each in fields(ActionRequest)}
        return cls(id=action_id, changed_at=now, created_at=now, **asked)


@dataclass(frozen=True, slots=True)
class FileName:
    id: str
    name: str
    is_result: bool = False


@dataclass(frozen=True, slots=True)
class ActionCase:
    """An action, with all that its card and its report need."""

    action: Action
    approval: Approval
    ticket: Ticket | None
    customer: Customer | None
    files: list[FileName]
