"""Posts a card or brings it up to date, and remembers what was posted about each ticket."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.clients.chat.platform import Platform, Posted
from bot.clients.errors import Moderated, TryLater
from cards.card import Card
from cards.refund import RENEW_CARD_AFTER
from cards.wording import Phrasebook
from db.approvals import posted_cards
from db.approvals.posted_cards import PostedCard
from db.outbox.payloads import SignInLink
from db.tickets import tickets
from db.tickets.tickets import Thread, Ticket
from handlers.approvals import presses
from handlers.approvals.subject import Subject
from handlers.context import Context
from handlers.http import access
from handlers.settings import Purpose


@dataclass(frozen=True, slots=True)
class Poster:
    context: Context
    platforms: Mapping[str, Platform]

    def platform(self, name: str) -> Platform:
        if name not in self.platforms:
            raise TryLater(f"{name} is no longer set up")
        return self.platforms[name]

    def group_of(self, purpose: Purpose) -> Thread:
        if group := self.context.config().group_for(purpose):
            return Thread(group.platform, group.chat_id)
        raise TryLater(f"supportpilot.toml has no {purpose} group")

    def place_of(self, subject: Subject) -> Thread:
        thread = subject.ticket.thread if subject.ticket and subject.group == "support" else None
        return thread or self.group_of(subject.group)

    async def post_about(
        self,
        ticket: Ticket | None,
        to: Thread,
        content: Card | str,
        key: str,
        calls_on: Sequence[str] = (),
        may_begin_thread: bool = False,
    ) -> Posted:
        """The first thing that we say to support about a ticket begins its thread."""
        posted = await self.platform(to.platform).post(to, content, key, calls_on)
        if ticket:
            async with self.context.db.connection() as conn:
                await tickets.link(
                    conn, ticket.id, to.platform, posted.message_id, posted.quoted_as
                )
                if may_begin_thread and ticket.thread is None:
                    await tickets.set_thread(
                        conn, ticket.id, replace(to, message_id=posted.message_id)
                    )
        return posted

    async def show(self, subject_id: str, key: str, to: Thread | None = None) -> None:
        """The card is drawn now, from its subject's row."""
        async with self.context.db.connection() as conn:
            if (subject := await presses.load(conn, subject_id)) is None:
                return
            before = await posted_cards.of(conn, subject_id)
        card, ticket, may_begin_thread = (
            subject.card(self.context),
            subject.ticket,
            subject.group == "support",
        )
        may_begin_thread &= to is None  # a colleague may have asked for it in a direct chat
        to = to or self.place_of(subject)
        now, key_id = datetime.now(UTC), self.context.signer.key_ids[0]
        digest = hashlib.sha256(repr(card).encode()).hexdigest()
        live = before if before and now - before.posted_at < RENEW_CARD_AFTER else None
        if live and live.digest == digest:
            return

        async def put(is_plain: bool) -> PostedCard:
            shown = (
                card.plainer(self.context.config().say("warning.moderated")) if is_plain else card
            )
            if live and await self.platform(live.platform).update(live.message_id, shown):
                return replace(live, digest=digest, key_id=key_id, is_plain=is_plain)
            posted = await self.post_about(ticket, to, shown, key, (), may_begin_thread)
            # A repeated key returns the earlier post, which may be stale, so no digest is kept.
            return PostedCard(subject_id, to.platform, posted.message_id, "", key_id, is_plain, now)

        try:
            after = await put(is_plain=bool(before and before.is_plain))
        except Moderated:
            after = await put(is_plain=True)
        async with self.context.db.connection() as conn:
            await posted_cards.record(conn, after)

    async def send_link(self, link: SignInLink, key: str) -> None:
        person = self.context.config().person(link.platform, link.user_id)
        public_url = self.context.public_url
        if person and public_url:
            async with self.context.db.transaction() as conn:
                url = await access.sign_in_link(conn, public_url, person)
            text = Phrasebook(link.language)("command.link", url=url)
            await self.platform(link.platform).post(
                Thread(link.platform, f"user:{link.user_id}"), text, key
            )
