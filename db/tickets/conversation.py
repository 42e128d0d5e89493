"""What a ticket carries from turn to turn. It is stored as JSON, so a new field needs a default."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum

from db.billing.charges import Cause


class About(StrEnum):
    """What our question is about."""

    WHICH_CHARGE = "which_charge"
    WHICH_ITEM = "which_item"
    CAUSE = "cause"  # is the fault ours, or is the reason their own? A yes does not say
    REFUND = "refund"  # shall we submit this one?
    OFFER = "offer"  # we said what it would come to, and that they can ask for it
    WITHDRAWAL = "withdrawal"
    WHICH_CUSTOMER = "which_customer"
    ORDER_NUMBER = "order_number"  # of a sender for whom we hold no charge
    ACTION = "action"  # shall we submit it, or what is one of its arguments to be?
    ACTION_WITHDRAWAL = "action_withdrawal"
    WHAT = "what"  # what do they need?


@dataclass(frozen=True, slots=True)
class Choice:
    invoice_id: str
    amount: Decimal | None = None  # the refund that our question named
    units: dict[str, int] | None = None  # of an order, if it was clear which
    cause: Cause = "customer"
    otherwise: Decimal | None = None  # the refund for the other cause, if we named that too


@dataclass(frozen=True, slots=True)
class OpenQuestion:
    about: About
    asked_on: date  # the day of the request that led to it
    words: str = ""  # that request, as written
    choices: tuple[Choice, ...] = ()
    replaces: str | None = None  # the pending refund that a yes takes back
    wanted: Decimal | None = None  # the sum that they named, while there are no choices
    text: str = ""  # as we put it
    tries: int = 1
    ability: str = ""  # the action's name
    arguments: str = "{}"  # those of the action that are known, as JSON
    expects: str = ""  # the argument that we asked for

    @property
    def offers_a_refund(self) -> bool:
        return self.about in (
            About.WHICH_CHARGE,
            About.WHICH_ITEM,
            About.CAUSE,
            About.REFUND,
            About.OFFER,
        )

    @property
    def names_both_causes(self) -> bool:
        return any(each.otherwise is not None for each in self.choices)

    @property
    def offers_it_as_our_fault(self) -> bool:
        return self.names_both_causes and self.choices[0].cause == "merchant"

    @property
    def is_about_money(self) -> bool:
        return self.offers_a_refund or self.about is About.WITHDRAWAL


@dataclass(frozen=True, slots=True)
class Subject:
    """What "it" means in the next message."""

    question: str = ""  # the last one, in its standalone form
    passage_id: str | None = None  # that answered it
    invoice_id: str | None = None
