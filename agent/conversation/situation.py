"""Everything that is known when a message is read: who wrote, their account, the ticket so far."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal

from agent.conversation.voice import Voice
from agent.language.mail import Mail
from agent.settings import AgentConfig
from cards.wording import Phrasebook
from db.actions.records import Action
from db.actions.skill_memory import Memory
from db.audit.actors import Actor
from db.billing.charges import Charge
from db.billing.customers import Customer
from db.billing.orders import Order
from db.core.languages import Language
from db.refunds.records import Refund
from db.refunds.refunds import Origin
from db.tickets.conversation import OpenQuestion, Subject
from db.tickets.messages import Message
from db.tickets.tickets import Ticket
from db.tickets.turns import Turn

# Our question must not cost the customer a deadline, but nor does it hold one open for ever.
QUESTION_LIFE = timedelta(days=7)

History = list[tuple[Message, Turn]]  # oldest first
# Which rate a message is past. On a ticket, only the first such message is answered.
Excess = Literal["ticket", "ticket_again", "sender"]
Unidentified = Literal["nobody", "not_this_ticket"]


@dataclass(frozen=True, slots=True)
class Situation:
    config: AgentConfig
    ticket: Ticket
    message: Message
    today: date
    mail: Mail
    language: Language
    subject_line: str = ""  # only of a ticket's first message, and not of a reply
    customer: Customer | None = None
    unidentified: Unidentified | None = None
    may_quote_an_order: bool = False  # we hold no charge of theirs, but some that have no customer
    charges: list[Charge] = field(default_factory=list)
    refunds: list[Refund] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)  # by refund
    actions: list[Action] = field(default_factory=list)  # the customer's open and recent ones
    restored_at: datetime | None = None  # known only if they have any
    skill_memory: list[Memory] = field(default_factory=list)
    history: History = field(default_factory=list)
    reissues: Refund | None = None
    excess: Excess | None = None
    is_suspect: bool = False  # somebody on this ticket has tried to give a model orders
    names_another_address: bool = False  # and so may mean an account that is not theirs

    @property
    def words(self) -> str:
        """What they wrote this time, as written."""
        return f"{self.subject_line}\n{self.mail.new}".strip()

    @property
    def voice(self) -> Voice:
        return Voice(self.language, self.customer, self.message.staff is not None, self.charges)

    @property
    def tell_staff(self) -> Phrasebook:
        return self.config.say

    @property
    def orders(self) -> list[Order]:
        return [each for each in self.charges if isinstance(each, Order)]

    @property
    def has_only_invoices(self) -> bool:
        return all(each.kind == "invoice" for each in self.charges)

    @property
    def refunds_here(self) -> list[Refund]:
        """Those that were asked for or talked about on this ticket."""
        return [
            refund
            for refund in self.refunds
            if refund.ticket_id == self.ticket.id or refund.charge_id == self.subject.invoice_id
        ]

    @property
    def conversation(self) -> str:
        """Under which skills keep their memory."""
        return f"ticket:{self.ticket.id}"

    @property
    def actions_here(self) -> list[Action]:
        """Those that were asked for or asked after on this ticket, by way of the agent."""
        return [
            each
            for each in self.actions
            if (each.ticket_id == self.ticket.id and each.message_id)
            or self.ticket.id in each.followers
        ]

    @property
    def last_turn(self) -> Turn | None:
        return self.history[-1][1] if self.history else None

    @property
    def has_just_asked(self) -> bool:
        return self.last_turn is not None and self.last_turn.outcome == "asked"

    @property
    def subject(self) -> Subject:
        return self.last_turn.subject if self.last_turn else Subject()

    @property
    def open_question(self) -> OpenQuestion | None:
        if self.is_silenced:  # their "yes" is for the colleague who has the ticket
            return None
        return question_open_for(self.message, self.history, self.today)

    @property
    def requesters(self) -> list[Actor]:
        """The staff behind this request: whoever wrote now, and whoever we had to ask back."""
        asked = [message for message, turn in self.history if turn.outcome == "asked"]
        behind = (*asked, self.message)
        staff = [each.request.writer for each in behind if each.request and each.request.writer]
        staff += [each.staff for each in behind if each.staff]
        return list(dict.fromkeys(self.requesters_of(self.reissues) + staff))

    def requesters_of(self, refund: Refund | None) -> list[Actor]:
        return self.origins[refund.id].requesters if refund and refund.id in self.origins else []

    def day_asked(self, refund: Refund) -> date:
        return self.origins[refund.id].asked_on if refund.id in self.origins else self.today

    @property
    def is_silenced(self) -> bool:
        """The customer has written, and a person has the ticket or has been asked to take it."""
        is_theirs = self.ticket.taken_by is not None or self.excess == "ticket_again"
        return is_theirs and self.message.staff is None

    @property
    def is_unproven(self) -> bool:
        """All that ties them to the order is that they know its number."""
        return bool(self.customer and self.customer.is_anonymous)

    @property
    def warnings(self) -> list[str]:
        # Staff who pass on an unverified sender's request do not verify it by doing so.
        verified = self.message.verified and self.ticket.verified
        flags = {
            "unverified": not verified,
            "unproven": self.is_unproven,
            "injection": self.is_suspect,
        }
        return [name for name, is_raised in flags.items() if is_raised]

    def may_change(self, refund: Refund) -> bool:
        """Someone who may not be the customer can change only what their own ticket asked for."""
        is_proven = self.message.verified and (bool(self.message.staff) or not self.is_unproven)
        is_theirs = is_proven or refund.ticket_id == self.ticket.id
        return is_theirs and refund.state == "pending"


def question_open_for(message: Message, history: History, today: date) -> OpenQuestion | None:
    """A question to one colleague is not answered by what another says in the thread."""
    theirs = [turn for earlier, turn in history if earlier.staff_account == message.staff_account]
    question = theirs[-1].question if theirs else None
    return question if question and today - question.asked_on <= QUESTION_LIFE else None
