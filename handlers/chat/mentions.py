"""A message to the bot, from any platform: a command, or work for the agent."""

import re

from db.audit.actors import Actor
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets import messages, tickets
from db.tickets.tickets import Ticket
from handlers.chat import commands
from handlers.chat.events import Mention
from handlers.context import Context

_LABEL = re.compile(r"(?:工单|Ticket) (\S{1,128}?)[:：]")


async def receive(context: Context, mention: Mention) -> None:
    cause = f"{mention.thread.platform}:{mention.message_id}"
    async with context.db.transaction() as conn:
        if await deliveries.is_first(conn, cause) and (
            text := await _answer(conn, context, mention)
        ):
            await deliveries.add(
                conn, Notice(text=text, to=mention.thread), cause=cause, ticket_id=None
            )


async def _answer(conn: Connection, context: Context, mention: Mention) -> str | None:
    """What to say at once. None if the agent will answer."""
    config = context.config()
    say, thread = config.say, mention.thread
    person = config.person(thread.platform, mention.user_id)
    if not mention.user_id:
        return say("notice.no_staff_id", chat=thread.chat_id)
    if answer := commands.for_anyone(config, mention, person):
        return answer
    if not mention.direct and not config.has_group(thread.platform, thread.chat_id):
        return say("notice.unknown_group", id=thread.chat_id)
    if person is None:
        return say("notice.stranger", id=mention.user_id)

    staff = Actor(person.name, mention.account)
    ticket = await _ticket_of(conn, mention)
    asking = None if ticket else await _ticket_awaiting_answer(conn, mention, staff)
    answer = await commands.for_staff(conn, context, mention, person, ticket, bool(asking))
    if answer is not None:
        return answer
    ticket = ticket or asking
    body = "\n".join(filter(None, [mention.text, mention.quoted]))
    if not body:
        return say("notice.no_text")
    await messages.receive_from_staff(
        conn,
        ticket if _is_here(ticket, mention) else None,
        thread=thread,
        delivery_id=mention.message_id,
        body=body,
        staff=staff,
    )
    return None


async def _ticket_of(conn: Connection, mention: Mention) -> Ticket | None:
    """The one in whose thread it was written, or which the message that it quotes names."""
    thread = mention.thread
    ticket = await tickets.linked_to(
        conn, thread.platform, [thread.message_id, *mention.replies_to]
    )
    if ticket is None and (label := _LABEL.match(mention.bots_words)):
        return await tickets.labelled(conn, label[1])
    return ticket


async def _ticket_awaiting_answer(
    conn: Connection, mention: Mention, staff: Actor
) -> Ticket | None:
    """With no thread to go by, a message may answer our last question. It is only a guess."""
    if mention.quoted or mention.is_threaded:
        return None
    ticket = await tickets.last_asked_of(conn, staff)
    return ticket if _is_here(ticket, mention) else None


def _is_here(ticket: Ticket | None, mention: Mention) -> bool:
    """The agent answers in the ticket's thread, which is no use to someone in another chat."""
    return bool(ticket and ticket.thread and ticket.thread.chat_id == mention.thread.chat_id)
