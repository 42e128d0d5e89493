"""Cards and text as DingTalk takes them: the variables of a template, each at most 1 KB."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from cards.card import Card, Fact
from cards.wording import Phrasebook, cut_to_bytes

Json = dict[str, Any]

# Ships with DingTalk's own SDK, so nothing has to be built. It has buttons and no text box.
BUILT_IN_TEMPLATE = "1366a1eb-bc54-4859-ac88-517c56a9acb1.schema"

_LARGEST_VALUE = 1024
# No escape is documented. With these swapped, nobody can fake a link, a mention or a line of ours.
# Round brackets and "!" are markup only beside square ones, so they can stay.
_INERT = str.maketrans("<>[]*`#|@", "＜＞［］＊｀＃｜＠")
# Inside a word it is no markup, and finance copies ids such as pi_3Nq into the gateway's search.
_LOOSE_UNDERSCORE = re.compile(r"(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def text(content: str) -> str:
    return cut_to_bytes(content, 7000)  # of 15,000, which JSON's escapes count against too


def variables(
    card: Card, say: Phrasebook, *, as_form: bool, called: Mapping[str, str] | None = None
) -> dict[str, str]:
    """`called` are the people to mention, which a form cannot do: each one's name, by their id."""
    # A template has one text box at most, so a button that needs its own is offered as a command.
    commands = "".join(f"\n{button.command}" for button in card.buttons if button.command)
    card = replace(card, buttons=tuple(button for button in card.buttons if not button.command))
    if as_form:
        return _form(card, say, commands)
    return _buttons(replace(card, footnote=card.footnote + commands), called or {})


def space_model(card: Card) -> Json:
    """How it appears outside the chat. Without this, a phone says only "a new message"."""
    gist = card.subtitle or (card.facts[0].text if card.facts else "")
    preview = cut_to_bytes(" ".join(f"{card.title} {gist}".split()), 200)
    return {
        "supportForward": False,
        "notification": {"alertContent": preview, "notificationOff": False},
        "lastMessageI18n": {"ZH_CN": preview, "EN_US": preview},
        "searchSupport": {"searchDesc": preview},
    }


def fits(card: Card, called: Mapping[str, str]) -> bool:
    drawn = (card.title, _markdown(card) + _mentions(called))
    return all(len(each.encode()) <= _LARGEST_VALUE for each in drawn)


def is_shown_whole(fact: Fact, card: Card, *, as_form: bool) -> bool:
    """A form shows too little of a long text to rely on."""
    return not as_form and fact in _fitted(card, _markdown).facts


def click_answer(card: Card | None, say: Phrasebook, *, as_form: bool) -> Json:
    if card is None:
        return {}
    return {
        "cardUpdateOptions": {"updateCardDataByKey": True},
        "cardData": {"cardParamMap": variables(card, say, as_form=as_form)},
    }


def _buttons(card: Card, called: Mapping[str, str]) -> dict[str, str]:
    def markdown(shown: Card) -> str:
        return _markdown(shown) + _mentions(called)

    buttons = [
        {"text": label, "color": colour, "id": button_id, "request": True}
        for label, colour, button_id in _choices(card)
    ]
    return {
        "title": cut_to_bytes(_inert(card.title), _LARGEST_VALUE),
        "markdown": markdown(_fitted(card, markdown)),
        "tips": cut_to_bytes(card.footnote, _LARGEST_VALUE),
        "sys_full_json_obj": _json({"msgButtons": buttons}),
    }


def _choices(card: Card) -> Iterator[tuple[str, str, str]]:
    for button in card.buttons:
        if button.asks is None:
            yield button.label, "blue" if button.style == "primary" else "gray", button.token
        for number, preset in enumerate(button.presets):
            yield f"{button.label} · {preset}", "gray", f"{button.token}:{number}"


def _markdown(card: Card) -> str:
    lines = [_inert(line) for line in (card.subtitle, *card.warnings) if line]
    lines += [f"**{_inert(fact.label)}** {_inert(fact.text)}" for fact in card.facts]
    return "\n\n".join([*lines, card.link.markdown] if card.link else lines)


def _mentions(called: Mapping[str, str]) -> str:
    """As many as fit in half of a card. The others are notified all the same."""
    tags = [f"<a atId={user_id}>{_inert(name)}</a>" for user_id, name in called.items()]
    while len(" ".join(tags).encode()) > _LARGEST_VALUE // 2:
        tags.pop()
    return "\n\n" + " ".join(tags) if tags else ""


def _form(card: Card, say: Phrasebook, commands: str) -> dict[str, str]:
    def form(shown: Card) -> str:
        options = [{"value": button.token, "text": button.label} for button in card.buttons]
        fields: list[Json] = [
            {
                "name": "details",
                "type": "TEXT_AREA",
                "readOnly": True,
                "defaultValue": _plain(shown)
                + commands
                + (f"\n{card.link.url}" if card.link else ""),
            },
            {
                "name": "decision",
                "label": say("button.decision"),
                "type": "CHECKBOX_GROUP",
                "required": True,
                "options": options,
            },
        ]
        fields += [
            {"name": "reason", "label": button.asks, "type": "TEXT_AREA"}
            for button in card.buttons
            if button.asks
        ]
        return _json({"fields": fields if options else []})

    # Only two lines of the description show: first the warnings, or the outcome once there is one.
    facts = (
        card.facts
        if card.buttons
        else sorted(card.facts, key=lambda fact: "✓" not in fact.text and "✕" not in fact.text)
    )
    described = replace(card, subtitle="", rows=tuple((fact,) for fact in facts))
    details = replace(card, subtitle="", warnings=(), rows=card.rows[1:] or card.rows)
    return {
        "question_id": "supportpilot",
        "question_title": cut_to_bytes(f"{card.title} {card.subtitle}".strip(), _LARGEST_VALUE),
        "question_desc": _plain(_fitted(described, _plain)),
        "card_status": "pending" if card.buttons else "submitted",
        "form_btn_text": say("button.submit"),
        "form": form(_fitted(details, form)),
    }


def _plain(card: Card) -> str:
    lines = [f"{fact.label}: {' '.join(fact.text.split())}" for fact in card.facts]
    return "\n".join([*card.warnings, *lines])


def _fitted(card: Card, draw: Callable[[Card], str]) -> Card:
    """Shortens the longest fact until it all fits: people's words first, and our figures last."""
    facts = card.facts
    while len(draw(card).encode()) > _LARGEST_VALUE and facts:
        sizes = [len(fact.text.encode()) for fact in facts]
        place = max(range(len(facts)), key=lambda at: sizes[at] * (2 if facts[at].is_quote else 1))
        if sizes[place] <= 24:
            facts.pop()
        else:
            facts[place] = replace(
                facts[place], text=cut_to_bytes(facts[place].text, sizes[place] * 7 // 8)
            )
        card = replace(card, rows=tuple((fact,) for fact in facts))
    return card


def _inert(content: str) -> str:
    content = _LOOSE_UNDERSCORE.sub("＿", content.translate(_INERT))
    return " ".join(content.replace("://", "：//").split())


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
