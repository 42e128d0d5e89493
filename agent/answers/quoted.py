"""Answers by quoting the help centre. A wrong passage is worse than none."""

from collections.abc import Sequence
from dataclasses import replace

from agent.conversation.answer import Answer, Search, nothing_found
from agent.conversation.situation import Situation
from agent.knowledge.choosing.ranking import Earlier, rank
from agent.knowledge.choosing.sureness import nearly_sure_of, sure_of, worth_a_look
from agent.knowledge.links import link_to
from agent.tools.toolbox import Toolbox
from agent.understanding.meaning import Request
from db.knowledge.help_centre import Passage


async def quote(toolbox: Toolbox, request: Request) -> Answer:
    """A passage that is sure, or else a hand-over with the articles that are worth a look."""
    scope, situation = toolbox.scope, toolbox.scope.situation
    if "search_help" not in toolbox.tools:
        return nothing_found(situation)
    ranking = await rank(
        scope.library,
        request.question,
        scope.audience,
        earlier=_earlier(situation, request),
        is_on_topic=request.is_on_topic,
    )
    close = (f"{each.passage.id} ({each.chance:.0%})" for each in ranking.candidates[:3])
    toolbox.trace.note("search", ", ".join(close) or "nothing")
    if sure := sure_of(ranking, situation.config.knowledge):
        return _quoting(situation, sure)
    closest, likeliest = worth_a_look(ranking), nearly_sure_of(ranking, situation.config.knowledge)
    return replace(
        _suggesting(situation, closest),
        searches=(Search(request.question, tuple(each.full_title for each in closest)),),
        suggested_reply=_quoting(situation, [likeliest]).text if likeliest else "",
    )


def _quoting(situation: Situation, passages: Sequence[Passage]) -> Answer:
    first = passages[0]
    if len(passages) > 1 and all(each.article == first.article for each in passages):
        quotes = [_with_its_source(situation, _as_sections(passages), first.title, first)]
    else:
        quotes = [_with_its_source(situation, p.text, p.full_title, p) for p in passages]
    return Answer("answered", "\n\n".join(quotes), citations=tuple(each.id for each in passages))


def _as_sections(passages: Sequence[Passage]) -> str:
    """In the article's own order, each under its heading."""
    in_order = sorted(passages, key=lambda each: int(each.id.rpartition("#")[2]))
    sections = (f"{each.heading.rpartition(' > ')[2]}\n{each.text}" for each in in_order)
    return "\n\n".join(map(str.strip, sections))


def _with_its_source(situation: Situation, text: str, title: str, passage: Passage) -> str:
    quoted = situation.voice("quoted", text=text, title=title)
    return "\n".join(filter(None, [quoted, link_to(passage, situation.config.knowledge)]))


def _suggesting(situation: Situation, passages: Sequence[Passage]) -> Answer:
    handover = nothing_found(situation)
    if not passages:
        return handover
    lines = (
        f"- {each.full_title} {link_to(each, situation.config.knowledge) or ''}".strip()
        for each in passages
    )
    text = situation.voice("suggested", articles="\n".join(lines))
    return replace(handover, text=text, suggested=tuple(each.article for each in passages))


def _earlier(situation: Situation, request: Request) -> Earlier | None:
    if not request.follows:
        return None
    # The passage on record is an older question's if this one follows another in the same
    # message, or if the last one was handed over.
    subject, last = situation.subject, situation.last_turn
    was_handed_over = last is not None and last.outcome == "escalated"
    is_its_passage = request.follows == subject.question and not was_handed_over
    return Earlier(request.follows, subject.passage_id if is_its_passage else None)
