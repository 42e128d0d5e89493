"""The card that says what a colleague's own words would do, and waits for a click."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from cards.card import Button, Card, Fact
from cards.signing import Action, Signer
from cards.wording import Phrasebook, excerpt
from db.approvals.interactions import Confirmation, Interaction

LONGEST_TEXT = 2000  # characters of a reply: all of it has to be shown, on either platform


def confirmation_card(
    interaction: Interaction, asked: Confirmation, zone: ZoneInfo, signer: Signer
) -> Card:
    """A token's step is its option's place, from one."""
    say, is_open = Phrasebook(asked.language), interaction.state == "open"
    is_a_choice = len(asked.options) > 1
    facts = [
        Fact(str(place) if is_a_choice else say("own_words.effect"), each.effect)
        for place, each in enumerate(asked.options, start=1)
    ]
    if asked.text:
        text = excerpt(asked.text, LONGEST_TEXT)
        facts.append(Fact(say("card.reply"), text, is_quote=True, is_vital=is_open))
    else:
        written = say("own_words.wrote", name=asked.writer.name)
        facts.append(Fact(written, excerpt(asked.words, 200), is_quote=True))
    title = say("own_words.which" if is_a_choice else "own_words.go_ahead")
    card = Card("waiting", title, rows=tuple((fact,) for fact in facts))

    if interaction.closed_at:
        at = f"{interaction.closed_at.astimezone(zone):%Y-%m-%d %H:%M}"
        status = say(f"own_words.{interaction.state}", name=interaction.closed_by, at=at)
        if is_a_choice and interaction.sent_text:
            status = f"{status} · {interaction.sent_text}"
        return replace(
            card,
            tone="good" if interaction.state == "confirmed" else "closed",
            rows=((Fact(say("card.status"), status),), *card.rows),
        )

    def token(place: int, action: Action) -> str:
        return signer.sign(interaction, place, action, asked.expires_at)

    buttons = [
        Button(
            f"{place} · {each.label}" if is_a_choice else say("own_words.confirm"),
            token(place, "confirm"),
            "primary",
        )
        for place, each in enumerate(asked.options, start=1)
    ]
    return replace(
        card,
        buttons=(*buttons, Button(say("own_words.dismiss"), token(1, "dismiss"), "plain")),
        footnote=say("own_words.not_yet", until=f"{asked.expires_at.astimezone(zone):%H:%M}"),
    )
