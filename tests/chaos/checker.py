"""Judges a fault run by what the stand-ins saw. It imports nothing of the product, and has no
access to its database."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

MAY_SIGN = {"ou_amy", "ou_zhou", "ou_he"}
CONTROLLER = "ou_he"
TWO_SIGNATURES_ABOVE = 1000


@dataclass
class Witnessed:
    """What the people in the run did. The rest is in the stand-ins themselves."""

    acknowledged: set = field(default_factory=set)  # ticket ids
    approvals: list = field(default_factory=list)  # (card, person, payout calls before it)
    answered: set = field(default_factory=set)  # cards on which people did all that they meant to


def faults_in(witnessed, tickets, cards, calls, payouts, payments):
    """`calls` are all the orders that reached the gateway, and `payouts` those that it paid."""
    yield from _in_tickets(witnessed, tickets, payouts)
    yield from _in_payouts(witnessed, calls, payments)
    yield from _in_cards(witnessed, cards, payouts)


def refund_on(card):
    return re.search(r"RF[0-9A-Z]{10}", card.text)[0]


def _in_tickets(witnessed, tickets, payouts):
    paid_invoices = {order["invoice_id"] for order in payouts.values()}
    told = set()
    for ticket_id in sorted(witnessed.acknowledged):
        replies = tickets[ticket_id].replies if ticket_id in tickets else []
        if not replies:
            yield f"no outcome: ticket {ticket_id}"
        if len({each["text"] for each in replies}) < len(replies):
            yield f"answered twice: ticket {ticket_id}"
        for reply in (each for each in replies if each["refund_state"] == "paid"):
            told.add(invoice := re.search(r"L\d+-\d+", reply["text"])[0])
            if invoice not in paid_invoices:
                yield f"told refunded, and not paid: {invoice}"
    for invoice in sorted(paid_invoices - told):
        yield f"paid, and not told: {invoice}"


def _in_payouts(witnessed, calls, payments):
    approvals = defaultdict(list)
    for card, person, calls_before in witnessed.approvals:
        approvals[refund_on(card)].append((person, calls_before))
    keys = defaultdict(set)
    for place, order in enumerate(calls):
        key, payment, amount = order["refund_id"], order["payment_ref"], Decimal(order["amount"])
        keys[payment].add(key)
        signers = {person for person, before in approvals[key[:12]] if before <= place} & MAY_SIGN
        is_large = amount > TWO_SIGNATURES_ABOVE
        if not signers or (is_large and not (len(signers) > 1 and CONTROLLER in signers)):
            yield f"unapproved payout: {key}"
        if amount != payments.get(payment):
            yield f"wrong amount: {key} is {amount}, and the duplicate was {payments.get(payment)}"
    # Counted by the keys sent, since the gateway would refuse the second and so hide it.
    yield from (f"doubled payout: {payment}" for payment, sent in keys.items() if len(sent) > 1)


def _in_cards(witnessed, cards, payouts):
    for refund, count in Counter(map(refund_on, cards)).items():
        if count > 1:
            yield f"second card: {refund}"
    for card in cards:
        refund, is_paid = refund_on(card), refund_on(card) in payouts
        if card.buttons and (is_paid or refund in witnessed.answered):
            yield f"card left open: {refund}"
        elif not card.buttons and not card.text.startswith("已退款" if is_paid else "已驳回"):
            yield f"card without its outcome: {refund}"
