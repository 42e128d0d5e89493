"""What the colleague who takes a ticket over is told: the gist, what was tried, and a reply."""

from collections.abc import Iterator, Sequence

from agent.conversation import memory, pictures
from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from agent.conversation.voice import customer_line
from cards.wording import excerpt
from db.core.connection import Connection
from db.outbox.payloads import Handover
from db.tickets.turns import Step, Turn

_ABOUT_MONEY = ("refund", "order", "billing")


async def handover_for(
    conn: Connection, situation: Situation, answer: Answer, turn: Turn, steps: Sequence[Step]
) -> Handover:
    say, message = situation.tell_staff, situation.message
    words = pictures.for_staff(situation)
    # "Get me a person" says less than the question that came before it.
    gist = turn.asked or situation.subject.question or words
    return Handover(
        reason=answer.handover or "",
        translations=answer.translations,
        words=excerpt(words),
        customer=customer_line(say, situation.customer, message.email),
        told=excerpt(answer.text),
        category=turn.category,
        gist=excerpt(" ".join(gist.split()), 80),
        summary=situation.last_turn.summary if situation.last_turn else "",
        account=await memory.profile(conn, situation),
        warnings=tuple(situation.warnings),
        tried=tuple(_tried(situation, answer, turn, steps)),
        suggested_reply=answer.suggested_reply,
        is_a_question=bool(answer.searches),
    )


def _tried(
    situation: Situation, answer: Answer, turn: Turn, steps: Sequence[Step]
) -> Iterator[str]:
    say, last = situation.tell_staff, situation.last_turn
    if last and last.outcome in ("answered", "declined"):
        yield say("tried.answered", reply=excerpt(" ".join(last.reply.split()), 120))
    for search in answer.searches[:3]:
        yield say(
            "tried.suggested" if search.titles else "tried.searched",
            question=excerpt(" ".join(search.question.split()), 40),
            titles=excerpt(say.clauses(search.titles), 200),
        )
    if turn.category in _ABOUT_MONEY and situation.charges:
        yield say("tried.charges", count=len(situation.charges))
    if tools := dict.fromkeys(each.detail.split()[0] for each in steps if each.kind == "tool"):
        names = say.listing(say.term("tried_tool", name) for name in tools)
        yield say("tried.tools", names=excerpt(names, 200))
