"""Cards and text as Feishu takes them: card JSON 2.0, with no markup that a user could steer."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from cards.card import Button, Card, Fact, Toast, Tone
from cards.wording import cut_to_bytes

Json = dict[str, Any]

REASON_FIELD, AMOUNT_FIELD = "reason", "amount"

_TEMPLATES: dict[Tone, str] = {
    "waiting": "orange",
    "working": "blue",
    "good": "green",
    "bad": "red",
    "closed": "grey",
}
_BUTTON_TYPES = {"primary": "primary_filled", "danger": "danger", "plain": "default"}
# Even a plain text message acts on <at> and [label](url), and shows entities literally.
_INERT = str.maketrans("<[", "＜［")


def text(content: str, calls_on: Sequence[str] = ()) -> Json:
    mentions = "".join(f' <at user_id="{user_id}"></at>' for user_id in calls_on)
    return {"text": cut_to_bytes(content.translate(_INERT), 18_000) + mentions}


def card(view: Card) -> Json:
    elements = [_line(warning, text_color="red") for warning in view.warnings]
    elements += [_row(facts) for facts in view.rows]
    # Names are unique in a card, so each form after the first adds its number to them.
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    elements += [
        _form(button, button.asks, next(suffixes)) if button.asks else _button(button)
        for button in view.buttons
    ]
    if view.footnote:
        elements.append(_note(view.footnote))
    if view.link:
        elements.append({"tag": "markdown", "content": view.link.markdown, "text_size": "notation"})
    header = {"template": _TEMPLATES[view.tone], "title": _plain(view.title)}
    if view.subtitle:
        header["subtitle"] = _plain(view.subtitle)
    return {
        "schema": "2.0",
        "config": {
            "update_multi": True,
            "enable_forward": False,
            "summary": {"content": _plain(view.title)["content"]},
        },
        "header": header,
        "body": {"elements": elements},
    }


def click_answer(toast: Toast, view: Card | None) -> Json:
    answer: Json = {"toast": {"type": toast.tone, "content": toast.text}}
    if view:
        answer["card"] = {"type": "raw", "data": card(view)}
    return answer


def _row(facts: tuple[Fact, ...]) -> Json:
    columns = [
        {
            "tag": "column",
            "width": "weighted",
            "weight": 1,
            "elements": [_note(fact.label), _line(fact.text or "—")],
        }
        for fact in facts
    ]
    return {"tag": "column_set", "flex_mode": "stretch", "columns": columns}


def _button(button: Button) -> Json:
    element: Json = {
        "tag": "button",
        "type": _BUTTON_TYPES[button.style],
        "text": _plain(button.label),
        "behaviors": [{"type": "callback", "value": {"token": button.token}}],
    }
    if button.confirm:
        element["confirm"] = {
            "title": _plain(button.confirm.label),
            "text": _plain(button.confirm.text),
        }
    return element


def _form(button: Button, prompt: str, suffix: str) -> Json:
    elements = [_note(button.caution)] if button.caution else []
    if button.asks_amount:
        elements.append(_box(AMOUNT_FIELD + suffix, button.asks_amount))
    elements.append(_box(REASON_FIELD + suffix, prompt))
    # Some clients submit a form without the button's value, so its name carries the token too.
    submit = _button(button) | {"name": button.token, "form_action_type": "submit"}
    return {"tag": "form", "name": f"form{suffix}", "elements": [*elements, submit]}


def _box(name: str, prompt: str) -> Json:
    return {
        "tag": "input",
        "name": name,
        "required": True,
        "max_length": 1000,
        "placeholder": _plain(prompt),
    }


def typed_in(form: Json, field: str) -> str:
    """From the one form that was submitted, whichever number it has."""
    given = (text for name, text in form.items() if name.partition("_")[0] == field)
    return next((text for text in given if isinstance(text, str) and text), "")


def _note(content: str) -> Json:
    return _line(content, text_size="notation", text_color="grey")


def _line(content: str, **style: str) -> Json:
    return {"tag": "div", "text": _plain(content) | style}


def _plain(content: str) -> Json:
    # A bare address would turn into a link, right above a button that pays.
    return {"tag": "plain_text", "content": content.translate(_INERT).replace("://", "：//")}
