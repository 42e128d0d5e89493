"""The patterns in `patterns.toml`, by name."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from agent.language.text import normalise, pattern


def matches(name: str, text: str) -> bool:
    return _patterns()[name].search(text) is not None


def mentions_refund(text: str) -> bool:
    return matches("refund", without("not_money", text))


def may_want_money(message: str) -> bool:
    """A glance at a message as it was written. It decides only how soon the message is read."""
    text = normalise(message[:500])
    return speaks_of_returning(text) or matches("duplicate", text)


def speaks_of_returning(text: str) -> bool:
    """Money or goods."""
    return mentions_refund(text) or matches("demands_a_return", text)


def keeps_something(text: str) -> bool:
    return matches("keeps", without("quitting", text))


def split_at(name: str, text: str) -> list[str]:
    return _patterns()[name].split(text)


def without(name: str, text: str) -> str:
    return _patterns()[name].sub(" ", text)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    written = tomllib.loads((files("agent.language") / "patterns.toml").read_text("utf-8"))
    return {name: pattern(verbose) for name, verbose in written.items()}
