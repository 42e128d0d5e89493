"""Whether two questions are the same one: by their words, or by an embedding model's vectors."""

from collections.abc import Iterator, Sequence, Set
from math import sqrt

import numpy as np
from numpy.typing import NDArray

# Both are cosines, and strict: a question in the wrong group would leave the list unanswered.
# "SSO?" and "Do you support SSO?" just pass the first.
_ALIKE_IN_WORDS = 0.7
_ALIKE_IN_MEANING = 0.7


def are_alike(first: Set[str], second: Set[str]) -> bool:
    """Each is the set of a text's `words`."""
    shared = len(first & second)
    return shared > 0 and shared / sqrt(len(first) * len(second)) >= _ALIKE_IN_WORDS


def alike_in_words(texts: Sequence[Set[str]]) -> NDArray[np.bool_]:
    """`are_alike` for every pair at once."""
    holders: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        for word in text:
            holders.setdefault(word, []).append(place)
    shared = np.zeros((len(texts), len(texts)), np.float32)
    for places in holders.values():
        shared[np.ix_(places, places)] += 1
    lengths = np.sqrt([max(len(text), 1) for text in texts], dtype=np.float32)
    shared /= lengths
    shared /= lengths[:, None]
    return shared >= _ALIKE_IN_WORDS


def groups_of(alike: NDArray[np.bool_]) -> Iterator[list[int]]:
    """The places in each group. A group is the first text left, and all that are like it."""
    np.fill_diagonal(alike, True)
    is_free = np.ones(len(alike), bool)
    for place in range(len(alike)):
        if is_free[place]:
            members = np.flatnonzero(alike[place] & is_free)
            is_free[members] = False
            yield members.tolist()


def alike_in_meaning(vectors: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For every pair of unit vectors."""
    return vectors @ vectors.T >= _ALIKE_IN_MEANING
