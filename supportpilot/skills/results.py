"""What a skill gives back. All of its text is plain, and is never read as markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel


@dataclass(frozen=True, slots=True)
class File:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Fact:
    """A line on a card."""

    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Proposal:
    """One of the skill's actions, for people to sign. Their signatures cover all of it."""

    action: str  # its name
    arguments: BaseModel
    facts: Sequence[Fact] = ()  # what the card shows. Without any, it shows the arguments
    also_signed_by: Sequence[str] = ()  # roles, after those that the action always needs


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    files: Sequence[File] = ()  # for staff, and for whoever signs the proposal
    proposal: Proposal | None = None
    hand_over: str = ""  # why a person has to take this customer's ticket


class Declined(Exception):
    """Raise it to stop, having changed nothing. Whoever asked reads its text."""


class NotAllowed(Declined):
    """The tool is switched off, or is not for the asker's roles."""


class TimedOut(Declined):
    """The tool took longer than it may."""
