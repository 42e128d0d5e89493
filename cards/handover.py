"""The card that puts a ticket before the support group."""

from cards.card import Card, Fact
from cards.wording import Phrasebook, excerpt
from db.outgoing import Handover
from db.records import Ticket


def handover_card(say: Phrasebook, ticket: Ticket, handover: Handover) -> Card:
    facts = [
        Fact(say("card.handover_reason"), handover.reason),
        Fact(say("card.words"), handover.words),
        Fact(say("card.told"), handover.told),
    ]
    return Card(
        tone="waiting",
        title=say("card_title.handover", ticket=excerpt(ticket.label)),
        subtitle=handover.customer,
        rows=tuple((fact,) for fact in facts if fact.text),
    )
