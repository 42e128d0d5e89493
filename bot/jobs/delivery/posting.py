"""Posts a card or brings it up to date, and remembers what was posted about each ticket."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bot.clients.chat.platform import Posted
from bot.clients.errors import Moderated, TryLater
from bot.runtime.services import Services
from cards.card import Card
from cards.refund import RENEW_CARD_AFTER
from db.approvals import interactions, posted_cards
from db.approvals.posted_cards import PostedCard
from db.refunds import refunds
from db.tickets import tickets
from db.tickets.tickets import Thread, Ticket
from handlers.approvals import interaction_cards, refund_cards
from handlers.settings import Purpose


def group_of(services: Services, purpose: Purpose) -> Thread:
    if group := services.config().group_for(purpose):
        return Thread(group.platform, group.chat_id)
    raise TryLater(f"supportpilot.toml has no {purpose} group")


async def post_about(
    services: Services,
    ticket: Ticket | None,
    to: Thread,
    content: Card | str,
    key: str,
    calls_on: Sequence[str] = (),
    may_begin_thread: bool = False,
) -> Posted:
    """The first thing that we say to support about a ticket begins its thread."""
    posted = await services.chat(to.platform).post(to, content, key, calls_on)
    if ticket:
        async with services.db.connection() as conn:
            await tickets.link(conn, ticket.id, to.platform, posted.message_id, posted.quoted_as)
            if may_begin_thread and ticket.thread is None:
                await tickets.set_thread(conn, ticket.id, replace(to, message_id=posted.message_id))
    return posted


async def show_refund(services: Services, refund_id: str, key: str) -> None:
    async with services.db.connection() as conn:
        case = await refunds.case_of(conn, refund_id)
    card = refund_cards.card_for(services.for_handlers, case)
    await _show(services, refund_id, card, case.ticket, group_of(services, "finance"), key)


async def show_prompt(
    services: Services, prompt_id: str, ticket: Ticket | None, key: str, to: Thread | None = None
) -> None:
    async with services.db.connection() as conn:
        prompt = await interactions.get(conn, prompt_id)
        if prompt is None:
            return
        card = await interaction_cards.card_for(conn, services.for_handlers, prompt)
    to = to or (ticket and ticket.thread) or group_of(services, "support")
    await _show(services, prompt_id, card, ticket, to, key, may_begin_thread=True)


async def _show(
    services: Services,
    subject_id: str,
    card: Card,
    ticket: Ticket | None,
    to: Thread,
    key: str,
    may_begin_thread: bool = False,
) -> None:
    async with services.db.connection() as conn:
        before = await posted_cards.of(conn, subject_id)
    now, key_id = datetime.now(UTC), services.signer.key_ids[0]
    digest = hashlib.sha256(repr(card).encode()).hexdigest()
    live = before if before and now - before.posted_at < RENEW_CARD_AFTER else None
    if live and live.digest == digest:
        return

    async def put(is_plain: bool) -> PostedCard:
        shown = card.plainer(services.say("warning.moderated")) if is_plain else card
        if live and await services.chat(live.platform).update(live.message_id, shown):
            return replace(live, digest=digest, key_id=key_id, is_plain=is_plain)
        posted = await post_about(services, ticket, to, shown, key, (), may_begin_thread)
        # No digest: if an answer was lost, this is the earlier post, which shows an earlier state.
        return PostedCard(subject_id, to.platform, posted.message_id, "", key_id, is_plain, now)

    try:
        after = await put(is_plain=bool(before and before.is_plain))
    except Moderated:
        after = await put(is_plain=True)
    async with services.db.connection() as conn:
        await posted_cards.record(conn, after)
