"""Everything that is known when a message is read: who wrote, their account, the ticket so far."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from agent.language.text import language_of, normalise, own_words, unquoted
from agent.settings import AgentConfig
from agent.triage.wording import says
from agent.voice import Voice
from cards.wording import Phrasebook
from db import billing, messages, refunds, turns
from db.connection import Connection
from db.records import Actor, Customer, Invoice, Language, Message, Refund, Ticket, Turn

RECENT_TURNS = 6

_NAME = re.compile(r"[a-z0-9](?:[a-z0-9_.+@-]{0,126}[a-z0-9])?")

# Which rate a message is past. On a ticket, only the first such message is answered.
Excess = Literal["ticket", "ticket_again", "sender"]
Unidentified = Literal["nobody", "not_this_ticket"]


@dataclass(frozen=True, slots=True)
class Situation:
    config: AgentConfig
    ticket: Ticket
    message: Message
    today: date
    words: str  # as written, without quoted mail
    text: str  # the same, normalised
    language: Language
    customer: Customer | None = None
    unidentified: Unidentified | None = None
    invoices: list[Invoice] = field(default_factory=list)
    refunds: list[Refund] = field(default_factory=list)
    history: list[tuple[Message, Turn]] = field(default_factory=list)
    reissues: Refund | None = None
    excess: Excess | None = None

    @property
    def voice(self) -> Voice:
        return Voice(self.language, self.customer, to_staff=self.message.staff is not None)

    @property
    def tell_staff(self) -> Phrasebook:
        return Phrasebook(self.config.language)

    @property
    def refunds_here(self) -> list[Refund]:
        return [refund for refund in self.refunds if refund.ticket_id == self.ticket.id]

    @property
    def last_turn(self) -> Turn | None:
        return self.history[-1][1] if self.history else None

    @property
    def open_question(self) -> Turn | None:
        """Our last turn, if it asked which invoice is meant."""
        last = self.last_turn
        is_open = last and last.customer_id and (last.category, last.outcome) == ("refund", "asked")
        return last if is_open else None

    @property
    def requesters(self) -> list[Actor]:
        """The staff behind this request: whoever wrote now, and whoever we had to ask back."""
        asked = [message for message, turn in self.history if turn.outcome == "asked"]
        staff = [each.staff for each in (*asked, self.message) if each.staff]
        return list(dict.fromkeys((self.reissues.requesters if self.reissues else []) + staff))

    @property
    def names_another_address(self) -> bool:
        """A customer may be writing about an account that is not theirs."""
        others = self.text.replace((self.message.email or "@@").lower(), " ")
        is_passed_on = self.ticket.source == "api" and self.ticket.customer_id is not None
        if is_passed_on and self.customer:
            others = others.replace(self.customer.email.lower(), " ")
        return (is_passed_on or not self.message.staff) and says("another_account", others)

    @property
    def is_silenced(self) -> bool:
        """The customer has written, and a person has the ticket or has been asked to take it."""
        is_theirs = self.ticket.taken_by is not None or self.excess == "ticket_again"
        return is_theirs and self.message.staff is None

    @property
    def is_suspect(self) -> bool:
        """Somebody in this conversation has tried to give a model orders."""
        earlier = (normalise(own_words(message.body)) for message, _ in self.history)
        return any(says("injection", text) for text in (self.text, *earlier))

    @property
    def warnings(self) -> list[str]:
        # Staff who pass on an unverified sender's request do not verify it by doing so.
        verified = self.message.verified and self.ticket.verified
        return ["unverified"] * (not verified) + ["injection"] * self.is_suspect


async def recall(
    conn: Connection, config: AgentConfig, ticket: Ticket, message: Message, today: date | None
) -> Situation:
    history = await turns.history(conn, message, RECENT_TURNS)
    reissues = await refunds.get(conn, message.reissues) if message.reissues else None
    if reissues and (first := await turns.turn_on(conn, reissues.message_id)):
        today = first.asked_on  # our delay does not cost the customer their deadline
    # What a colleague pastes or quotes is the customer's request, and not an earlier mail.
    words = unquoted(message.body) if message.staff else own_words(message.body)
    if not history and ticket.subject and not re.match(r"(?i)re:|回复|答复", ticket.subject):
        words = f"{ticket.subject[:200]}\n{words}".strip()
    text = normalise(words)
    customer, unidentified = await _identify(conn, ticket, message, text)
    if reissues:
        customer, unidentified = await billing.customer(conn, reissues.customer_id), None
    # A turn about another customer, or with another kind of sender, is not this conversation.
    history = [
        (earlier, turn)
        for earlier, turn in history
        if turn.customer_id in (None, customer and customer.id)
        and (earlier.staff is None, earlier.verified) == (message.staff is None, message.verified)
    ]
    if history and ticket.began_with_staff and await _answers_who(conn, history[-1][1], text):
        words = f"{own_words(history[-1][0].body)}\n{words}"
        text = normalise(words)
    return Situation(
        config=config,
        ticket=ticket,
        message=message,
        today=today or message.received_at.astimezone(config.timezone).date(),
        words=words,
        text=text,
        language=language_of(words) or (history[-1][1].language if history else config.language),
        customer=customer,
        unidentified=unidentified,
        invoices=await billing.invoices_of(conn, customer.id) if customer else [],
        refunds=await refunds.of_customer(conn, customer.id) if customer else [],
        history=history,
        reissues=reissues,
        excess=await _excess(conn, config, ticket, message),
    )


async def _excess(
    conn: Connection, config: AgentConfig, ticket: Ticket, message: Message
) -> Excess | None:
    if message.staff or ticket.taken_by or not message.id:
        return None
    rates = config.rates
    here, by_them = await messages.in_the_hour_before(conn, message, rates.messages_per_sender)
    if here >= rates.replies_per_ticket:
        last = await turns.last_turn(conn, ticket.id)
        return "ticket_again" if last and last.outcome == "escalated" else "ticket"
    return "sender" if by_them >= rates.messages_per_sender else None


async def _answers_who(conn: Connection, last: Turn, text: str) -> bool:
    """We asked a colleague which customer they meant, they have said, and their request stands."""
    if (
        last.outcome != "asked"
        or last.customer_id
        or len(_NAME.sub("", text).split()) > 3
        or says("asks", text)
    ):
        return False
    return len(await billing.customers_named(conn, _NAME.findall(text))) == 1


async def _identify(
    conn: Connection, ticket: Ticket, message: Message, text: str
) -> tuple[Customer | None, Unidentified | None]:
    """A customer is whoever the ticket system says wrote. Only staff may name one in the text."""
    if message.staff is None:
        # Someone copied in, or a merged ticket: our reply would be read by the first sender.
        if ticket.email and message.email and ticket.email.lower() != message.email.lower():
            return None, "not_this_ticket"
        found = await billing.customers_at(conn, message.email) if message.email else []
    elif ticket.source == "api" and ticket.customer_id:  # a program may pass on anyone's words
        found = [await billing.customer(conn, ticket.customer_id)]
    else:
        names = _NAME.findall(text)
        found = await billing.customers_named(conn, names)
        if not found and ticket.customer_id and not any("@" in name for name in names):
            found = [await billing.customer(conn, ticket.customer_id)]
        # The outcome goes to the ticket's own customer, who must not hear about another.
        if not ticket.began_with_staff and any(each.id != ticket.customer_id for each in found):
            return None, "not_this_ticket"
    return (found[0], None) if len(found) == 1 else (None, "nobody")
