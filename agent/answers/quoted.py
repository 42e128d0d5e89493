"""Answers by quoting the help centre. A wrong passage is worse than none."""

from agent.answer import Answer
from agent.knowledge.index import Hit
from agent.run import Run
from agent.text import normalise
from agent.triage import rules
from agent.triage.intent import Intent
from agent.triage.refund_wording import mentions_refund

_CANDIDATES = 3
# A passage on another subject than the ticket's has to fit this much better.
_OFF_TOPIC_MARGIN = 0.3


async def quote(run: Run, intent: Intent) -> Answer | None:
    situation = run.situation
    if "search_help" not in situation.config.tools_for(intent.category):
        return None
    hits = await run.context.library.search(intent.text, _CANDIDATES, language=situation.language)
    run.note(
        "search", ", ".join(f"{hit.passage.id} ({hit.coverage:.0%})" for hit in hits) or "nothing"
    )
    close = (hit for hit in hits if hit.score >= 0.8 * hits[0].score)
    best = next((hit for hit in close if _fits(run, intent, hit)), None)
    if best is None:
        return None
    passage = best.passage
    run.passages[passage.id] = passage
    text = situation.voice("quoted", text=passage.text, title=passage.full_title)
    return Answer("answered", text, citations=(passage.id,))


def _fits(run: Run, intent: Intent, hit: Hit) -> bool:
    needed = run.situation.config.knowledge
    title = normalise(hit.passage.full_title)
    on_topic = (
        mentions_refund(title)
        if intent.category == "refund"
        else intent.category in rules.topics_of(title)
    )
    margin = 0 if on_topic and intent.is_sure else _OFF_TOPIC_MARGIN
    return (
        hit.coverage >= min(needed.min_coverage + margin, 1)
        or (hit.similarity or 0) >= needed.min_similarity + margin / 3
    )
