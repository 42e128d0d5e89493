"""Words that may stand in for one another. Unlike synonyms, they count for less than the word."""

from functools import cache
from importlib.resources import files
from itertools import chain

from agent.knowledge.terms import words

STAND_IN = 0.6  # what one counts for, against 1 for the word itself


def related_to(word: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(_groups_by_word().get(word, ()))) - {word}


@cache
def _groups_by_word() -> dict[str, list[tuple[str, ...]]]:
    found: dict[str, list[tuple[str, ...]]] = {}
    for line in (files("agent.knowledge") / "related.txt").read_text("utf-8").splitlines():
        # An entry that search would cut in two could never match.
        cut = map(words, line.partition("#")[0].split())
        group = tuple(each[0] for each in cut if len(each) == 1)
        for word in group:
            found.setdefault(word, []).append(group)
    return found
