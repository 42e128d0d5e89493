"""Reads what a helpdesk's webhooks missed or left out, and writes to it once."""

import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from bot.clients.errors import CallFailed, Refused
from bot.clients.helpdesks.helpdesk import TicketClosed
from bot.services import Services
from db import helpdesks, outbox, queue
from db.outbox import Delivery
from db.outgoing import HelpdeskNote, Notice, Reply
from db.records import HelpdeskName, Ticket
from handlers.helpdesks.intake import take_in

log = logging.getLogger(__name__)

# For two clocks that differ, and a search index that lags.
_POLL_OVERLAP = timedelta(minutes=1)


async def poll(services: Services) -> None:
    for name, helpdesk in services.helpdesks.items():
        async with services.db.connection() as conn:
            link, now = await helpdesks.connection(conn, name), datetime.now(UTC)
        try:
            changed = await helpdesk.changed_since(link.polled_at - _POLL_OVERLAP)
        except CallFailed as failure:
            log.warning("Could not poll %s: %s", name, failure)
            continue
        async with services.db.transaction() as conn:
            for ticket_id in reversed(changed):
                await queue.read_conversation(conn, name, ticket_id)
            await helpdesks.mark_polled(conn, name, now)


async def read_conversation(services: Services, name: HelpdeskName, ticket_id: str) -> None:
    try:
        conversation = await services.helpdesk(name).read(ticket_id)
    except Refused as refusal:  # deleted, as spam is
        log.warning("Ticket %s cannot be read: %s", ticket_id, refusal)
        return
    async with services.db.transaction() as conn:
        since = (await helpdesks.connection(conn, name)).connected_at
        await take_in(conn, services.config(), name, conversation, since)


async def reply(services: Services, delivery: Delivery, reply: Reply, ticket: Ticket) -> None:
    """A ticket can close while finance is deciding. Only Zendesk then refuses the reply."""
    sentence = None
    if reply.refund_state not in (None, "pending"):
        conversation = await services.helpdesk(ticket.source).read(ticket.external_id)
        sentence = "notice.ticket_closed" if conversation.is_closed else None
    try:
        await _post_once(services, delivery, ticket, reply.text, public=True)
    except TicketClosed:
        sentence = "notice.ticket_closed_for_good"
    if sentence:
        notice = Notice(text=services.say(sentence, text=reply.text), for_robots=True)
        async with services.db.transaction() as conn:
            await outbox.add(conn, notice, cause=f"closed:{delivery.key}", ticket_id=ticket.id)


async def note(services: Services, delivery: Delivery, note: HelpdeskNote, ticket: Ticket) -> None:
    with suppress(TicketClosed):  # the support group has the same words
        if note.text:
            await _post_once(services, delivery, ticket, note.text, public=False)
        if note.hands_over:
            assign = bool(note.text) and ticket.taken_by is None
            await services.helpdesk(ticket.source).hand_over(ticket.external_id, assign=assign)


async def _post_once(
    services: Services, delivery: Delivery, ticket: Ticket, text: str, *, public: bool
) -> None:
    helpdesk, key = services.helpdesk(ticket.source), delivery.key
    async with services.db.connection() as conn:
        is_first = await helpdesks.begin_post(conn, key, ticket.id, text)
    if not is_first:
        posts = (await helpdesk.read(ticket.external_id)).posts
        async with services.db.connection() as conn:
            for post in reversed(posts):
                is_alike = (post.author, post.is_public) == ("staff", public)
                if is_alike and await helpdesks.claim_post(conn, key, post.id, post.text):
                    return
    post_id = await helpdesk.post(ticket, text, public=public)
    async with services.db.connection() as conn:
        await helpdesks.claim_post(conn, key, post_id, text)
