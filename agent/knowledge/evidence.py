"""Adds up what speaks for and against each passage, and turns the totals into chances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.knowledge.fit import Fit
from agent.knowledge.library import Hit
from agent.knowledge.question import Question

_MOST_MISSING = 2  # a long message lacks many words in every passage
NO_ANSWER = "no answer"  # the points of "none of these", which every passage has to beat

Level = Literal["words", "vectors", "reranker"]
Evidence = dict[str, float]


@dataclass(frozen=True, slots=True)
class Link:
    """How a passage is tied to the question before a follow-up."""

    is_last_passage: bool = False
    is_last_article: bool = False
    earlier_coverage: float = 0


def level_of(hits: Sequence[Hit]) -> Level:
    if any(hit.relevance is not None for hit in hits):
        return "reranker"
    return "vectors" if any(hit.match.similarity is not None for hit in hits) else "words"


def evidence_of_words(question: Question, fit: Fit, *, is_on_topic: bool) -> Evidence:
    return {
        "amount": math.log1p(fit.amount),
        "coverage": fit.coverage,
        "one sentence": fit.sentence,
        "whole question": fit.shared == question.words,
        "heading": fit.heading,
        "title": fit.title,
        "wording": fit.wording,
        "pairs": math.log1p(fit.pairs),
        "agrees on trouble": fit.agrees_on_trouble,
        "gives kind asked": fit.gives_kind_asked,
        "on topic": is_on_topic,
        "error code": bool(question.codes),  # only passages that have it get this far
        "missing subjects": min(fit.missing, _MOST_MISSING),
        "foreign subjects": fit.foreign,
        "foreign kind": bool(fit.shared & question.of_foreign_kind),
        "single word": len(fit.shared) <= 1,
        "hint only": fit.is_hint_only,
        "tells of trouble": question.is_trouble,
        "long question": math.log1p(len(question.words)),
    }


def evidence_of_search(hit: Hit, hits: Sequence[Hit]) -> Evidence:
    best_passage = max(each.match.by_passage for each in hits)
    best_article = max(each.match.by_article for each in hits)
    best_relevance = max(
        each.relevance or 0 if each.relevance is not None else -99 for each in hits
    )
    return {
        "search": hit.match.by_passage,
        "search, of the best": hit.match.by_passage / (best_passage or 1),
        "article": hit.match.by_article,
        "article, of the best": hit.match.by_article / (best_article or 1),
        "length": math.log1p(len(hit.passage.text.encode()) / 300),
        "opens its article": hit.passage.id.endswith("#1"),
        "nearness": hit.match.nearness,
        "similarity": hit.match.similarity or 0,
        "relevance": hit.relevance or 0,
        "relevance, from the best": hit.relevance - best_relevance
        if hit.relevance is not None
        else 0,
    }


def evidence_of_link(question: Question, fit: Fit, link: Link) -> Evidence:
    # Each subject that a follow-up names makes it depend less on what was said before.
    leaning = math.exp(-math.fsum(word.weight for word in question.words if word.is_subject))
    # And a passage that lacks such a subject is no longer what they are talking about.
    staying = math.exp(-fit.missing)
    return {
        "last passage": link.is_last_passage * leaning * staying,
        "last article": link.is_last_article * staying,
        "earlier question": link.earlier_coverage * staying,
    }
