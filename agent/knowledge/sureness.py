"""Decides, with no model, whether a passage answers a question. A wrong one is worse than none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.knowledge.evidence import Link, chances, evidence_for
from agent.knowledge.fit import Fit, measure_fit
from agent.knowledge.index import Hit, Index
from agent.knowledge.library import Library
from agent.knowledge.question import Question, is_bare, may_follow_up, read_question
from agent.settings import Knowledge
from db.core.languages import Language
from db.knowledge.help_centre import Passage

_CANDIDATES = 12
_CLOSE = 3

_NEARLY_TIED = 0.3  # the second passage's chance, as a share of the first one's
_FOREIGN = 0.4  # the share of foreign subjects from which a message may be about another business


@dataclass(frozen=True, slots=True)
class _Bar:
    """The least chances of having the answer."""

    quoted: float  # for what would be quoted
    any_passage: float  # for all the candidates together


_HIGH_BAR = _Bar(quoted=0.6, any_passage=0.8)
# For a question on topic whose best passage has every subject that it asks about.
_LOW_BAR = _Bar(quoted=0.45, any_passage=0.6)


@dataclass(frozen=True, slots=True)
class Earlier:
    """The ticket's previous question, and the passage that answered it if one did."""

    question: str
    passage_id: str | None = None


@dataclass(frozen=True, slots=True)
class Found:
    sure: tuple[Hit, ...]  # what to quote: nothing, one passage, or two that are nearly tied
    close: tuple[Hit, ...]  # the best few, for the trace and suggestions


@dataclass(frozen=True, slots=True)
class _Candidate:
    hit: Hit
    fit: Fit
    chance: float


async def find_answer(
    library: Library,
    message: str,
    language: Language,
    needed: Knowledge,
    *,
    earlier: Earlier | None = None,
    is_on_topic: bool = True,
) -> Found:
    index = await library.current()
    question = read_question(index, message)
    searched = await library.search(question.text, _CANDIDATES, language=language)
    hits = {hit.passage: hit for hit in searched}
    links: dict[Passage, Link] = {}
    if earlier and may_follow_up(question):
        links = _links(index, question, earlier, language)
        is_on_topic |= is_bare(question)  # its topic is that of the earlier question
    for passage in links:
        hits.setdefault(passage, Hit(passage, score=0, coverage=0, similarity=None))
    candidates = _weigh_up(index, question, list(hits.values()), links, is_on_topic)
    sure = _by_words(question, candidates, needed, is_on_topic) or _by_meaning(candidates, needed)
    return Found(tuple(each.hit for each in sure), tuple(each.hit for each in candidates[:_CLOSE]))


def _links(
    index: Index, question: Question, earlier: Earlier, language: Language
) -> dict[Passage, Link]:
    """The passage last quoted, and the passages that the two questions find together."""
    before = read_question(index, earlier.question)
    together = index.search(f"{before.text}\n{question.text}", None, _CANDIDATES, language=language)
    last = [
        each
        for each in index.passages
        if (each.id, each.language) == (earlier.passage_id, language)
    ]
    return {
        passage: Link(
            is_last_passage=passage in last,
            is_last_article=any(passage.article == each.article for each in last),
            earlier_coverage=measure_fit(index, before, passage).coverage,
        )
        for passage in [*last, *(hit.passage for hit in together)]
    }


def _weigh_up(
    index: Index,
    question: Question,
    hits: Sequence[Hit],
    links: dict[Passage, Link],
    is_on_topic: bool,
) -> list[_Candidate]:
    """The likeliest first."""
    best_score = max((hit.score for hit in hits), default=0)
    fits, evidence = {}, []
    for hit in hits:
        fit = measure_fit(index, question, hit.passage)
        # A passage that lacks the error code in the question is about another fault.
        if not question.codes <= {word.text for word in fit.shared}:
            continue
        fits[replace(hit, coverage=fit.coverage)] = fit
        search = hit.score / best_score if best_score > 0 else 0
        link = links.get(hit.passage, Link())
        evidence.append(evidence_for(question, fit, link, search=search, is_on_topic=is_on_topic))
    candidates = map(_Candidate, fits, fits.values(), chances(evidence))
    return sorted(candidates, key=lambda each: -each.chance)


def _by_words(
    question: Question, candidates: Sequence[_Candidate], needed: Knowledge, is_on_topic: bool
) -> list[_Candidate]:
    if not candidates:
        return []
    best = candidates[0]
    bar = _LOW_BAR if is_on_topic and _has_every_subject(best.fit) else _HIGH_BAR
    tied = [each for each in candidates[:2] if each.chance >= _NEARLY_TIED * best.chance]
    if not is_bare(question):  # which has nothing to cover
        tied = [each for each in tied if each.fit.coverage >= needed.min_coverage]
    is_sure = _chance_of(tied) >= bar.quoted and _chance_of(candidates) >= bar.any_passage
    return tied if is_sure else []


def _has_every_subject(fit: Fit) -> bool:
    return not (fit.missing or fit.foreign or fit.is_hint_only)


def _chance_of(candidates: Sequence[_Candidate]) -> float:
    return sum(each.chance for each in candidates)


def _by_meaning(candidates: Sequence[_Candidate], needed: Knowledge) -> list[_Candidate]:
    if not candidates:
        return []
    best, least = candidates[0], needed.min_similarity
    # "Cancel my flight" is near "cancel my plan" for a model, so a foreign subject needs more.
    if best.fit.foreign > _FOREIGN:
        least = (least + 1) / 2
    return [best] if (best.hit.similarity or 0) >= least else []
