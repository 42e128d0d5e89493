"""What a hand-over's card says, and its buttons."""

from dataclasses import replace
from datetime import datetime

from cards.card import Button, Card, Fact
from cards.refund import card_expiry
from cards.signing import Action, Signer
from cards.wording import Phrasebook, excerpt
from db.approvals.interactions import Interaction
from db.outbox.payloads import Handover


def with_handover(
    card: Card, interaction: Interaction, handover: Handover, label: str, say: Phrasebook
) -> Card:
    category = say(f"category.{handover.category}") if handover.category else ""
    gist = handover.gist and say("handover_card.gist_text", category=category, words=handover.gist)
    tried = "\n".join(handover.tried) or (handover.gist and say("tried.nothing"))
    told = "drafted" if handover.is_told_in_a_draft else "told"
    facts = [
        Fact(say(name), text, is_quote=True)
        for name, text in (
            ("handover_card.gist", gist),
            ("card.handover_reason", handover.reason),
            ("handover_card.earlier_reasons", "\n".join(handover.earlier_reasons)),
            ("card.words", "" if handover.words == handover.gist else handover.words),
            ("card.so_far", handover.summary),
            ("handover_card.tried", tried),
            (f"handover_card.{told}", handover.told),
            ("card.account", handover.account),
        )
    ]
    reply = excerpt(interaction.sent_text or handover.suggested_reply, 5000)
    if interaction.state == "open":
        facts.append(
            Fact(say("handover_card.suggested_reply"), reply, is_quote=True, is_vital=True)
        )
    elif interaction.state == "sent":
        facts.append(Fact(say("handover_card.sent_reply"), reply, is_quote=True))
    return replace(
        card,
        subtitle=handover.customer,
        warnings=tuple(say(f"warning.{warning}") for warning in handover.warnings),
        rows=tuple((fact,) for fact in facts if fact.text),
        footnote=say("card.how_to_edit", ticket=label) if reply else "" if gist else category,
    )


def handover_buttons(
    interaction: Interaction, handover: Handover, say: Phrasebook, signer: Signer, now: datetime
) -> tuple[Button, ...]:
    def token(action: Action) -> str:
        return signer.sign(interaction, 1, action, card_expiry(now))

    claim = Button(say("button.claim"), token("claim"), "primary")
    if not handover.suggested_reply:
        return (claim,)
    return (
        Button(say("handover_card.send"), token("send"), "plain"),
        Button(say("handover_card.edit"), token("edit"), "plain", asks=say("button.edit_prompt")),
        claim,
    )
