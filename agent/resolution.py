"""What Trends is told of a turn: what was asked, whether it was answered, and if it is a repeat."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from agent.knowledge.terms import words
from agent.language.patterns import matches
from agent.learning.likeness import are_alike
from agent.understanding.meaning import Kind, Request, Understanding
from db.core.connection import Connection
from db.outbox.payloads import Payload, Reply
from db.tickets import questions, tickets
from db.tickets.turns import Turn

_LONGEST_QUESTION = 300
_A_REPEAT_WITHIN = timedelta(days=7)
# What is answered from the books, and so cites nothing.
_FROM_THE_BOOKS = (
    Kind.ACCOUNT,
    Kind.REFUND,
    Kind.POSSIBLE_REFUND,
    Kind.REFUND_QUOTE,
    Kind.STATUS,
    Kind.WHY,
    Kind.WITHDRAW,
    Kind.NEWS,
)


def judged(situation: Situation, understanding: Understanding, reply: Answer) -> Answer:
    """The reply, and whether it settles anything. A greeting is "answered" too, but does not."""
    has_substance = bool(reply.citations or understanding.of_kind(*_FROM_THE_BOOKS))
    is_missed = not (has_substance or situation.is_silenced) and any(
        _may_be_a_question(each, understanding) for each in understanding.requests
    )
    asks_about_money = reply.question is not None and reply.question.is_about_money
    return replace(
        reply,
        settles=has_substance and reply.outcome in ("answered", "declined"),
        unanswered=reply.unanswered or (is_missed and not asks_about_money),
    )


def question_in(
    situation: Situation, understanding: Understanding, unanswered: Sequence[Request]
) -> str:
    """Of several, the first that got no answer."""
    asked = [
        *unanswered,
        *(each for each in understanding.of_kind(Kind.QUESTION, Kind.ACCOUNT) if not each.is_aside),
        *(each for each in understanding.requests if _may_be_a_question(each, understanding)),
    ]
    if not asked:
        return ""
    text = asked[0].question or asked[0].words
    # The local reader's copy is in lower case, so their own words are better if they are all of it.
    is_all = len(understanding.requests) == 1 and len(situation.words) <= _LONGEST_QUESTION
    if understanding.reader == "local" and is_all:
        text = situation.words
    return text.strip()[:_LONGEST_QUESTION]


def _may_be_a_question(request: Request, understanding: Understanding) -> bool:
    """Though it was not read as one. The local reader takes "Do you have an API?" for chat."""
    is_asking_chat = request.kind is Kind.CHAT and matches("question", request.words)
    is_doubtful = request.kind is Kind.UNSURE or (
        is_asking_chat and understanding.reader == "local"
    )
    return is_doubtful and bool(words(request.words))


async def record(conn: Connection, ticket_id: int, turn: Turn, outgoing: Sequence[Payload]) -> None:
    """A ticket becomes resolved only later, when the reply has reached the customer."""
    reply = next((each for each in outgoing if isinstance(each, Reply)), None)
    if reply and reply.outcome == "answered" and not (reply.settles or turn.asked):
        return  # thanks, or a greeting
    asked = set(words(turn.asked))
    for earlier in await questions.answered_before(conn, turn.message_id, _A_REPEAT_WITHIN):
        if earlier.reply == turn.reply or are_alike(asked, set(words(earlier.asked))):
            await tickets.set_resolution(conn, earlier.ticket_id, "asked_again")
    # With no reply to the customer, a colleague wrote the message or has the ticket.
    needs_a_person = reply is None or turn.outcome == "escalated"
    await tickets.set_resolution(conn, ticket_id, "person" if needs_a_person else "no_answer")
