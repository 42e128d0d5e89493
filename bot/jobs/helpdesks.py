"""Reads what a helpdesk's webhooks missed or left out, and writes to it once."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from bot.clients.errors import CallFailed, Refused, TryLater, WaitYourTurn
from bot.clients.helpdesks.helpdesk import Helpdesk, TicketClosed
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.deliveries import Delivery
from db.outbox.payloads import HelpdeskNote, Notice, Reply
from db.queue import jobs
from db.tickets import helpdesks, tickets
from db.tickets.tickets import Ticket
from handlers.http.errors import faults_in
from handlers.settings import Config
from handlers.webhooks.helpdesks.intake import take_in
from handlers.webhooks.helpdesks.posts import Conversation

log = logging.getLogger(__name__)

# For two clocks that differ, and a search index that lags.
_POLL_OVERLAP = timedelta(minutes=1)
_PATIENCE = timedelta(minutes=5)
_ATTEMPTS_IN_FIVE_MINUTES = 14


@dataclass(frozen=True, slots=True)
class HelpdeskSync:
    db: Database
    config: Callable[[], Config]
    helpdesks: Mapping[str, Helpdesk]

    async def poll(self) -> None:
        for name, helpdesk in self.helpdesks.items():
            async with self.db.connection() as conn:
                link, now = await helpdesks.connection(conn, name), datetime.now(UTC)
            try:
                changed = await helpdesk.changed_since(link.polled_at - _POLL_OVERLAP)
            except CallFailed as failure:
                log.warning("Could not poll %s: %s", name, failure)
                if now - link.polled_at > _PATIENCE:
                    await self._tell_support(f"unread:{name}:{link.polled_at}", name, failure)
                continue
            async with self.db.transaction() as conn:
                for ticket_id in reversed(changed):
                    await jobs.read_conversation(conn, name, ticket_id)
                await helpdesks.mark_polled(conn, name, now)

    async def read_conversation(self, earlier_attempts: int, name: str, ticket_id: str) -> None:
        try:
            await self._take_in(name, ticket_id)
        except WaitYourTurn:
            raise
        except Refused as refusal:  # deleted, as spam is
            log.warning("Ticket %s cannot be read: %s", ticket_id, refusal)
        except (CallFailed, ValidationError) as error:
            cause = faults_in(error) if isinstance(error, ValidationError) else str(error)
            if earlier_attempts >= _ATTEMPTS_IN_FIVE_MINUTES:  # and then one notice an hour
                hour = f"{datetime.now(UTC):%F %H}"
                await self._tell_support(f"unread:{name}:{hour}", f"{name}-{ticket_id}", cause)
            raise TryLater(cause, getattr(error, "after", 0)) from None

    async def reply(self, delivery: Delivery, reply: Reply, ticket: Ticket) -> bool:
        """False if it turns out that a person has to decide whether it is sent."""
        sentence = None
        # While finance decides, a ticket can be closed, answered, or given to another requester.
        if reply.refund_state not in (None, "pending"):
            conversation = await self._take_in(ticket.source, ticket.external_id)
            async with self.db.connection() as conn:
                ticket = await tickets.ticket(conn, ticket.id)
            if ticket.taken_by and not reply.sent_by:
                return False
            sentence = "notice.ticket_closed" if conversation.is_closed else None
        try:
            await self._post_once(delivery, ticket, reply.text, public=True)
        except TicketClosed:  # only Zendesk refuses
            sentence = "notice.ticket_closed_for_good"
        else:
            async with self.db.connection() as conn:
                await deliveries.mark_reached(conn, reply, ticket)
        if sentence:
            text = self.config().say(sentence, text=reply.text)
            notice = Notice(text=text, for_robots=True, is_asked_for=reply.is_urgent)
            async with self.db.transaction() as conn:
                await deliveries.add(
                    conn, notice, cause=f"closed:{delivery.key}", ticket_id=ticket.id
                )
        return True

    async def note(self, delivery: Delivery, note: HelpdeskNote, ticket: Ticket) -> None:
        helpdesk = self._helpdesk(ticket.source)
        is_first = False  # after the first, people may have moved it to the team that they want
        if note.moves == "to_people":
            async with self.db.connection() as conn:
                is_first = await helpdesks.is_first_hand_over(conn, ticket.id, delivery.id)
        with suppress(TicketClosed):  # the support group has the same words
            if note.text:
                await self._post_once(delivery, ticket, note.text, public=False)
            if is_first:
                await helpdesk.hand_over(ticket.external_id)
            elif note.moves:
                await helpdesk.set_ours(ticket.external_id, is_ours=note.moves == "into_our_queue")

    def _helpdesk(self, name: str) -> Helpdesk:
        if name not in self.helpdesks:
            raise TryLater(f"{name} is no longer set up")
        return self.helpdesks[name]

    async def _take_in(self, name: str, ticket_id: str) -> Conversation:
        conversation = await self._helpdesk(name).read(ticket_id)
        async with self.db.transaction() as conn:
            since = (await helpdesks.connection(conn, name)).connected_at
            await take_in(conn, self.config(), name, conversation, since)
        return conversation

    async def _tell_support(self, cause: str, what: str, error: object) -> None:
        text = self.config().say("notice.helpdesk_unread", what=what, error=error)
        async with self.db.transaction() as conn:
            await deliveries.add(
                conn, Notice(text=text, to="support", for_robots=True), cause=cause, ticket_id=None
            )

    async def _post_once(
        self, delivery: Delivery, ticket: Ticket, text: str, *, public: bool
    ) -> None:
        helpdesk, key = self._helpdesk(ticket.source), delivery.key
        async with self.db.connection() as conn:
            is_first = await helpdesks.begin_post(conn, key, ticket.id, text)
        if not is_first:
            posts = (await helpdesk.read(ticket.external_id)).posts
            async with self.db.connection() as conn:
                for post in reversed(posts):
                    is_alike = (post.author, post.is_public) == ("staff", public)
                    if is_alike and await helpdesks.claim_post(conn, key, post.id, post.text):
                        return
        post_id = await helpdesk.post(ticket, text, public=public)
        async with self.db.connection() as conn:
            await helpdesks.claim_post(conn, key, post_id, text)
