"""What a message means, as either reader gives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from enum import StrEnum
from typing import Literal

from agent.language.dates import Span
from db.core.languages import Language
from db.tickets.turns import Category


class Kind(StrEnum):
    REFUND = "refund"  # demands money back, or another amount of it
    POSSIBLE_REFUND = "possible_refund"  # may want it, as one who reports a double charge does
    REFUND_QUOTE = "refund_quote"  # asks what they would get

    STATUS = "status"  # of their refund
    WHY = "why"  # it was declined, or is this amount
    WITHDRAW = "withdraw"
    NEVER_MIND = "never_mind"  # drops something, and does not say what
    WAITING = "waiting"
    NEWS = "news"  # of something that they do not name
    NO = "no"  # to our question

    ACTION = "action"  # asks for one of the company's actions
    ACTION_STATUS = "action_status"
    ACTION_WITHDRAW = "action_withdraw"
    ACTION_NO = "action_no"  # to our question about one
    SKILL = "skill"

    QUESTION = "question"
    ACCOUNT = "account"  # a question about their own subscriptions, invoices, orders or packages
    GREETING = "greeting"
    THANKS = "thanks"
    GOODBYE = "goodbye"
    CHAT = "chat"
    UNSURE = "unsure"

    PERSON = "person"
    NOT_HELPED = "not_helped"


ABOUT_ABILITIES = (
    Kind.ACTION,
    Kind.ACTION_STATUS,
    Kind.ACTION_WITHDRAW,
    Kind.ACTION_NO,
    Kind.SKILL,
)


class Certainty(StrEnum):
    DOUBTFUL = "doubtful"
    PLAIN = "plain"
    AGREED = "agreed"  # a yes to our open question, or one of its choices


class Blame(StrEnum):
    """Whose fault they say it is."""

    OURS = "our fault"
    LIKELY_OURS = "likely our fault"
    PERHAPS_OURS = "perhaps our fault"
    UNCLEAR = "unclear reason"
    LIKELY_OWN = "likely their own reason"
    OWN = "their own reason"
    UNSAID = ""


class LookUp(StrEnum):
    """The questions about an account that code can answer."""

    TOTAL = "total"
    SUBSCRIPTIONS = "subscriptions"
    INVOICES = "invoices"
    ORDERS = "orders"
    PACKAGES = "packages"
    FAILED_PAYMENT = "failed_payment"


@dataclass(frozen=True, slots=True)
class Item:
    """Something in one of their orders, spelt as it is there."""

    name: str
    options: str = ""
    quantity: int | None = None

    def __str__(self) -> str:
        return f"{self.name}×{self.quantity}" if self.quantity else self.name


@dataclass(frozen=True, slots=True)
class Clues:
    """What they said about which charge they mean."""

    ids: tuple[str, ...] = ()  # of their own charges
    names_unknown_id: bool = False
    paid: tuple[Decimal, ...] = ()
    plans: tuple[str, ...] = ()  # or the names of packages
    items: tuple[Item, ...] = ()
    is_whole: bool = False  # all of an order
    cycles: tuple[str, ...] = ()
    days: tuple[Span, ...] = ()  # dates that they gave
    period: Span | None = None  # something looser, like "last month"
    is_renewal: bool = False
    is_duplicate: bool = False
    rank: Literal["cheapest", "dearest", "latest"] | None = None
    is_the_other: bool = False  # than the one that we last spoke of
    is_every_one: bool = False
    is_from_story: bool = False  # mentioned in passing, and perhaps not the charge that they mean

    def __bool__(self) -> bool:
        return any(getattr(self, each.name) for each in fields(self))

    def __str__(self) -> str:
        given = ((each.name, getattr(self, each.name)) for each in fields(self))
        return " ".join(
            name if value is True else f"{name}={_shown(value)}" for name, value in given if value
        )


@dataclass(frozen=True, slots=True)
class Request:
    kind: Kind
    category: Category
    words: str  # their own, which show it
    certainty: Certainty = Certainty.PLAIN
    charge: Clues = field(default_factory=Clues)
    kept: Clues = field(default_factory=Clues)  # a charge that they do not want refunded
    amount: Decimal | None = None  # what they want back
    share: Decimal | None = None  # the same as a part of what they paid: 1 is all of it
    replaces: bool = False  # this charge, and not the one that they asked for before
    blame: Blame = Blame.UNSAID
    question: str = ""  # in its standalone form
    follows: str = ""  # the earlier question, if the reader could not make this one stand alone
    look_up: LookUp | None = None
    is_on_topic: bool = True  # it reads as a question for some support desk like ours
    is_aside: bool = False  # perhaps no question of its own, so it may go unanswered
    ability: str = ""  # the action, or the skill's intent
    arguments: Mapping[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        details = [
            self.certainty if self.certainty is not Certainty.PLAIN else "",
            self.look_up or self.ability,
            self.blame,
            f"charge: {self.charge}" if self.charge else "",
            f"keeps: {self.kept}" if self.kept else "",
            f"wants {self.amount}" if self.amount else "",
            f"wants {self.share:.0%}" if self.share else "",
            f"“{' '.join((self.question or self.words).split())[:100]}”",
        ]
        return ", ".join(filter(None, [f"{self.kind} ({self.category})", *details]))


@dataclass(frozen=True, slots=True)
class Understanding:
    language: Language
    requests: tuple[Request, ...]  # the main one first; at most one can move money
    reader: Literal["model", "local"]
    second_opinion: tuple[Request, ...] = ()  # the local reader's, when the model has read

    @property
    def category(self) -> Category:
        return self.requests[0].category

    @property
    def asks_refund(self) -> bool:
        return bool(self.of_kind(Kind.REFUND))

    def of_kind(self, *kinds: Kind) -> list[Request]:
        return [request for request in self.requests if request.kind in kinds]

    def second_opinion_has(self, kind: Kind) -> bool:
        return any(request.kind is kind for request in self.second_opinion)


def _shown(value: object) -> str:
    return "/".join(dict.fromkeys(map(_shown, value))) if isinstance(value, tuple) else str(value)
