"""Gathers a message's situation from the database."""

import re
from dataclasses import replace
from datetime import date

from agent.conversation.situation import (
    Excess,
    History,
    Situation,
    Unidentified,
    question_open_for,
)
from agent.language.mail import Mail, read_mail, unquoted
from agent.language.patterns import matches
from agent.language.text import language_of, normalise
from agent.settings import AgentConfig
from db.billing import books, customers
from db.billing.customers import Customer
from db.core.connection import Connection
from db.refunds import refunds
from db.tickets import messages, turns
from db.tickets.conversation import About
from db.tickets.messages import Message
from db.tickets.tickets import Ticket
from db.tickets.turns import Turn

RECENT_TURNS = 6
_SHORTEST_ORDER_NUMBER = 8

_NAME = re.compile(r"[a-z0-9](?:[a-z0-9_.+@-]{0,126}[a-z0-9])?")
_SHOP_NUMBER = re.compile(r"#[a-z]*\d+")  # the sign is a part of Shopify's ids
_EARLIER_SUBJECT = re.compile(r"(?i)\W*(?:re|fwd?|aw|sv|回[复覆]|答[复覆]|[转轉][发發寄])\s?[:：]")


async def recall(
    conn: Connection, config: AgentConfig, ticket: Ticket, message: Message, today: date | None
) -> Situation:
    history = await turns.history(conn, message, RECENT_TURNS)
    return await situation_after(conn, history, config, ticket, message, today)


async def situation_after(
    conn: Connection,
    history: History,
    config: AgentConfig,
    ticket: Ticket,
    message: Message,
    today: date | None,
) -> Situation:
    reissues = await refunds.get(conn, message.reissues) if message.reissues else None
    if reissues and (first := await turns.turn_on(conn, reissues.message_id)):
        today = first.asked_on  # our delay does not cost the customer their deadline
    today = today or message.received_at.astimezone(config.timezone).date()
    mail = mail_of(message)
    subject_line = "" if history or _EARLIER_SUBJECT.match(ticket.subject) else ticket.subject[:200]
    text = normalise(f"{subject_line}\n{mail.new}")
    customer, unidentified = await _identify(conn, ticket, message, text)
    if unidentified != "not_this_ticket" and not message.staff:
        customer = await _by_order_number(conn, text, history) or customer
    if reissues:
        customer, unidentified = await customers.customer(conn, reissues.customer_id), None
    # A turn about another customer, or with another kind of sender, is not this conversation.
    history = [
        (earlier, turn)
        for earlier, turn in history
        if (turn.customer_id in (None, customer and customer.id) or _asked_for_the_order(turn))
        and (earlier.staff is None, earlier.verified) == (message.staff is None, message.verified)
    ]
    question = question_open_for(message, history, today)
    if question and await _only_says_who(conn, question.about, message, text):
        mail = replace(mail, new=f"{question.words}\n{mail.new}")  # their request still stands
    theirs = await refunds.of_customer(conn, customer.id) if customer else []
    named = _names_in(text) + [turn.subject.invoice_id or "" for _, turn in history]
    if message.request and message.request.charge_id:
        named.append(message.request.charge_id)
    charges = await books.of_customer(conn, customer.id, named) if customer else []
    may_be_an_owner = not (charges or message.staff or unidentified == "not_this_ticket")
    earlier_texts = (normalise(mail_of(earlier).new) for earlier, _ in history)
    shown = (normalise(each.text) for each in message.pictures)
    return Situation(
        config=config,
        ticket=ticket,
        message=message,
        today=today,
        mail=mail,
        language=language_of(f"{subject_line} {mail.new}".strip())
        or (history[-1][1].language if history else config.language),
        subject_line=subject_line,
        customer=customer,
        unidentified=unidentified,
        may_quote_an_order=may_be_an_owner and await customers.any_are_anonymous(conn),
        charges=charges,
        refunds=theirs,
        origins=await refunds.origins(conn, theirs) if theirs else {},
        history=history,
        reissues=reissues,
        excess=await excess_of(conn, config, ticket, message),
        is_suspect=any(matches("injection", each) for each in (text, *earlier_texts, *shown)),
        names_another_address=_names_another_address(text, ticket, message, customer),
    )


def mail_of(message: Message) -> Mail:
    # What a colleague pastes or quotes is the customer's request, and not an earlier mail.
    return Mail(unquoted(message.body), "", "", True) if message.staff else read_mail(message.body)


def _names_in(text: str) -> list[str]:
    """Each word that may be an address, a phone number or an id."""
    return _NAME.findall(text) + _SHOP_NUMBER.findall(text)


def _names_another_address(
    text: str, ticket: Ticket, message: Message, customer: Customer | None
) -> bool:
    others = text.replace((message.email or "@@").lower(), " ")
    is_passed_on = ticket.is_for_a_program and ticket.customer_id is not None
    if is_passed_on and customer:
        others = others.replace(customer.address.lower(), " ")
    return (is_passed_on or not message.staff) and matches("another_account", others)


async def excess_of(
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


def _asked_for_the_order(turn: Turn) -> bool:
    """The answer to that may well be another customer: the order's anonymous one."""
    return turn.question is not None and turn.question.about is About.ORDER_NUMBER


async def _only_says_who(conn: Connection, asked: About, message: Message, text: str) -> bool:
    """Whether it answers our question about the customer or the order, and asks for nothing new."""
    if asked not in (About.WHICH_CUSTOMER, About.ORDER_NUMBER):
        return False
    if message.request and message.request.customer_id:
        return not message.request.demands_refund
    rest = _NAME.sub("", text)
    if len(rest.split()) > 3 or matches("question", text) or matches("refund", text):
        return False
    if asked is About.ORDER_NUMBER:  # even one that we do not know, which then goes to a person
        return any(map(str.isdigit, text))
    return len(await customers.customers_named(conn, _names_in(text))) == 1


async def _by_order_number(conn: Connection, text: str, history: History) -> Customer | None:
    """An order that came with no owner belongs, unproven, to whoever quotes its number."""
    earlier = [turn.customer_id for _, turn in history[-1:] if turn.customer_id]
    # A short number, such as #1001, could be guessed.
    quoted = [name for name in _NAME.findall(text) if len(name) >= _SHORTEST_ORDER_NUMBER]
    for names in (quoted, earlier):
        if names and len(found := await customers.anonymous_among(conn, names)) == 1:
            return found[0]
    return None


async def _identify(
    conn: Connection, ticket: Ticket, message: Message, text: str
) -> tuple[Customer | None, Unidentified | None]:
    """A customer is whoever the ticket system says wrote. Only staff may name one in the text."""
    if message.staff is None:
        # Someone copied in, or a merged ticket: our reply would be read by the first sender.
        found = await customers.customers_at(conn, message.email) if message.email else []
        is_another = (
            ticket.email and message.email and ticket.email.lower() != message.email.lower()
        )
        if is_another and (
            not found or found != await customers.customers_at(conn, ticket.email or "")
        ):
            return None, "not_this_ticket"
    elif ticket.is_for_a_program and ticket.customer_id:  # a program may pass on anyone's words
        found = [await customers.customer(conn, ticket.customer_id)]
    else:
        names = _names_in(text)
        if message.request and message.request.customer_id:
            found = [await customers.customer(conn, message.request.customer_id)]
        else:
            found = await customers.customers_named(conn, names)
        if not found and ticket.customer_id and not any("@" in name for name in names):
            found = [await customers.customer(conn, ticket.customer_id)]
        # The outcome goes to the ticket's own customer, who must not hear about another.
        if not ticket.began_with_staff and any(each.id != ticket.customer_id for each in found):
            return None, "not_this_ticket"
    return (found[0], None) if len(found) == 1 else (None, "nobody")
