"""Which passages have which terms, as one sorted array of 64-bit numbers.

Each number holds a term's checksum (32 bits), a passage's place (24) and a count (8). That takes a
tenth of the memory of Python's own sets, and building it is one sort.
"""

from collections import Counter
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from agent.knowledge.terms import terms
from db.knowledge.help_centre import Passage

Numbers = NDArray[np.uint64]
Places = NDArray[np.intp]

_MOST_COUNT, _MOST_PLACES = 0xFF, 0xFFFFFF


def pack_terms(passage: Passage) -> bytes:
    """A passage's numbers, with the place left empty."""
    counts = Counter(terms(f"{passage.full_title}\n{passage.asked_as}\n{passage.text}"))
    numbers = [_first_of(term) | min(count, _MOST_COUNT) for term, count in counts.items()]
    return np.array(numbers, "<u8").tobytes()


def placed(packed: bytes, place: int) -> Numbers:
    numbers: Numbers = np.frombuffer(packed, "<u8") | np.uint64(place << 8)
    return numbers


def counts_in(numbers: Numbers) -> NDArray[np.float32]:
    return (numbers & _MOST_COUNT).astype(np.float32)


class Postings:
    def __init__(self, numbers: Numbers) -> None:
        numbers.sort()
        self._numbers = numbers

    def of(self, term: str) -> tuple[Places, NDArray[np.float32]]:
        """The places of the passages that have it, in order, and how often each has it."""
        first = _first_of(term)
        bounds = np.array([first, first | 0xFFFFFFFF], np.uint64)
        found = self._numbers[slice(*self._numbers.searchsorted(bounds))]
        return (found >> 8 & _MOST_PLACES).astype(np.intp), counts_in(found)


def _first_of(term: str) -> int:
    return crc32(term.encode()) << 32
