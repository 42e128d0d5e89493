"""What a colleague's message means, as either reader gives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum


class Kind(StrEnum):
    # These only look.
    PENDING = "pending"
    STATUS = "status"
    LOOK_UP = "look_up"
    CHECK = "check"  # what the policy would give
    ASK_HELP_CENTRE = "ask_help_centre"
    SUMMARISE = "summarise"
    REPORT = "report"
    HELP = "help"

    # These have a card of their own.
    DRAFT_REPLY = "draft_reply"
    TEACH = "teach"

    # These change something.
    STOP_PAYOUTS = "stop_payouts"
    RESUME_PAYOUTS = "resume_payouts"
    REFUND = "refund"
    EXCEPTION = "exception"
    WITHDRAW = "withdraw"
    REISSUE = "reissue"
    CLAIM = "claim"
    HAND_BACK = "hand_back"
    REPLY = "reply"

    # These are the company's own.
    ACTION = "action"
    ACTION_STATUS = "action_status"  # speaks of one that has been asked for
    SKILL = "skill"

    # These are for the customer's agent.
    PASS_ON = "pass_on"  # a customer's message, quoted or pasted
    ANSWER = "answer"  # to its question

    # These are pointed to their form.
    CONSOLE = "console"
    STAND_IN = "stand_in"
    EXPORT = "export"

    NOTHING = "nothing"


@dataclass(frozen=True, slots=True)
class Reading:
    kind: Kind
    is_plain: bool = False  # so plain that a stop or a refund needs no button
    about: str | None = None  # the part that names its subject, unless that is all of it
    text: str = ""  # of a reply, or of what is taught: always their own words
    amount: Decimal | None = None  # that they want refunded
    share: Decimal | None = None  # the same as a part of the payment: 1 is all of it
    period: str = ""  # of a report, in words
    ability: str = ""  # the action, or the skill's intent
    arguments: Mapping[str, object] = field(default_factory=dict)
