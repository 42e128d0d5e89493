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
from db.tickets.conversation import About
from db.tickets.tickets import Resolution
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
    Kind.ACTION_STATUS,
    Kind.ACTION_WITHDRAW,
    Kind.SKILL,
)


def judged(situation: Situation, understanding: Understanding, reply: Answer) -> Answer:
    """The reply, and whether it settles anything. A greeting is "answered" too, but does not."""
    has_substance = bool(reply.citations or understanding.of_kind(*_FROM_THE_BOOKS))
    settles = has_substance and reply.outcome in ("answered", "declined")
    is_missed = not (settles or situation.is_silenced) and bool(_missed(understanding, reply))
    return replace(reply, settles=settles, unanswered=reply.unanswered or is_missed)


def question_in(
    situation: Situation, understanding: Understanding, reply: Answer, unanswered: Sequence[Request]
) -> str:
    """Of several, the first that got no answer."""
    asked = [
        *unanswered,
        *(each for each in understanding.of_kind(Kind.QUESTION, Kind.ACCOUNT) if not each.is_aside),
        *_missed(understanding, reply),
    ]
    if not asked:
        return ""
    text = asked[0].question or asked[0].words
    # The local reader's copy is in lower case, so their own words are better if they are all of it.
    is_all = len(understanding.requests) == 1 and len(situation.words) <= _LONGEST_QUESTION
    if understanding.reader == "local" and is_all:
        text = situation.words
    return text.strip()[:_LONGEST_QUESTION]


def _missed(understanding: Understanding, reply: Answer) -> list[Request]:
    """What may be a question, though it was not read as one."""
    if reply.question:  # we asked them to say more, or something about money
        doubtful = list(understanding.requests) if reply.question.about is About.WHAT else []
    else:
        doubtful = understanding.of_kind(Kind.UNSURE)
        if understanding.reader == "local":  # which takes "Do you have an API?" for small talk
            small_talk = understanding.of_kind(Kind.CHAT, Kind.GREETING)
            doubtful += [each for each in small_talk if matches("question", each.words)]
    return [each for each in doubtful if words(each.words)]


async def after_turn(
    conn: Connection, turn: Turn, outgoing: Sequence[Payload]
) -> Resolution | None:
    """What its ticket becomes. It is resolved only later, when the reply has reached the customer.

    Tickets whose question this turn repeats are marked here.
    """
    reply = next((each for each in outgoing if isinstance(each, Reply)), None)
    if reply and reply.outcome == "answered" and not (reply.settles or turn.asked):
        return None  # thanks, or a greeting
    asked = set(words(turn.asked))
    for earlier in await questions.answered_before(conn, turn.message_id, _A_REPEAT_WITHIN):
        if earlier.reply == turn.reply or are_alike(asked, set(words(earlier.asked))):
            await tickets.set_resolution(conn, earlier.ticket_id, "asked_again")
    # With no reply to the customer, a colleague wrote the message or has the ticket.
    needs_a_person = reply is None or turn.outcome == "escalated"
    return "person" if needs_a_person else "no_answer"
