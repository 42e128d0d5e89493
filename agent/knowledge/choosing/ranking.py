"""Finds the passages that might answer a message, and gives each its chance of being the answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agent.knowledge.choosing import evidence
from agent.knowledge.choosing.evidence import Evidence, Level, Link
from agent.knowledge.choosing.fit import Fit, measure_fit
from agent.knowledge.choosing.question import Question, is_bare, may_follow_up, read_question
from agent.knowledge.index import Index, Match
from agent.knowledge.library import Audience, Hit, Library
from db.knowledge.help_centre import Passage

_CANDIDATES, _PER_ARTICLE = 12, 4
_SEARCH_POINTS = 10


@dataclass(frozen=True, slots=True)
class Earlier:
    """The ticket's previous question, and the passage that answered it if one did."""

    question: str
    passage_id: str | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    hit: Hit
    fit: Fit
    evidence: Evidence
    chance: float

    @property
    def passage(self) -> Passage:
        return self.hit.passage


@dataclass(frozen=True, slots=True)
class Article:
    best: Candidate
    chance: float  # of all its passages together
    score: float  # it only ranks


@dataclass(frozen=True, slots=True)
class Ranking:
    question: Question
    level: Level
    candidates: list[Candidate]  # the likeliest first

    def by_article(self) -> list[Article]:
        """The most promising first."""
        passages: dict[str, list[Candidate]] = {}
        for each in self.candidates:
            passages.setdefault(each.passage.article, []).append(each)
        articles = (Article(its[0], chance_of(its), self._score(its)) for its in passages.values())
        return sorted(articles, key=lambda each: -each.score)

    def _score(self, its: Sequence[Candidate]) -> float:
        """Chances know best which passage to quote, and plain search which article to open."""
        by_words = max(each.hit.match.by_words for each in its) if self.level == "words" else 0
        return math.log(its[0].chance) + _SEARCH_POINTS * by_words


async def rank(
    library: Library,
    message: str,
    audience: Audience,
    *,
    earlier: Earlier | None = None,
    is_on_topic: bool = True,
    articles: int = 3,
) -> Ranking:
    """It looks at passages of at least this many `articles`, if so many match."""
    index = await library.index()
    question = read_question(index, message)
    limit = max(_CANDIDATES, articles * _PER_ARTICLE)
    hits = await library.search(index, question.text, audience, limit, _PER_ARTICLE)
    links: dict[Passage, Link] = {}
    if earlier and may_follow_up(question):
        links = await _links(library, index, question, earlier, audience)
        is_on_topic |= is_bare(question)  # its topic is that of the earlier question
        hits += [Hit(each, Match()) for each in links.keys() - {hit.passage for hit in hits}]
    hits = await library.rerank(message, hits)

    level = evidence.level_of(hits)
    fits = [measure_fit(index, question, hit.passage) for hit in hits]
    weighed = [
        evidence.of_words(question, fit, is_on_topic=is_on_topic)
        | evidence.of_search(hit, hits)
        | evidence.of_link(question, fit, links.get(hit.passage, Link()))
        for hit, fit in zip(hits, fits, strict=True)
    ]
    candidates = map(Candidate, hits, fits, weighed, evidence.chances(level, weighed))
    in_order = sorted(candidates, key=lambda each: (-each.chance, each.passage.id))
    return Ranking(question, level, in_order)


def chance_of(candidates: Sequence[Candidate]) -> float:
    return sum(each.chance for each in candidates)


async def _links(
    library: Library, index: Index, question: Question, earlier: Earlier, audience: Audience
) -> dict[Passage, Link]:
    """The passage last quoted, and the passages that the two questions find together."""
    before = read_question(index, earlier.question)
    both = f"{before.text}\n{question.text}"
    together = await library.search(index, both, audience, _CANDIDATES // 2, _PER_ARTICLE)
    last = await library.passages([earlier.passage_id or ""], audience)
    last = [each for each in last if each.language == audience.language]
    return {
        passage: Link(
            is_last_passage=passage in last,
            is_last_article=any(passage.article == each.article for each in last),
            earlier_coverage=measure_fit(index, before, passage).coverage,
        )
        for passage in [*last, *(hit.passage for hit in together)]
    }
