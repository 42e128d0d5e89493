"""A card's buttons on WeCom, which has six at most, one drop-down, no text box and no dialogue."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cards.card import Button, Card, Fact
from cards.wecom.markdown import one_line
from cards.wording import Phrasebook, cut_to_bytes

Json = dict[str, Any]

REFRESH = "refresh"  # the key of the button that stays when there is nothing left to decide
TAKES_CHOICE = ":choice"  # after the token of a button that needs an answer from the drop-down
NO_CHOICE = "-"

_MOST_BUTTONS, _MOST_OPTIONS = 6, 10
_STYLES = {"primary": 1, "plain": 2, "danger": 3}


def offered(card: Card, say: Phrasebook) -> list[Button]:
    return _possible(card, say)[:_MOST_BUTTONS]


def explained(card: Card, say: Phrasebook) -> Iterator[Fact]:
    """What a dialogue would have said, and the commands that stand in for text boxes."""
    for button in offered(card, say):
        label = say("wecom.on_click", button=button.label)
        if button.confirm:
            yield Fact(label, button.confirm.text, is_vital=button.confirm.is_vital)
        if button.caution:
            yield Fact(label, button.caution)
    yield from (Fact("", button.command) for button in card.buttons if button.command)
    if rest := _possible(card, say)[_MOST_BUTTONS:]:
        yield Fact("", say("wecom.no_room", buttons=say.listing(each.label for each in rest)))


def controls(card: Card, say: Phrasebook) -> Json:
    buttons = offered(card, say)
    drawn = [
        {
            "text": one_line(button.label),
            "style": _STYLES[button.style],
            "key": button.token + (TAKES_CHOICE if button.asks else ""),
        }
        for button in buttons
    ]
    # WeCom refuses a card that has no button.
    fields: Json = {
        "button_list": drawn or [{"text": say("wecom.refresh"), "style": 2, "key": REFRESH}]
    }
    if asking := [button for button in buttons if button.asks]:
        # An option's id is its text, so a card still means what it said after our wording changes.
        presets = {cut_to_bytes(each, 128): each for button in asking for each in button.presets}
        # Untouched, it stands on its first option.
        options = {NO_CHOICE: say("wecom.no_choice")} | presets
        fields["button_selection"] = {
            "question_key": "choice",
            "title": one_line(asking[0].asks or "").partition(" (")[0],
            "option_list": [
                {"id": option_id, "text": one_line(text)} for option_id, text in options.items()
            ][:_MOST_OPTIONS],
        }
    return fields


def _possible(card: Card, say: Phrasebook) -> list[Button]:
    """One that needs typing is left out, except that there is always a way to say no."""
    reasons = tuple(say.section("reject_reason").values())
    buttons = (
        replace(each, presets=each.presets or reasons) if each.style == "danger" else each
        for each in card.buttons
        if not (each.command or each.asks_amount)
    )
    return [each for each in buttons if each.presets or not each.asks]
