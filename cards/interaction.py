"""The cards that put something before the support group: a hand-over, a draft, an offer, a test."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from cards.card import Button, Card, Fact
from cards.confirmation import confirmation_card
from cards.handover import handover_buttons, with_handover
from cards.refund import card_expiry
from cards.signing import Action, Signer
from cards.wording import Phrasebook, excerpt, mask_emails
from db.approvals.interactions import Confirmation, GoodsBack, Interaction, Offer
from db.outbox.payloads import Handover, Reply

ACTIONS: dict[str, tuple[Action, ...]] = {
    "handover": ("send", "edit", "claim"),
    "reply": ("send", "edit", "discard"),
    "setup_test": ("test",),
    "goods_back": ("received",),
    "confirmation": ("confirm", "dismiss"),
    "offer": ("learn", "revise", "skip"),
}
_WITH_A_TEXT_BOX = ("edit", "revise")
_CAME_TO_NOTHING = ("discarded", "overtaken", "replaced", "dropped", "skipped")


def interaction_card(
    interaction: Interaction,
    label: str,
    say: Phrasebook,
    zone: ZoneInfo,
    signer: Signer,
    now: datetime,
) -> Card:
    """`label` is its ticket's."""
    content, label = interaction.content, mask_emails(label)
    if isinstance(content, Confirmation):
        return confirmation_card(interaction, content, zone, signer)
    card = Card("waiting", say(f"card_title.{content.kind}", ticket=label))
    if isinstance(content, Handover):
        card = with_handover(card, interaction, content, label, say)
    elif isinstance(content, GoodsBack):
        card = replace(
            card,
            rows=((Fact(say("card.goods"), content.goods, is_quote=True),),),
            footnote=say("card.footnote", refund=content.refund_id, ticket=label),
        )
    elif isinstance(content, Offer):
        card = _with_offer(card, content, label, say, is_open=interaction.state == "open")
    elif isinstance(content, Reply):
        text = excerpt(interaction.sent_text or content.text, 5000)
        fact = Fact(say("card.reply"), text, is_quote=True, is_vital=interaction.state == "open")
        card = replace(card, rows=((fact,),), footnote=say("card.how_to_edit", ticket=label))

    if interaction.closed_at:
        at = f"{interaction.closed_at.astimezone(zone):%Y-%m-%d %H:%M}"
        status = say(
            f"prompt_status.{interaction.state}", name=interaction.closed_by, at=at, ticket=label
        )
        titles = "closed_title" if content.kind in say.section("closed_title") else "card_title"
        return replace(
            card,
            title=say(f"{titles}.{content.kind}", ticket=label),
            tone="closed" if interaction.state in _CAME_TO_NOTHING else "good",
            rows=((Fact(say("card.status"), status),), *card.rows),
            footnote="",
        )
    if isinstance(content, Handover):
        return replace(card, buttons=handover_buttons(interaction, content, say, signer, now))
    buttons = (
        Button(
            say(f"button.{action}"),
            signer.sign(interaction, 1, action, card_expiry(now)),
            "primary" if place == 0 else "danger" if action == "discard" else "plain",
            asks=say(f"button.{action}_prompt") if action in _WITH_A_TEXT_BOX else None,
        )
        for place, action in enumerate(ACTIONS[content.kind])
    )
    return replace(card, buttons=tuple(buttons))


def _with_offer(card: Card, offer: Offer, label: str, say: Phrasebook, *, is_open: bool) -> Card:
    facts = (
        Fact(say(f"learning.{name}"), mask_emails(text), is_quote=True, is_vital=is_open)
        for name, text in (("question", offer.question), ("answer", offer.answer))
    )
    return replace(
        card,
        subtitle=say("console.ticket", label=label) if label else "",
        warnings=(say("learning.replaces"),) if offer.replaces and is_open else (),
        rows=tuple((fact,) for fact in facts),
        footnote=say("learning.check_first"),
    )
