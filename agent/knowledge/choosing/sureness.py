"""Decides, with no model, what to quote and what only to suggest."""

from agent.knowledge.choosing.question import is_bare
from agent.knowledge.choosing.ranking import Candidate, Ranking, chance_of
from agent.settings import Knowledge
from db.knowledge.help_centre import Passage

_MOST_QUOTED, _MOST_SUGGESTED = 2, 3
_NEARLY_TIED = 0.3  # the second passage's chance, as a share of the first one's
_WORTH_A_LOOK = 0.01  # the least chance of an article that is suggested


def sure_of(ranking: Ranking, needed: Knowledge) -> list[Passage]:
    """Nothing, one passage, or two that are nearly tied."""
    fitting = [each for each in ranking.candidates if _may_be_quoted(each, ranking, needed)]
    if not fitting:
        return []
    best = fitting[0]
    tied = [each for each in fitting if each.chance >= _NEARLY_TIED * best.chance][:_MOST_QUOTED]
    if chance_of(tied) >= needed.min_chance:
        return [each.passage for each in tied]
    least, similarity = needed.min_similarity, best.hit.match.similarity
    return [best.passage] if least and similarity and similarity >= least else []


def worth_a_look(ranking: Ranking) -> list[Passage]:
    """The best passage of each article that is suggested."""
    likeliest = ranking.by_article()[:_MOST_SUGGESTED]
    return [best.passage for best, chance in likeliest if chance >= _WORTH_A_LOOK]


def _may_be_quoted(candidate: Candidate, ranking: Ranking, needed: Knowledge) -> bool:
    question, fit = ranking.question, candidate.fit
    # A passage that lacks the error code in the question is about another fault.
    if not question.codes <= {word.text for word in fit.shared}:
        return False
    has_only_words_to_go_by = ranking.level == "words" and not is_bare(question)
    return fit.coverage >= needed.min_coverage or not has_only_words_to_go_by
