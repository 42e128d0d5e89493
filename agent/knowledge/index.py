"""Search in memory: BM25 over passages and their articles, and vectors where there are any.

It holds no text. What is found is read from the database, which also has the last word on who may
see it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import pairwise

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike, NDArray

from agent.knowledge.postings import Places, Postings, counts_in, placed
from agent.knowledge.related import STAND_IN, related_to
from agent.knowledge.terms import is_chinese, is_everyday, is_word, piece, terms
from db.core.languages import Language
from db.knowledge import learned
from db.knowledge.search_data import Entry

Floats = NDArray[np.float32]
Counted = tuple[Places, Floats]

# BM25's two constants. An article goes on gaining from a repeated word for longer than a passage.
_LENGTH_MATTERS = 0.75
_PASSAGE_SATURATION, _ARTICLE_SATURATION = 1.5, 3
# What a term of a query counts for, against 1 for a word that names a subject.
_EVERYDAY_WORD, _PIECE = 0.6, 0.5
_MOST_RANKED = 5000
_ONE_OF_ITS_LANGUAGES = 0.1  # the share of passages from which a help centre is in a language


@dataclass(frozen=True, slots=True)
class Match:
    """How a passage matches a query. The first two are shares of the most that BM25 could give."""

    by_passage: float = 0
    by_article: float = 0
    similarity: float | None = None  # the cosine
    nearness: float = 0  # the same, in standard deviations above the other passages

    @property
    def by_words(self) -> float:
        return self.by_passage + self.by_article


@dataclass(slots=True)
class Parts:
    """What an index is made of. It grows in place, so nothing is held twice."""

    ids: list[str] = field(default_factory=list)
    articles: dict[str, int] = field(default_factory=dict)
    article_of: list[int] = field(default_factory=list)
    is_chinese: list[bool] = field(default_factory=list)
    is_learned: list[bool] = field(default_factory=list)
    is_for_staff: list[bool] = field(default_factory=list)
    lengths: list[float] = field(default_factory=list)
    numbers: bytearray = field(default_factory=bytearray)
    vectors: bytearray = field(default_factory=bytearray)
    with_vector: list[int] = field(default_factory=list)
    vector_size: int = 0

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            place = len(self.ids)
            numbers = placed(entry.terms, place)
            self.ids.append(entry.id)
            self.article_of.append(self.articles.setdefault(entry.article, len(self.articles)))
            self.is_chinese.append(entry.language == "zh-CN")
            self.is_learned.append(entry.source == learned.SOURCE)
            self.is_for_staff.append(entry.is_for_staff)
            self.lengths.append(float(counts_in(numbers).sum()))
            self.numbers += numbers.tobytes()
            if entry.vector and self.vector_size in (0, len(entry.vector)):
                self.vector_size = len(entry.vector)
                self.vectors += entry.vector
                self.with_vector.append(place)


class Index:
    def __init__(self, parts: Parts) -> None:
        self.ids = parts.ids
        self._postings = Postings(np.frombuffer(parts.numbers, np.uint64))
        self._article_of = np.array(parts.article_of, np.intp)
        self._is_chinese = np.array(parts.is_chinese, bool)
        self._is_learned = np.array(parts.is_learned, bool)
        self._is_for_staff = np.array(parts.is_for_staff, bool)
        self._passages = _damping(parts.lengths, _PASSAGE_SATURATION)
        self._articles = _damping(np.bincount(self._article_of, parts.lengths), _ARTICLE_SATURATION)
        self._holding: LRUCache[str, int] = LRUCache(20_000)
        self._with_vector = np.array(parts.with_vector, np.intp)
        self._vectors = np.frombuffer(parts.vectors, "<f4").reshape(-1, parts.vector_size // 4 or 1)

    @property
    def has_vectors(self) -> bool:
        """While most are still missing, the few that have one would come first unfairly."""
        return len(self._with_vector) > len(self.ids) / 2

    def holding(self, word: str) -> int:
        """How many passages have this word, however their Chinese was cut into words."""
        if (count := self._holding.get(word)) is None:
            count = self._holding[word] = max(len(self._postings.of(word)[0]), self._spelling(word))
        return count

    def search(
        self,
        query: str,
        vector: Floats | None,
        limit: int,
        *,
        language: Language | None,
        for_staff: bool,
        per_article: int,
    ) -> dict[str, Match]:
        """By passage id, the best first."""
        if not self.ids:
            return {}
        by_passage, by_article, known = self._by_words(query)
        scores, similarity = by_passage + by_article, self._similarity(vector)
        nearness, wanted = np.zeros_like(scores), self._open_to(language, for_staff)
        if similarity is None:
            wanted &= scores > 0
        else:
            # Words count for less if few of them are known, as in a query in another language.
            nearness = _standardised(similarity)
            scores = _standardised(scores) * known + nearness
        ranked = _best_first(np.flatnonzero(wanted), scores)
        return {
            self.ids[place]: Match(
                float(by_passage[place]),
                float(by_article[place]),
                None if similarity is None else float(similarity[place]),
                float(nearness[place]),
            )
            for place in self._spread(ranked, limit, per_article)
        }

    def _spelling(self, word: str) -> int:
        """How many passages have each pair of a Chinese word's characters."""
        if not is_chinese(word):
            return 0
        pieces = [piece(*pair) for pair in pairwise(word)] or [piece(word)]
        places = (self._postings.of(each)[0] for each in pieces)
        return len(reduce(partial(np.intersect1d, assume_unique=True), places))

    def _by_words(self, query: str) -> tuple[Floats, Floats, float]:
        """Each passage's two shares, and the share of the query's words that any passage has."""
        passages, articles = _Tally(self._passages), _Tally(self._articles)
        is_known = []
        for term in dict.fromkeys(terms(query)):
            weight = _PIECE if not is_word(term) else _EVERYDAY_WORD if is_everyday(term) else 1
            found = [self._postings.of(each) for each in (term, *related_to(term))]
            passages.add(weight, found)
            articles.add(weight, [self._in_articles(*each) for each in found])
            is_known += [len(found[0][0]) > 0] * is_word(term)
        known = sum(is_known) / (len(is_known) or 1)
        return passages.shares(), articles.shares()[self._article_of], known

    def _in_articles(self, places: Places, counts: Floats) -> Counted:
        totals = np.bincount(self._article_of[places], counts).astype(np.float32)
        return np.flatnonzero(totals), totals[totals > 0]

    def _similarity(self, vector: Floats | None) -> Floats | None:
        if vector is None or not self.has_vectors or vector.shape != self._vectors.shape[1:]:
            return None
        found = self._vectors @ vector
        similarity = np.full(len(self.ids), found.mean())
        similarity[self._with_vector] = found
        return similarity

    def _open_to(self, language: Language | None, for_staff: bool) -> NDArray[np.bool_]:
        """A help centre in both languages is searched in the reader's own.

        Learned answers and staff-only articles are seldom translated, so are searched in either.
        """
        visible: NDArray[np.bool_] = ~self._is_for_staff | for_staff
        is_published = ~self._is_for_staff & ~self._is_learned
        is_theirs = self._is_chinese == (language == "zh-CN")
        share = is_theirs[is_published].mean() if is_published.any() else 0
        if language and _ONE_OF_ITS_LANGUAGES <= share <= 1 - _ONE_OF_ITS_LANGUAGES:
            visible &= is_theirs | ~is_published
        return visible

    def _spread(self, ranked: Places, limit: int, per_article: int) -> list[int]:
        """One long article must not crowd out the rest."""
        chosen: list[int] = []
        taken: Counter[int] = Counter()
        for place in ranked:
            taken[self._article_of[place]] += 1
            if taken[self._article_of[place]] <= per_article:
                chosen.append(int(place))
            if len(chosen) == limit:
                break
        return chosen


class _Tally:
    """BM25, as a share of the most that one could score, which is alike in any help centre."""

    def __init__(self, damping: Floats) -> None:
        self._damping = damping
        self._scores = np.zeros_like(damping)
        self._most = 0.0

    def add(self, weight: float, found: Sequence[Counted]) -> None:
        """One term, and then those that are related to it. Only the best of them counts."""
        rarity = self._rarity(found[0][0])
        best = np.zeros_like(self._scores)
        for number, (places, counts) in enumerate(found):
            worth = STAND_IN * min(self._rarity(places), rarity) if number else rarity
            scores = worth * counts / (counts + self._damping[places])
            best[places] = np.maximum(best[places], scores)
        self._scores += weight * best
        self._most += weight * rarity

    def shares(self) -> Floats:
        return self._scores / np.float32(self._most or 1)

    def _rarity(self, places: Places) -> float:
        holders = max(len(places), 1)
        return math.log(1 + (len(self._scores) - holders + 0.5) / (holders + 0.5))


def _damping(lengths: ArrayLike, saturation: float) -> Floats:
    """A word says less in a long text than in a short one."""
    given = np.array(lengths, np.float32)
    relative = given / (given.mean() if given.any() else 1)
    return np.array(saturation * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * relative), np.float32)


def _best_first(places: Places, scores: Floats) -> Places:
    if len(places) > _MOST_RANKED:
        places = places[np.argpartition(-scores[places], _MOST_RANKED)[:_MOST_RANKED]]
    return places[np.argsort(-scores[places], kind="stable")]


def _standardised(scores: Floats) -> Floats:
    spread: Floats = (scores - scores.mean()) / (scores.std() or 1)
    return spread
