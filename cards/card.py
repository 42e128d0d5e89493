"""A card, as no platform in particular draws it. Every string in it is plain text."""

from dataclasses import dataclass, replace
from typing import Literal, Self

Tone = Literal["waiting", "working", "good", "bad", "closed"]


@dataclass(frozen=True, slots=True)
class Fact:
    label: str
    text: str
    is_quote: bool = False  # somebody's own words, which moderation may object to
    is_vital: bool = False  # nobody should act on the card without reading all of it


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    token: str
    style: Literal["primary", "danger", "plain"]
    confirm: Fact | None = None  # the title and text of a dialogue
    asks: str | None = None  # the prompt of a text box that has to be filled in
    presets: tuple[str, ...] = ()  # answers to offer where a card can have no text box
    asks_amount: str | None = None  # the prompt of a second box, before that one
    caution: str = ""  # to be read before filling them in
    command: str = ""  # what to type instead, where a card cannot have its boxes


@dataclass(frozen=True, slots=True)
class Link:
    """Both parts are ours, and so the only text on a card that may be markup."""

    label: str
    url: str

    @property
    def markdown(self) -> str:
        return f"[{self.label}]({self.url})"


@dataclass(frozen=True, slots=True)
class Card:
    tone: Tone
    title: str
    subtitle: str = ""
    warnings: tuple[str, ...] = ()
    rows: tuple[tuple[Fact, ...], ...] = ()  # the facts of one row stand side by side
    buttons: tuple[Button, ...] = ()
    footnote: str = ""
    link: Link | None = None

    @property
    def facts(self) -> list[Fact]:
        return [fact for row in self.rows for fact in row]

    def plainer(self, why: str) -> Self:
        """Without anything that people wrote, for when moderation has refused the card."""
        rows = (tuple(fact for fact in row if not fact.is_quote) for row in self.rows)
        # The first button is the one that acts, which nobody should do unread.
        unread = any(fact.is_vital for fact in self.facts)
        return replace(
            self,
            subtitle="",
            warnings=(*self.warnings, why),
            rows=tuple(filter(None, rows)),
            buttons=tuple(
                replace(each, confirm=None) for each in self.buttons[1 if unread else 0 :]
            ),
        )


@dataclass(frozen=True, slots=True)
class Toast:
    tone: Literal["success", "info", "error"]
    text: str
