"""The messages in which an answer leaves: to the customer, to staff, or to both."""

from collections.abc import Sequence

from agent.conversation import pictures
from agent.conversation.answer import Answer
from agent.conversation.handover import handover_for
from agent.conversation.situation import Situation
from cards.wording import excerpt
from db.core.connection import Connection
from db.outbox.payloads import HelpdeskNote, Notice, Payload, Reply
from db.tickets.turns import Step, Turn


async def messages_for(
    conn: Connection, situation: Situation, answer: Answer, turn: Turn, steps: Sequence[Step]
) -> list[Payload]:
    message = situation.message
    if message.staff:
        # A program reads its answer for itself, but cannot be relied on to fetch a person.
        if situation.ticket.is_for_a_program and not (answer.effect.proposal or answer.handover):
            return []
        # Whoever asked is the person to whom we would hand it over.
        text = "\n".join(filter(None, [answer.text, answer.handover]))
        return [Notice(text=text, is_asked_for=True)]
    if situation.is_silenced:
        return _for_whoever_has_it(situation, answer)

    reply = Reply(
        text=answer.text,
        outcome=answer.outcome,
        refund_state=answer.refund_state,
        citations=answer.citations,
        settles=answer.settles,
    )
    if answer.handover is None:
        return [reply]
    return [reply, await handover_for(conn, situation, answer, turn, steps)]


def _for_whoever_has_it(situation: Situation, answer: Answer) -> list[Payload]:
    say, taken_by = situation.tell_staff, situation.ticket.taken_by or ""
    words = excerpt(pictures.for_staff(situation), 2000)
    done = say("notice.withdrawn_meanwhile") if answer.effect.withdraws else answer.handover
    text = "\n".join(filter(None, [say("notice.customer_wrote", words=words), done]))
    notice = Notice(text=text, calls_on=(taken_by,))
    if not situation.ticket.is_on_a_helpdesk:
        return [notice]
    # Someone who replied on the helpdesk reads it there, once it is out of the bot's queue.
    is_in_chat = situation.config.person_named(taken_by)
    return [HelpdeskNote(moves="out_of_our_queue"), *[notice] * bool(is_in_chat or done)]
