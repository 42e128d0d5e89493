"""Adds up what speaks for and against each passage, and turns the totals into chances."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from agent.knowledge.choosing.fit import Fit
from agent.knowledge.choosing.question import Question, is_bare
from agent.knowledge.library import Hit

_MOST_MISSING = 2  # a long message lacks many words in every passage
NO_ANSWER = "no answer"  # the points of "none of these", which every passage has to beat

Level = Literal["words", "vectors", "words and reranker", "vectors and reranker"]
Evidence = dict[str, float]


@dataclass(frozen=True, slots=True)
class Link:
    """How a passage is tied to the question before a follow-up."""

    is_last_passage: bool = False
    is_last_article: bool = False
    earlier_coverage: float = 0


def level_of(hits: Sequence[Hit]) -> Level:
    has_vectors = any(hit.match.similarity is not None for hit in hits)
    if any(hit.relevance is not None for hit in hits):
        return "vectors and reranker" if has_vectors else "words and reranker"
    return "vectors" if has_vectors else "words"


def of_words(question: Question, fit: Fit, *, is_on_topic: bool) -> Evidence:
    return {
        "amount": math.log1p(fit.amount),
        "coverage": fit.coverage,
        "one sentence": fit.sentence,
        "whole question": fit.shared == question.words,
        "heading": fit.heading,
        "wording": fit.wording**2,  # a faint likeness is mostly filler
        "what it asks": fit.asked,
        "pairs": math.log1p(fit.pairs),
        "agrees on trouble": fit.agrees_on_trouble,
        "gives kind asked": fit.gives_kind_asked,
        "off topic": not is_on_topic,
        "error code": bool(question.codes & {word.text for word in fit.shared}),
        "missing subjects": min(fit.missing, _MOST_MISSING),
        "foreign subjects": fit.foreign,
        "foreign kind": bool(fit.shared & question.of_foreign_kind),
        "single word": len(fit.shared) <= 1,
        "hint only": fit.is_hint_only,
        "tells of trouble": question.is_trouble,
        "long question": math.log1p(len(question.words)),
    }


def of_search(hit: Hit, hits: Sequence[Hit]) -> Evidence:
    best_passage = max(each.match.by_passage for each in hits)
    best_article = max(each.match.by_article for each in hits)
    best_relevance = max(each.relevance or 0 for each in hits)
    return {
        "search": hit.match.by_passage,
        "search, of the best": hit.match.by_passage / (best_passage or 1),
        "article": hit.match.by_article,
        "article, of the best": hit.match.by_article / (best_article or 1),
        "length": math.log1p(len(hit.passage.text.encode()) / 300),
        "nearness": hit.match.nearness,
        "relevance": hit.relevance or 0,
        "relevance, from the best": (hit.relevance or 0) - best_relevance,
    }


def of_link(question: Question, fit: Fit, link: Link) -> Evidence:
    # Each subject that a follow-up names makes it depend less on what was said before.
    leaning = math.exp(-math.fsum(word.weight for word in question.words if word.is_subject))
    # And a passage that lacks such a subject is no longer what they are talking about.
    staying = math.exp(-fit.missing)
    return {
        "last passage": link.is_last_passage * leaning * staying,
        "names nothing new": link.is_last_passage and is_bare(question),
        "last article": link.is_last_article * staying,
        "earlier question": link.earlier_coverage * staying,
    }


def points_for(level: Level, evidence: Evidence) -> Evidence:
    """One more point makes a passage about three times as likely."""
    points = _points()[level] | _points()["every level"]
    return {kind: points[kind] * value for kind, value in evidence.items() if kind in points}


def chances(level: Level, evidence: Sequence[Evidence]) -> list[float]:
    """Each passage's chance of being the answer. What is left of 1 is the chance that none is."""
    totals = [sum(points_for(level, each).values()) for each in evidence]
    odds = [math.exp(total - _points()[level][NO_ANSWER]) for total in totals]
    return [each / (1 + sum(odds)) for each in odds]


@cache
def _points() -> dict[str, dict[str, float]]:
    return tomllib.loads((files("agent.knowledge.choosing") / "points.toml").read_text("utf-8"))
