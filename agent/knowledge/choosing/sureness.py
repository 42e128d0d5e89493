"""Decides, with no model, what to quote and what only to suggest."""

from agent.knowledge.choosing.question import is_bare
from agent.knowledge.choosing.ranking import Candidate, Ranking, chance_of
from agent.settings import Knowledge
from db.knowledge.help_centre import Passage

_MOST_QUOTED, _MOST_SUGGESTED = 2, 3
_NEARLY_TIED = 0.3  # the second passage's chance, as a share of the first one's
# From this share of subjects that no article names, a question may be meant for somebody else.
_ANOTHER_BUSINESS = 0.4
_WORTH_CHECKING = 0.35  # the least chance of an article that a colleague is offered as a reply
_WORTH_A_LOOK = 0.005  # the least chance of an article that is suggested


def sure_of(ranking: Ranking, needed: Knowledge) -> list[Passage]:
    """Nothing, one passage, two that are nearly tied, or an introduction with its sections."""
    fitting = [each for each in ranking.candidates if _may_be_quoted(each, ranking, needed)]
    if not fitting:
        return []
    best = fitting[0]
    tied = [each for each in fitting if each.chance >= _NEARLY_TIED * best.chance][:_MOST_QUOTED]
    if not best.passage.heading:  # an introduction names the subject, and a section has the answer
        its_article = [each for each in fitting if each.passage.article == best.passage.article]
        tied = its_article[: _MOST_QUOTED + 1] if len(its_article) > 1 else tied
    if chance_of(tied) >= needed.min_chance * _leniency(best):
        return [each.passage for each in tied]
    least, similarity = needed.min_similarity, best.hit.match.similarity
    return [best.passage] if least and similarity and similarity >= least else []


def nearly_sure_of(ranking: Ranking, needed: Knowledge) -> Passage | None:
    """The best passage of the likeliest article, if it is worth a colleague's time to check."""
    for article in ranking.by_article()[:1]:
        if article.chance >= _WORTH_CHECKING and _may_be_quoted(article.best, ranking, needed):
            return article.best.passage
    return None


def worth_a_look(ranking: Ranking) -> list[Passage]:
    """The best passage of each article that is suggested."""
    likeliest = ranking.by_article()[:_MOST_SUGGESTED]
    return [each.best.passage for each in likeliest if each.chance >= _WORTH_A_LOOK]


def _may_be_quoted(candidate: Candidate, ranking: Ranking, needed: Knowledge) -> bool:
    question, fit = ranking.question, candidate.fit
    # A passage that lacks the error code in the question is about another fault.
    if not question.codes <= {word.text for word in fit.shared}:
        return False
    if ranking.level != "words" or is_bare(question):
        return True
    return fit.coverage >= needed.min_coverage and fit.foreign < _ANOTHER_BUSINESS


def _leniency(best: Candidate) -> float:
    """A passage that lists several wordings of its question was written to be quoted."""
    is_doubtful = best.fit.is_hint_only or best.evidence["off topic"]
    return 0.8 if len(best.passage.asked_as.splitlines()) >= 3 and not is_doubtful else 1
