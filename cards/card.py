"""A card, as no platform in particular draws it. Every string in it is plain text."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["waiting", "working", "good", "bad", "closed"]


@dataclass(frozen=True, slots=True)
class Fact:
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    token: str
    style: Literal["primary", "danger"]
    confirm: Fact | None = None  # the title and text of a dialogue
    asks: str | None = None  # the prompt of a text box that has to be filled in


@dataclass(frozen=True, slots=True)
class Card:
    tone: Tone
    title: str
    subtitle: str = ""
    warnings: tuple[str, ...] = ()
    rows: tuple[tuple[Fact, ...], ...] = ()  # the facts of one row stand side by side
    buttons: tuple[Button, ...] = ()
    footnote: str = ""


@dataclass(frozen=True, slots=True)
class Toast:
    tone: Literal["success", "info", "error"]
    text: str
