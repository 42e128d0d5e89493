"""A risk. It holds a span and not a quote, so what it quotes is always the file's own text."""

from dataclasses import dataclass
from typing import Literal

from supportpilot.desks.contracts.clauses import Clause
from supportpilot.desks.contracts.text import Span

Level = Literal["high", "medium", "low"]
LEVELS: tuple[Level, ...] = ("high", "medium", "low")


@dataclass(frozen=True, slots=True)
class Finding:
    clause: Clause
    span: Span
    level: Level
    title: str
    reason: str
    suggestion: str  # in the clause's language
    rule: str | None = None  # None if a model found it

    @property
    def rank(self) -> int:
        """The highest level has the lowest."""
        return LEVELS.index(self.level)
