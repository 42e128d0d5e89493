"""Which ticket a message is under, and answering it so that the next one is under it too."""

import re

from cards.wording import Phrasebook
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets import tickets
from db.tickets.tickets import Ticket
from handlers.chat.events import Mention

_LABEL = re.compile(r"(?:工单|Ticket) (\S{1,128}?)[:：]")


async def ticket_of(conn: Connection, mention: Mention) -> Ticket | None:
    """The one in whose thread it was written, or which the message that it quotes names."""
    thread = mention.thread
    ticket = await tickets.linked_to(
        conn, thread.platform, [thread.message_id, *mention.replies_to]
    )
    if ticket is None and (label := _LABEL.match(mention.bots_words)):
        return await tickets.labelled(conn, label[1])
    return ticket


async def tie(conn: Connection, mention: Mention, ticket: Ticket) -> None:
    """A thread that has a ticket already keeps it."""
    thread = mention.thread
    await tickets.link(conn, ticket.id, thread.platform, thread.message_id, mention.message_id)


async def answer(conn: Connection, mention: Mention, text: str, cause: str = "") -> None:
    """Where there are no threads, it begins with its ticket, which a quote then brings back."""
    if not text:
        return
    if not (mention.is_threaded or _LABEL.match(text)) and (
        ticket := await tickets.linked_to(conn, mention.thread.platform, [mention.message_id])
    ):
        say = Phrasebook("en" if text[0].isascii() else "zh-CN")
        text = say("notice.about_ticket", ticket=ticket.label, text=text)
    notice = Notice(text=text, to=mention.thread)
    await deliveries.add(conn, notice, cause=cause or mention.key, ticket_id=None)
