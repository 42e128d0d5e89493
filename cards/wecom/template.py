"""The template card. How a client cuts long text is not known, so a fact is whole or absent."""

import hashlib
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from cards.card import Button, Card, Fact
from cards.signing import Token
from cards.wecom import buttons
from cards.wecom.markdown import code_for, one_line
from cards.wording import Phrasebook
from db.outbox.wecom_posts import Shown

Json = dict[str, Any]

# The lengths that WeCom advises, in columns, of which a Chinese character takes two.
_TITLE, _SUBTITLE, _BODY, _LABEL, _VALUE = 52, 60, 224, 10, 52
_MOST_ROWS = 6
_WARNING = "⚠"


@dataclass(frozen=True, slots=True)
class Drawn:
    card: Json
    unsaid: list[Fact]  # neither on it nor in a message, and so for a new one
    is_whole: bool  # it needs no message at all


def facts_of(card: Card, say: Phrasebook) -> list[Fact]:
    """All that there is to read under its title."""
    return [
        *(Fact(_WARNING, each.lstrip(f"{_WARNING} "), is_vital=True) for each in card.warnings),
        *card.facts,
        *buttons.explained(card, say),
        *([Fact("", card.footnote)] if card.footnote else []),
    ]


def news_in(card: Card, say: Phrasebook, told: Collection[str]) -> list[Fact]:
    return [fact for fact in facts_of(card, say) if _mark(fact) not in told]


def marks_of(facts: Iterable[Fact]) -> frozenset[str]:
    return frozenset(map(_mark, facts))


def shown(card: Card, say: Phrasebook, before: Shown, written: Iterable[Fact] = ()) -> Shown:
    """What a chat knows once it has seen this card, and a message with what is `written`."""
    return Shown(
        title=digest(card.title),
        tone=card.tone,
        is_open=bool(card.buttons),
        buttons=frozenset(map(_button_mark, buttons.offered(card, say))),
        facts=before.facts | marks_of(facts_of(card, say)),
        written=before.written | marks_of(written),
    )


def draw(
    card: Card, say: Phrasebook, task_id: str, written: Collection[str] = (), note: str = ""
) -> Drawn:
    """Room goes first to the warnings, and then to the facts that no message has."""
    facts, only_here = facts_of(card, say), news_in(card, say, written)
    pointer, code = say("wecom.read_above"), f"#{code_for(task_id)}"
    body: list[str] = []
    rows: dict[Fact, list[Json]] = {}
    left_out = []
    for fact in sorted(facts, key=lambda each: (each.label != _WARNING, each not in only_here)):
        as_rows, line = _as_rows(fact), _as_line(fact)
        is_wanted = fact in only_here or fact.label == _WARNING
        if as_rows and len(as_rows) + sum(map(len, rows.values())) <= _MOST_ROWS:
            rows[fact] = as_rows
        elif is_wanted and line and _width(" ".join([*body, line, pointer, code])) <= _BODY:
            body.append(line)
        else:
            left_out.append(fact)

    title, subtitle = one_line(card.title), one_line(card.subtitle)
    heading = {"title": _cut(title, _TITLE), "desc": _cut(subtitle, _SUBTITLE)}
    unsaid = [fact for fact in facts if fact in left_out and fact in only_here]
    is_whole = not left_out and heading == {"title": title, "desc": subtitle}
    drawn = {
        "card_type": "button_interaction",
        "task_id": task_id,
        "main_title": {name: text for name, text in heading.items() if text},
        "sub_title_text": "\n".join([*body, code if is_whole else f"{pointer} {code}"]),
        **buttons.controls(card, say),
    }
    if note:
        drawn["quote_area"] = {"quote_text": one_line(note)}
    if rows:
        drawn["horizontal_content_list"] = [row for each in facts for row in rows.pop(each, [])]
    if card.link and card.link.url.startswith("https://"):
        drawn["card_action"] = {"type": 1, "url": card.link.url}
    return Drawn(drawn, unsaid, is_whole)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _mark(fact: Fact) -> str:
    return digest(fact.label, fact.text)


def _button_mark(button: Button) -> str:
    """Without its token's expiry, which for some cards moves on each day."""
    token = Token.parse(button.token)
    return digest(button.label, token and (token.action, token.step, token.key_id))


def _as_rows(fact: Fact) -> list[Json]:
    """A row for each of its lines, or none if it cannot be shown so."""
    label, lines = one_line(fact.label), list(filter(None, map(one_line, fact.text.splitlines())))
    if label in ("", _WARNING) or _width(label) > _LABEL or (fact.is_quote and len(lines) > 1):
        return []
    if any(_width(line) > _VALUE for line in lines):
        return []
    return [{"keyname": label, "value": line} for line in lines]


def _as_line(fact: Fact) -> str:
    """Empty if it has several lines, which must not pass for facts of their own."""
    if len(fact.text.strip().splitlines()) > 1:
        return ""
    return one_line(f"{fact.label}{': ' if fact.label not in ('', _WARNING) else ' '}{fact.text}")


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def _cut(text: str, columns: int) -> str:
    """At a space if there is one, so that half an amount is never taken for the whole."""
    if _width(text) <= columns:
        return text
    text = text[:columns]
    while _width(text) >= columns:
        text = text[:-1]
    return (text.rpartition(" ")[0] or text.rstrip("0123456789.,")) + "…"
