"""Answers by quoting the help centre. A wrong passage is worse than none."""

import re

from agent.answer import Answer
from agent.knowledge.index import Hit
from agent.knowledge.terms import words
from agent.language.text import clauses, normalise
from agent.run import Run
from agent.triage import rules
from agent.triage.intent import Intent
from agent.triage.refund_wording import mentions_refund
from agent.triage.wording import says

_CANDIDATES = 3
# How much better a passage has to fit if it is on another subject, or the subject is not known.
_OFF_TOPIC_MARGIN, _IN_DOUBT_MARGIN = 0.2, 0.45


async def quote(run: Run, intent: Intent) -> Answer | None:
    situation = run.situation
    if "search_help" not in situation.config.tools_for(intent.category):
        return None
    # The reasons around a question can drown it, so it gets a second chance by itself.
    parts = clauses(intent.text)
    question = " ".join(part for part in parts if says("asks", part) and rules.topics_of(part))
    best = await _best(run, intent, intent.text)
    if best is None and len(words(intent.text)) > len(words(question)) > 2:
        best = await _best(run, intent, question)
    if best is None:
        return None
    passage = best.passage
    run.passages[passage.id] = passage
    text = situation.voice("quoted", text=passage.text, title=passage.full_title)
    return Answer("answered", text, citations=(passage.id,))


async def _best(run: Run, intent: Intent, query: str) -> Hit | None:
    hits = await run.context.library.search(query, _CANDIDATES, language=run.situation.language)
    found = (f"{hit.passage.id} ({hit.coverage:.0%})" for hit in hits)
    run.note("search", ", ".join(found) or "nothing")
    close = (hit for hit in hits if hit.score >= 0.9 * hits[0].score)
    return next((hit for hit in close if _fits(run, intent, hit)), None)


def _fits(run: Run, intent: Intent, hit: Hit) -> bool:
    needed = run.situation.config.knowledge
    if not _codes_in(intent.text) <= set(
        words(f"{hit.passage.full_title} {hit.passage.asked_as} {hit.passage.text}")
    ):
        return False
    title = normalise(f"{hit.passage.full_title}\n{hit.passage.asked_as}")
    on_topic = (
        mentions_refund(title)
        if intent.category == "refund"
        else intent.category in rules.topics_of(title)
    )
    # One fault's wording is much like another's, and its remedy is not.
    margin = 0 if on_topic and intent.category != "bug" else _OFF_TOPIC_MARGIN
    if not intent.is_sure or intent.category == "other":
        margin = _IN_DOUBT_MARGIN
    return (
        hit.coverage >= min(needed.min_coverage + margin, 1)
        or (hit.similarity or 0) >= needed.min_similarity + margin / 2
    )


def _codes_in(text: str) -> set[str]:
    """Error codes. A passage that lacks the one in the question is about something else."""
    return {word for word in words(text) if re.fullmatch(r"[a-z]{1,4}\d{3,6}", word)}
