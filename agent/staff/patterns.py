"""The patterns in `patterns.toml`, and the one reading that cannot wait for a job."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from agent.language.text import clauses, normalise, pattern

_LONGEST_STOP = 200  # characters


def has(name: str, text: str) -> bool:
    return _patterns()[name].search(text) is not None


def is_all(name: str, text: str) -> bool:
    return _patterns()[name].fullmatch(text) is not None


def families_in(text: str) -> list[str]:
    return [name for name in _written()["families"] if has(name, text)]


def is_hedged(text: str) -> bool:
    """Whether it supposes, plans, recalls or asks, where an order would simply tell."""
    return any(has(name, text) for name in ("supposition", "later", "earlier", "question"))


def is_a_reason(written: str) -> bool:
    """Of the words after a command's sum. "特批 INV-1 99 是谁提的" only begins like a command."""
    text = normalise(written)
    return not any(has(name, text) for name in ("question", "supposition", "no_reason"))


def is_company_wide(text: str) -> bool:
    return any(has(name, text) for name in ("payouts", "everything", "gateway"))


def is_plain_stop(written: str, *, in_a_tickets_thread: bool) -> bool:
    """Whether it calls for all payouts to stop now, beyond doubt."""
    text = normalise(written[:_LONGEST_STOP])
    if len(written) > _LONGEST_STOP or is_hedged(text) or has("narrows", text):
        return False
    # Under a ticket, "stop the refund" is far more likely to mean that ticket's.
    if in_a_tickets_thread and not has("everything", text):
        return False
    said = [clause.strip("!.~ ") for clause in clauses(text)]
    # So it is after other words, which may be about one customer.
    if len(said) > 1 and not is_company_wide(text):
        return False
    return any(is_all("stop", clause) for clause in said)


@cache
def _written() -> dict[str, dict[str, str]]:
    return tomllib.loads((files("agent.staff") / "patterns.toml").read_text("utf-8"))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {name: pattern(each) for part in _written().values() for name, each in part.items()}
