"""Answers by quoting the help centre. A wrong passage is worse than none."""

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from agent.knowledge.sureness import Earlier, find_answer
from agent.tools.toolbox import Toolbox
from agent.understanding.meaning import Request


async def quote(toolbox: Toolbox, request: Request) -> Answer | None:
    situation = toolbox.scope.situation
    if "search_help" not in toolbox.tools:
        return None
    found = await find_answer(
        toolbox.scope.library,
        request.question,
        situation.language,
        situation.config.knowledge,
        earlier=_earlier(situation, request),
        is_on_topic=request.is_on_topic,
    )
    close = (f"{hit.passage.id} ({hit.coverage:.0%})" for hit in found.close)
    toolbox.trace.note("search", ", ".join(close) or "nothing")
    if not found.sure:
        return None
    passages = [hit.passage for hit in found.sure]
    quotes = (situation.voice("quoted", text=each.text, title=each.full_title) for each in passages)
    return Answer("answered", "\n\n".join(quotes), citations=tuple(each.id for each in passages))


def _earlier(situation: Situation, request: Request) -> Earlier | None:
    if not request.follows:
        return None
    # The passage on record is an older question's if this one follows another in the same
    # message, or if the last one was handed over.
    subject, last = situation.subject, situation.last_turn
    was_handed_over = last is not None and last.outcome == "escalated"
    is_its_passage = request.follows == subject.question and not was_handed_over
    return Earlier(request.follows, subject.passage_id if is_its_passage else None)
