"""Search in memory: BM25 over passages and their articles, and vectors where there are any."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import bm25s
import numpy as np
from numpy.typing import NDArray

from agent.knowledge.terms import terms, words
from db.core.languages import Language
from db.knowledge.help_centre import Passage

logging.getLogger("bm25s").setLevel(logging.WARNING)  # it turns on its own debugging

Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Hit:
    passage: Passage
    score: float
    # A score only ranks. These two say whether the passage fits at all.
    coverage: float  # the share of the query's words that it has, weighted by their rarity
    similarity: float | None


class Index:
    def __init__(self, passages: Sequence[Passage], vectors: Vector | None = None) -> None:
        self.passages = passages
        self.vectors = vectors
        # A heading says what its passage answers, so it counts twice.
        own = [
            terms(each.heading) * 2 + terms(f"{each.asked_as}\n{each.text}") for each in passages
        ]
        titles = {each.article: terms(each.title) for each in passages}
        whole = {article: title * 2 for article, title in titles.items()}
        for passage, found in zip(passages, own, strict=True):
            whole[passage.article] += found
        titled = [titles[each.article] + found for each, found in zip(passages, own, strict=True)]

        self._by_passage = _Bm25(titled)
        self._by_article = _Bm25(list(whole.values()))
        places = {article: place for place, article in enumerate(whole)}
        self._article_of = np.array([places[each.article] for each in passages], dtype=int)
        self._languages = np.array([each.language for each in passages])
        self.characters = {character for found in titled for character in "".join(found)}
        self._holders: dict[str, set[int]] = {}
        for place, found in enumerate(titled):
            for term in found:
                self._holders.setdefault(term, set()).add(place)

    def search(
        self,
        query: str,
        vector: Vector | None,
        limit: int,
        *,
        language: Language | None = None,
        one_per_article: bool = False,
    ) -> list[Hit]:
        if not self.passages:
            return []
        weighted = self._weighted(words(query))
        asked = list(dict.fromkeys(terms(query)))
        lexical = self._by_passage.scores(asked) + self._by_article.scores(asked)[self._article_of]
        scores, wanted, similarities = lexical, lexical > 0, None
        if (
            vector is not None
            and self.vectors is not None
            and vector.shape == self.vectors.shape[1:]
        ):
            similarities = self.vectors @ vector
            # Words count for less if few of them are known, as in a query in another language.
            known = sum(bool(holders) for _, holders in weighted) / max(len(weighted), 1)
            scores = _z(lexical) * np.float32(known) + _z(similarities)
            wanted = np.full(len(lexical), True)
        if language:
            wanted &= self._languages == language

        places: dict[object, int] = {}
        for place in np.flatnonzero(wanted)[np.argsort(-scores[wanted], kind="stable")]:
            places.setdefault(self._article_of[place] if one_per_article else place, int(place))
            if len(places) == limit:
                break
        return [
            Hit(
                self.passages[place],
                float(scores[place]),
                _share(weighted, place),
                None if similarities is None else float(similarities[place]),
            )
            for place in places.values()
        ]

    def _weighted(self, asked: Iterable[str]) -> list[tuple[float, set[int]]]:
        """Each word's weight, and the passages that have it. One that none has weighs the most."""
        holders = [self.holding(word) for word in set(asked)]
        return [(math.log(1 + len(self.passages) / max(len(each), 1)), each) for each in holders]

    def holding(self, word: str) -> set[int]:
        """The places in `passages` of those that have this word."""
        pairs = [self._holders.get(f"{a}|{b}", set()) for a, b in pairwise(word)]
        return self._holders.get(word, set()) | (set.intersection(*pairs) if pairs else set())


class _Bm25:
    def __init__(self, documents: list[list[str]]) -> None:
        self._size = len(documents)
        self._engine = bm25s.BM25()
        self._is_empty = not any(documents)
        if not self._is_empty:
            self._engine.index(documents, show_progress=False)

    def scores(self, asked: list[str]) -> Vector:
        if self._is_empty or not asked:
            return np.zeros(self._size, dtype=np.float32)
        scores: Vector = self._engine.get_scores(asked)
        return scores


def _share(weighted: list[tuple[float, set[int]]], place: int) -> float:
    total = sum(weight for weight, _ in weighted)
    return sum(weight for weight, holders in weighted if place in holders) / total if total else 0


def _z(scores: Vector) -> Vector:
    spread: Vector = (scores - scores.mean()) / (scores.std() or 1)
    return spread
