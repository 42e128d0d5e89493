"""Words that may stand in for one another. Unlike synonyms, they count for less than the word."""

from collections import defaultdict
from functools import cache
from importlib.resources import files

from agent.knowledge.terms import words

STAND_IN = 0.6  # what one counts for, against 1 for the word itself


def related_to(word: str) -> frozenset[str]:
    return _related().get(word, frozenset())


@cache
def _related() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for line in (files("agent.knowledge") / "related.txt").read_text("utf-8").splitlines():
        # An entry that search would cut in two could never match.
        cut = map(words, line.partition("#")[0].split())
        group = {each[0] for each in cut if len(each) == 1}
        for word in group:
            found[word] |= group - {word}
    return {word: frozenset(others) for word, others in found.items()}
