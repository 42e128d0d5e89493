"""Adds up what speaks for and against each passage, and turns the totals into chances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agent.knowledge.fit import Fit
from agent.knowledge.question import Question

# The points for each kind of evidence. One more point makes a passage about three times as likely.
# They were fitted together, by logistic regression on model-written questions about the sample
# companies, so one is not to be changed on its own.
_POINTS = {
    "search": 2.4,
    "amount": 4.7,
    "coverage": 0.5,
    "whole question": 0.6,
    "heading": 2.9,
    "wording": 2.1,
    "pairs": 0.9,
    "agrees on trouble": 0.6,
    "gives kind asked": -0.5,
    "on topic": 0.5,
    "error code": 2.7,
    "missing subjects": -0.8,
    "foreign subjects": -2.1,
    "foreign kind": -2.5,
    "single word": -1.1,
    "hint only": -0.8,
    "last passage": 4.2,
    "last article": 2.8,
    "earlier question": 2.3,
}
_NO_ANSWER = 8.5  # the points of "none of these", which every passage has to beat
_MOST_MISSING = 2  # a long message lacks many words in every passage


@dataclass(frozen=True, slots=True)
class Link:
    """How a passage is tied to the question before a follow-up."""

    is_last_passage: bool = False
    is_last_article: bool = False
    earlier_coverage: float = 0


def evidence_for(
    question: Question, fit: Fit, link: Link, *, search: float, is_on_topic: bool
) -> dict[str, float]:
    """`search` is the passage's share of the best search score."""
    # Each subject that a follow-up names makes it depend less on what was said before.
    leaning = math.exp(-math.fsum(word.weight for word in question.words if word.is_subject))
    # And a passage that lacks such a subject is no longer what they are talking about.
    staying = math.exp(-fit.missing)
    return {
        "search": search,
        "amount": math.log1p(fit.amount),
        "coverage": fit.coverage,
        "whole question": fit.shared == question.words,
        "heading": fit.heading,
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
        "last passage": link.is_last_passage * leaning * staying,
        "last article": link.is_last_article * staying,
        "earlier question": link.earlier_coverage * staying,
    }


def chances(evidence: Sequence[dict[str, float]]) -> list[float]:
    """Each passage's chance of being the answer. What is left of 1 is the chance that none is."""
    totals = [sum(_POINTS[kind] * value for kind, value in each.items()) for each in evidence]
    odds = [math.exp(total - _NO_ANSWER) for total in totals]
    return [each / (1 + sum(odds)) for each in odds]
