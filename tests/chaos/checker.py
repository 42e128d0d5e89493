"""Judges a fault run by what the stand-ins saw. It imports nothing of the product, and has no
access to its database."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

MAY_SIGN = {"ou_amy", "ou_zhou", "ou_he"}
CONTROLLER = "ou_he"
TWO_SIGNATURES_ABOVE = 1000

PAYOUT_IS_CHECKED = "已核对：已退款"
AWAITS_A_DECISION = "等待审核"
_TOLD_REFUNDED = re.compile(r"您的退款 ¥([\d,.]+)（\S+ (L\d+-\d)）已退回")
_TOLD_DONE = "已为您办好"
_OUTCOMES = re.compile("已退款|已完成|已驳回|未能执行")


class Fault(NamedTuple):
    kind: str
    where: str  # the gateway, helpdesk, platform or way of running an action
    what: str


class Order(NamedTuple):
    """A request for a refund that reached a gateway, whatever became of it."""

    at: float
    gateway: str
    key: str
    payment: str
    amount: Decimal


class ActionCall(NamedTuple):
    at: float
    way: str
    customer: str
    key: object  # calls under one key are carried out once


class Ticket(NamedTuple):
    name: str  # its channel, and its id there
    replies: Callable[[], list[str]]


class Card(NamedTuple):
    platform: str
    subject: str
    customer: str
    message: object
    is_a_query: bool = False  # about a payout that got no answer

    @classmethod
    def of(cls, platform, message):
        subject = re.search(r"(?:RF|AC)[0-9A-Z]{10}", message.text)
        customer = re.search(r"\bL\d+\b", message.text)
        return cls(platform, subject[0], customer[0], message)

    @property
    def title(self):
        return self.message.text.partition("\n")[0]

    @property
    def outcome(self):
        """A card on WeCom changes only when it is clicked, so a later message may have to tell."""
        if self.platform == "wecom":
            found = _OUTCOMES.search(self.title + self.message.own_text.partition("\n")[0])
        else:
            found = None if self.message.buttons else _OUTCOMES.search(self.title)
        return found[0] if found else None


@dataclass
class Seen:
    """What the people in the run did, and what reached the stand-ins."""

    customers: dict  # by id
    tickets: dict = field(default_factory=lambda: defaultdict(list))  # acknowledged, by customer
    cards: dict = field(default_factory=lambda: defaultdict(list))  # by refund or action
    approvals: dict = field(default_factory=lambda: defaultdict(dict))  # who first pressed when
    decided: set = field(default_factory=set)  # on which people did all that they meant to
    orders: list = field(default_factory=list)
    action_calls: list = field(default_factory=list)


def faults_in(seen, paid_keys):
    """`paid_keys` are those of the orders that a gateway has paid."""
    payouts = list({each.key: each for each in seen.orders if each.key in paid_keys}.values())
    return [
        *_in_tickets(seen),
        *_in_requests(seen, payouts),
        *_in_orders(seen, payouts),
        *_in_sums(seen),
        *_in_actions(seen),
        *_in_what_was_told(seen, payouts),
        *_in_cards(seen, payouts),
    ]


def _payer_of(seen, payment):
    return seen.customers[payment.removeprefix("pay_").partition("-")[0]]


def _signers(seen, subject, before):
    return {person for person, at in seen.approvals[subject].items() if at < before} & MAY_SIGN


def _paid_before(seen, payouts):
    """By refund: what its customer got from earlier ones, which counts toward its tier."""
    amounts = {each.key[:12]: each.amount for each in payouts}
    before, so_far = defaultdict(Decimal), defaultdict(Decimal)
    for subject, (card, *_) in seen.cards.items():
        before[subject] = so_far[card.customer]
        so_far[card.customer] += amounts.get(subject, 0)
    return before


def _in_tickets(seen):
    for customer_id, tickets in seen.tickets.items():
        channel = seen.customers[customer_id].channel
        for ticket in tickets:
            replies = ticket.replies()
            if not replies:
                yield Fault("no outcome", channel, ticket.name)
            if len(set(replies)) < len(replies):
                yield Fault("answered twice", channel, ticket.name)


def _in_requests(seen, payouts):
    """Each reaches a card. After a rejection, the rest of an order is for a person to decide."""
    with_cards = Counter(cards[0].customer for cards in seen.cards.values())
    refunded = {_payer_of(seen, each.payment).id for each in payouts}
    for customer_id, tickets in seen.tickets.items():
        customer = seen.customers[customer_id]
        requests = (customer.wish != "question") + (customer.has_order and customer_id in refunded)
        if with_cards[customer_id] < min(len(tickets), requests):
            told = [text for ticket in tickets for text in ticket.replies()]
            yield Fault("no card", customer.channel, f"{customer_id}, who was told {told}")


def _in_orders(seen, payouts):
    paid_before = _paid_before(seen, payouts)
    for order in seen.orders:
        customer, signers = _payer_of(seen, order.payment), _signers(seen, order.key[:12], order.at)
        is_large = order.amount + paid_before[order.key[:12]] > TWO_SIGNATURES_ABOVE
        if not signers or (is_large and not (len(signers) > 1 and CONTROLLER in signers)):
            yield Fault("unapproved payout", order.gateway, order.key)
        if order.amount not in customer.owed.get(order.payment, []):
            yield Fault("wrong amount", order.gateway, f"{order.key}, {order.amount}")
        if order.gateway != customer.gateway:
            yield Fault("wrong gateway", order.gateway, order.key)


def _in_sums(seen):
    """By the keys that were sent, since a gateway that refuses one too many would hide it."""
    by_payment = defaultdict(dict)
    for order in seen.orders:
        by_payment[order.payment][order.key] = order.amount
    for payment, by_key in by_payment.items():
        customer, amounts = _payer_of(seen, payment), list(by_key.values())
        if len(set(amounts)) < len(amounts):  # no two lines of an order have one price
            yield Fault("doubled payout", customer.gateway, payment)
        if sum(amounts) > sum(customer.owed.get(payment, [])):
            yield Fault("refunds add up to too much", customer.gateway, payment)


def _in_actions(seen):
    subjects, keys = defaultdict(set), defaultdict(set)
    for subject, (card, *_) in seen.cards.items():
        subjects[card.customer].add(subject)
    for call in seen.action_calls:
        keys[call.way, call.customer].add(call.key)
        if not any(_signers(seen, subject, call.at) for subject in subjects[call.customer]):
            yield Fault("unapproved action", call.way, call.customer)
    for (way, customer), used in keys.items():
        if len(used) > 1:
            yield Fault("action done twice", way, customer)


def _in_what_was_told(seen, payouts):
    happened = {(each.payment, each.amount) for each in payouts}
    happened |= {(each.customer, "action") for each in seen.action_calls}
    told = set()
    for customer, tickets in seen.tickets.items():
        for text in (text for ticket in tickets for text in ticket.replies()):
            for amount, charge in _TOLD_REFUNDED.findall(text):
                told.add((f"pay_{charge}", Decimal(amount.replace(",", ""))))
            if _TOLD_DONE in text:
                told.add((customer, "action"))
    for kind, found in (("told, and not done", told - happened), ("not told", happened - told)):
        for name, what in found:
            yield Fault(kind, _payer_of(seen, name).channel, f"{name}, {what}")


def _in_cards(seen, payouts):
    paid = {each.key[:12] for each in payouts}
    served = {each.customer for each in seen.action_calls}
    paid_before = _paid_before(seen, payouts)
    for subject, cards in seen.cards.items():
        # Where there may be two, the outcome is told under the one that the product recorded.
        card = next((each for each in cards if each.outcome), cards[-1])
        most = _most_cards(card, seen.customers[card.customer], paid_before[subject])
        if (posted := sum(not each.is_a_query for each in cards)) > most:
            yield Fault("second card", card.platform, f"{subject} of {card.customer} has {posted}")
        is_done = subject in paid if subject.startswith("RF") else card.customer in served
        if card.outcome is None and (is_done or subject in seen.decided):
            yield Fault("card left open", card.platform, f"{subject}, {card.title}")
        elif card.outcome and is_done != (card.outcome in ("已退款", "已完成")):
            yield Fault("card with a wrong outcome", card.platform, f"{subject}, {card.title}")


def _most_cards(card, customer, paid_before):
    """On WeCom a second step has a card of its own, unless the first one's click brought it."""
    is_large = bool(customer.owed) and max(customer.prices) + paid_before > TWO_SIGNATURES_ABOVE
    return 2 if card.platform == "wecom" and (is_large or customer.wish == "MCP action") else 1
