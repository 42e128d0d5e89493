"""The card that puts a ticket before the support group."""

from cards.card import Card, Fact
from cards.wording import Phrasebook, mask_emails
from db.outgoing import Handover
from db.records import Ticket


def handover_card(say: Phrasebook, ticket: Ticket, handover: Handover) -> Card:
    facts = [
        Fact(say("card.handover_reason"), handover.reason),
        Fact(say("card.account"), handover.account),
        Fact(say("card.so_far"), handover.summary),
        Fact(say("card.words"), handover.words),
        Fact(say("card.told"), handover.told),
    ]
    return Card(
        tone="waiting",
        title=say("card_title.handover", ticket=mask_emails(ticket.label)),
        subtitle=handover.customer,
        warnings=tuple(say(f"warning.{warning}") for warning in handover.warnings),
        footnote=say(f"category.{handover.category}") if handover.category else "",
        rows=tuple((fact,) for fact in facts if fact.text),
    )
