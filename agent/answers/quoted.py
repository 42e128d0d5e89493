"""Answers by quoting the help centre. A wrong passage is worse than none."""

from agent.answer import Answer
from agent.knowledge.index import Hit
from agent.run import Run
from agent.text import normalise
from agent.triage import rules
from agent.triage.intent import Intent
from agent.triage.refund_wording import mentions_refund

_CANDIDATES = 3
# How much better a passage has to fit if it is on another subject, or the subject is not known.
_OFF_TOPIC_MARGIN, _IN_DOUBT_MARGIN = 0.2, 0.45


async def quote(run: Run, intent: Intent) -> Answer | None:
    situation = run.situation
    if "search_help" not in situation.config.tools_for(intent.category):
        return None
    hits = await run.context.library.search(intent.text, _CANDIDATES, language=situation.language)
    run.note(
        "search", ", ".join(f"{hit.passage.id} ({hit.coverage:.0%})" for hit in hits) or "nothing"
    )
    close = (hit for hit in hits if hit.score >= 0.9 * hits[0].score)
    best = next((hit for hit in close if _fits(run, intent, hit)), None)
    if best is None:
        return None
    passage = best.passage
    run.passages[passage.id] = passage
    text = situation.voice("quoted", text=passage.text, title=passage.full_title)
    return Answer("answered", text, citations=(passage.id,))


def _fits(run: Run, intent: Intent, hit: Hit) -> bool:
    needed = run.situation.config.knowledge
    title = normalise(f"{hit.passage.full_title}\n{hit.passage.asked_as}")
    on_topic = (
        mentions_refund(title)
        if intent.category == "refund"
        else intent.category in rules.topics_of(title)
    )
    margin = 0 if on_topic else _OFF_TOPIC_MARGIN
    if not intent.is_sure:
        margin = _IN_DOUBT_MARGIN
    return (
        hit.coverage >= min(needed.min_coverage + margin, 1)
        or (hit.similarity or 0) >= needed.min_similarity + margin / 2
    )
