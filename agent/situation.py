"""Everything that is known when a message is read: who wrote, their account, the ticket so far."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from agent.settings import AgentConfig
from agent.text import language_of, normalise, own_words
from agent.voice import Voice
from cards.wording import Phrasebook
from db import billing, refunds, tickets
from db.connection import Connection
from db.records import Customer, Invoice, Language, Message, Refund, Ticket, Turn

RECENT_TURNS = 6

_NAME = re.compile(r"[a-z0-9](?:[a-z0-9_.+@-]{0,126}[a-z0-9])?")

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
    def open_question(self) -> Turn | None:
        """Our last turn, if it asked which invoice is meant."""
        last = self.history[-1][1] if self.history else None
        return last if last and last.outcome == "asked" else None


async def recall(
    conn: Connection, config: AgentConfig, ticket: Ticket, message: Message, today: date | None
) -> Situation:
    history = await tickets.history(conn, message, RECENT_TURNS)
    words = own_words(message.body)
    if not history and ticket.subject and not re.match(r"(?i)re:|回复|答复", ticket.subject):
        words = f"{ticket.subject[:200]}\n{words}".strip()
    text = normalise(words)
    customer, unidentified = await _identify(conn, ticket, message, text)
    # A turn about another customer, or with another kind of sender, is not this conversation.
    history = [
        (earlier, turn)
        for earlier, turn in history
        if turn.customer_id in (None, customer and customer.id)
        and (earlier.staff is None) == (message.staff is None)
    ]
    if (
        customer
        and history
        and history[-1][1].outcome == "asked"
        and not history[-1][1].customer_id
    ):
        # We asked a colleague which customer they meant, and their request still stands.
        words = f"{own_words(history.pop()[0].body)}\n{words}"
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
    )


async def _identify(
    conn: Connection, ticket: Ticket, message: Message, text: str
) -> tuple[Customer | None, Unidentified | None]:
    """A customer is whoever the ticket system says wrote. Only staff may name one in the text."""
    if message.staff is None:
        found = await billing.customers_at(conn, message.email) if message.email else []
    else:
        names = _NAME.findall(text)
        found = await billing.customers_named(conn, names)
        if not found and ticket.customer_id and not any("@" in name for name in names):
            found = [await billing.customer(conn, ticket.customer_id)]
        # The outcome goes to the ticket's own customer, who must not hear about another.
        if not ticket.began_in_chat and any(each.id != ticket.customer_id for each in found):
            return None, "not_this_ticket"
    return (found[0], None) if len(found) == 1 else (None, "nobody")
