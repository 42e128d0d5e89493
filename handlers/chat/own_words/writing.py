"""Readings for which the agent writes something. Each takes three steps, so that no connection is
held while a model thinks: it reads the database, then writes, and then answers in a transaction.
"""

from collections.abc import Awaitable, Callable

from agent.context import Context as AgentContext
from agent.conversation.voice import customer_line
from agent.language.mail import read_mail
from agent.llm.session import ModelSession
from agent.staff import writing
from agent.staff.patterns import has
from cards.confirmation import LONGEST_TEXT
from cards.wording import Phrasebook, excerpt
from db.approvals import interactions
from db.billing import customers
from db.outbox import deliveries
from db.outbox.payloads import Notice, Reply
from db.refunds import refunds
from db.reporting import timeline
from db.tickets.tickets import Ticket
from handlers.chat.own_words import looking
from handlers.chat.own_words.request import NotDone, Request
from handlers.chat.summaries import refund_line

Finish = Callable[[Request], Awaitable[str]]
Write = Callable[[AgentContext, ModelSession], Awaitable[Finish]]

_MOST_SAID, _MOST_FOR_A_MODEL = 6, 30  # lines of a conversation


async def help_centre(request: Request) -> Write:
    mention = request.call.mention

    async def write(agent: AgentContext, model: ModelSession) -> Finish:
        question = "\n".join(filter(None, [mention.text, mention.quoted, mention.pictures_show]))
        answer = await writing.answer_question(agent, model, request.call.staff, question)

        async def finish(request: Request) -> str:
            is_lost = answer.unanswered and not answer.suggested
            return request.call.say("own_words.no_article") if is_lost else answer.text

        return finish

    return write


async def look_up(request: Request) -> Write:
    found, call = await request.customers(), request.call
    if not found:
        raise request.not_done("no_customer")

    async def write(agent: AgentContext, model: ModelSession) -> Finish:
        answer = ""
        if len(found) == 1 and has("question", request.named.text):
            question = call.mention.text
            answer = await writing.answer_on_account(
                agent, model, call.staff, question, found[0].id
            )

        async def finish(request: Request) -> str:
            return "\n\n".join(filter(None, [await looking.look_up(request), answer]))

        return finish

    return write


async def summary(request: Request) -> Write:
    ticket, say = await request.ticket(), request.call.say
    said = await _conversation(request, ticket)

    async def write(agent: AgentContext, model: ModelSession) -> Finish:
        in_short = await writing.sum_up(model, _ends_of(said, _MOST_FOR_A_MODEL), say.language)

        async def finish(request: Request) -> str:
            call = request.call
            lines = [excerpt(each, 160) for each in _ends_of(said, _MOST_SAID)]
            heading, standing = await _heading(request, ticket), await _standing(request, ticket)
            text = "\n".join(filter(None, [heading, in_short, *lines, *standing]))
            # Under its ticket, so that it is erased with the words that it quotes.
            notice, cause = Notice(text=text, to=call.mention.thread), f"summary:{call.mention.key}"
            await deliveries.add(call.conn, notice, cause=cause, ticket_id=ticket.id)
            return ""

        return finish

    return write


async def draft(request: Request) -> Write:
    ticket, mention, say = await request.ticket(), request.call.mention, request.call.say

    async def write(agent: AgentContext, model: ModelSession) -> Finish:
        answer = await writing.draft_reply(agent, model, ticket, mention.text)
        if answer is None:
            raise NotDone(say("command.no_customer_here"))

        async def finish(request: Request) -> str:
            text = answer.text[: LONGEST_TEXT * 2]
            reply = Reply(text=text, outcome="answered", citations=answer.citations)
            await interactions.put_to(
                request.call.conn, mention.thread, mention.key, ticket.id, reply
            )
            return ""

        return finish

    return write


async def _conversation(request: Request, ticket: Ticket) -> list[str]:
    """What the customer and staff wrote, and the replies that really left, in order."""
    conn, say = request.call.conn, request.call.say
    said = [
        (each.received_at, each.staff_name or say("own_words.customer"), _words_of(say, each))
        for each in await timeline.exchanges(conn, ticket.id)
    ]
    said += [
        (each.queued_at, each.payload.sent_by or say("own_words.bot"), each.payload.text)
        for each in await timeline.dispatches(conn, ticket.id)
        if isinstance(each.payload, Reply) and each.state == "sent"
    ]
    return [_line(say, who, text) for _, who, text in sorted(said)]


def _words_of(say: Phrasebook, message: timeline.Exchange) -> str:
    pictures = (
        say("picture.shows", text=each.text) if each.text else say("picture.mark")
        for each in message.pictures
    )
    return " ".join([read_mail(message.body).new, *pictures])


def _line(say: Phrasebook, who: str, text: str) -> str:
    return say("own_words.said", who=who, text=excerpt(" ".join(text.split()), 600))


def _ends_of(lines: list[str], most: int) -> list[str]:
    """The first says what it is about, and the last ones where it has got to."""
    return lines if len(lines) <= most else [lines[0], "…", *lines[1 - most :]]


async def _heading(request: Request, ticket: Ticket) -> str:
    conn, say = request.call.conn, request.call.say
    customer = await customers.customer(conn, ticket.customer_id) if ticket.customer_id else None
    parts = [customer_line(say, customer, ticket.email), excerpt(ticket.subject, 80)]
    return say("own_words.summary", about=" · ".join(filter(None, parts)))


async def _standing(request: Request, ticket: Ticket) -> list[str]:
    conn, config, say = request.call.conn, request.call.config, request.call.say
    turns = (each.turn for each in await timeline.exchanges(conn, ticket.id))
    reasons = [turn.handover for turn in turns if turn and turn.handover]
    lines = [say("own_words.handed_over", why=excerpt(each, 200)) for each in reasons[-1:]]
    for refund in await refunds.of_ticket(conn, ticket.id):
        lines.append(await refund_line(conn, config, say, refund.id))
    if ticket.taken_by:
        lines.append(say("command.taken_by", name=ticket.taken_by))
    return lines
