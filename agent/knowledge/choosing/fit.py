"""Measures how a passage fits a question, in both directions."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from agent.knowledge.choosing.question import (
    KINDS_OF_ANSWER,
    Question,
    Word,
    tells_of_trouble,
    weigh,
)
from agent.knowledge.index import Index
from agent.knowledge.related import STAND_IN, related_to
from agent.knowledge.terms import Reading, is_chinese, read
from agent.language.text import normalise, sentences
from db.knowledge.help_centre import Passage

# A heading often holds two questions, or two names for one thing.
_ALTERNATIVES = re.compile(r"[，,？?、]| or |[和与或]")
# What a word counts for, against 1 in a heading or an `asked:` line.
_IN_TEXT = 0.8
_IN_PIECES = 0.8  # its characters are there but apart, as 合开 is in 合并开票


@dataclass(frozen=True, slots=True)
class Fit:
    shared: frozenset[Word]
    amount: float  # the weight of the question's words that the passage has
    coverage: float  # the same as a share of the question; the part that asks counts extra
    heading: float  # the share of the passage's heading that the question has
    sentence: float  # the most of the question that one of its sentences has, with the headings
    asked: float  # the share of the part that asks which the passage has
    wording: float  # how like the heading or an `asked:` line it reads, filler and all
    pairs: int  # words, or Chinese characters, that stand side by side in both
    missing: float  # the weight of the subjects asked about that the passage lacks
    foreign: float  # the share of the question that is foreign subjects
    is_hint_only: bool  # no shared word is in what the customer would read
    gives_kind_asked: bool  # a price or a length of time is asked for, and the passage offers one
    agrees_on_trouble: bool  # both tell of trouble, or neither does


@dataclass(frozen=True, slots=True)
class _ReadPassage:
    heading: str
    headed: Reading
    shown: Reading
    wordings: tuple[Reading, ...]
    sentences: tuple[Reading, ...]
    kinds_given: frozenset[str]
    is_trouble: bool


def measure_fit(index: Index, question: Question, passage: Passage) -> Fit:
    its = _read_passage(passage)
    given = {word for word in question.words if word.text in its.kinds_given}
    # Not every passage of an article called "Pricing" states a price.
    possible = given | {word for word in question.words if word.text not in KINDS_OF_ANSWER}
    shown = given | {word for word in possible if its.shown.has(word.text)}
    headed = {word for word in possible if its.headed.has(word.text)}
    shared = frozenset(shown | headed)

    stood_in_for = {
        word for word in possible - shared if any(map(its.shown.has, related_to(word.text)))
    }

    def found(word: Word) -> float:
        if word in shared:
            return word.weight * (1 if word in headed else _IN_TEXT)
        if word not in possible:
            return 0
        return max(_weight_in(its.headed, word), _weight_in(its.shown, word))

    def share_found(some: frozenset[Word]) -> float:
        return math.fsum(map(found, some)) / (_weight(some) or 1)

    def share_in(sentence: Reading) -> float:
        near = (word for word in shared if word in headed or sentence.has(word.text))
        return _weight(near) / (_weight(question.words) or 1)

    heading = weigh(index, its.heading)
    heading_asked = math.fsum(_weight_in(question.reading, word) for word in heading)
    foreign = _weight(word for word in question.words - shared - stood_in_for if word.is_foreign)
    return Fit(
        shared=shared,
        amount=math.fsum(map(found, question.words)),
        coverage=(share_found(question.words) + share_found(question.asked)) / 2,
        # A heading of one weak word is too easy to match, so it cannot reach a full share.
        heading=heading_asked / max(_weight(heading), 1),
        sentence=max(map(share_in, its.sentences), default=0),
        asked=share_found(question.asked),
        wording=max(map(question.likeness_to, its.wordings)),
        pairs=len(question.reading.pairs & (its.headed.pairs | its.shown.pairs)),
        missing=_weight(word for word in question.asked - shared - stood_in_for if word.is_subject),
        foreign=foreign / (_weight(question.words) or 1),
        is_hint_only=bool(headed) and not shown,
        gives_kind_asked=bool(given),
        agrees_on_trouble=question.is_trouble == its.is_trouble,
    )


@lru_cache(maxsize=512)
def _read_passage(passage: Passage) -> _ReadPassage:
    heading = passage.heading.rpartition(" > ")[2] or passage.title
    wordings = {heading, *_ALTERNATIVES.split(heading), *passage.asked_as.splitlines()}
    asks = read(f"{heading}\n{passage.asked_as}")
    kinds = (
        kind
        for kind, answer in KINDS_OF_ANSWER.items()
        if asks.has(kind) or answer.search(passage.text)
    )
    return _ReadPassage(
        heading=heading,
        headed=read(f"{passage.full_title}\n{passage.asked_as}"),
        shown=read(f"{passage.full_title}\n{passage.text}"),
        wordings=tuple(map(read, wordings)),
        sentences=tuple(map(read, sentences(normalise(passage.text)))),
        kinds_given=frozenset(kinds),
        is_trouble=tells_of_trouble(heading),
    )


def _weight_in(text: Reading, word: Word) -> float:
    if text.has(word.text):
        return word.weight
    if any(map(text.has, related_to(word.text))):
        return word.weight * STAND_IN
    if not is_chinese(word.text):
        return 0
    # Squared, because one character of two is often there by chance.
    pieces = sum(character in text.spelling for character in word.text) / len(word.text)
    return word.weight * _IN_PIECES * pieces**2


def _weight(some: Iterable[Word]) -> float:
    # fsum gives the same total in any order, and a set's order differs between processes.
    return math.fsum(word.weight for word in some)
