"""The patterns in `wording.toml`, by name."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from agent.language.text import pattern


def says(name: str, text: str) -> bool:
    return _patterns()[name].search(text) is not None


def before(name: str, text: str) -> str:
    """The text up to the first match, or all of it."""
    found = _patterns()[name].search(text)
    return text[: found.start()] if found else text


def without(name: str, text: str) -> str:
    return _patterns()[name].sub(" ", text)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    written = tomllib.loads((files("agent.triage") / "wording.toml").read_text("utf-8"))
    return {name: pattern(verbose) for name, verbose in written.items()}
