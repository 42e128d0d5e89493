"""Where each kind of outgoing message goes, and in what form."""

import hashlib
from datetime import UTC, datetime

from bot.clients.errors import TryLater
from bot.services import Services
from cards.card import Card
from cards.handover import handover_card
from cards.refund import RENEW_CARD_AFTER
from cards.wording import Phrasebook, mask_emails
from db import outbox, posted_cards, refunds, tickets
from db.outbox import Delivery
from db.outgoing import Handover, Notice, RefundCard, Reply
from db.records import Thread, Ticket
from handlers.approvals import card_for
from handlers.settings import Group, Purpose


async def send(services: Services, delivery: Delivery) -> None:
    payload, key = delivery.payload, delivery.key.hex
    if isinstance(payload, RefundCard):
        return await _show_refund(services, payload.refund_id, key)
    if isinstance(payload, Notice) and isinstance(payload.to, Thread):
        await services.feishu.post(payload.to.chat_id, payload.text, key, payload.to.message_id)
        return None

    ticket = None
    if delivery.ticket_id:
        async with services.db.connection() as conn:
            ticket = await tickets.ticket(conn, delivery.ticket_id)
    say = Phrasebook(services.config().language)
    match payload:
        case Reply() if ticket and services.replies:
            await services.replies.send(ticket, payload, key)
        case Reply():
            notice = Notice(text=say("notice.please_forward", text=payload.text))
            async with services.db.transaction() as conn:
                await outbox.add(conn, notice, cause=f"forward:{key}", ticket_id=delivery.ticket_id)
        case Handover() if ticket:
            await _post_in_thread(services, ticket, handover_card(say, ticket, payload), key)
        case Notice():
            text = mask_emails(payload.text)
            if ticket and (payload.to or ticket.thread is None):
                text = say("notice.about_ticket", ticket=mask_emails(ticket.label), text=text)
            if ticket and payload.to is None:
                await _post_in_thread(services, ticket, text, key)
            else:
                group = _group(services, "finance" if payload.to == "finance" else "support")
                await services.feishu.post(group.chat_id, text, key)
    return None


async def _post_in_thread(
    services: Services, ticket: Ticket, content: Card | str, key: str
) -> None:
    """The first thing that we say about a ticket begins its thread in the support group."""
    if thread := ticket.thread:
        await services.feishu.post(thread.chat_id, content, key, thread.message_id)
        return
    group = _group(services, "support")
    message_id = await services.feishu.post(group.chat_id, content, key)
    async with services.db.connection() as conn:
        await tickets.set_thread(conn, ticket.id, Thread(group.platform, group.chat_id, message_id))


async def _show_refund(services: Services, refund_id: str, key: str) -> None:
    async with services.db.connection() as conn:
        case = await refunds.case_of(conn, await refunds.get(conn, refund_id))
        posted = await posted_cards.of_refund(conn, refund_id)
    card = card_for(case, services.config(), services.signer)
    digest = hashlib.sha256(repr(card).encode()).hexdigest()

    message_id = None
    if posted and datetime.now(UTC) - posted.posted_at < RENEW_CARD_AFTER:
        if posted.digest == digest:
            return
        if await services.feishu.update(posted.message_id, card):
            message_id = posted.message_id
    group = _group(services, "finance")
    if message_id is None:
        message_id = await services.feishu.post(group.chat_id, card, key)
        # If an answer was lost, this is the earlier post, which shows an earlier state.
        digest = ""
    async with services.db.connection() as conn:
        await posted_cards.record(
            conn, refund_id, group.platform, message_id, digest, services.signer.key_ids[0]
        )


def _group(services: Services, purpose: Purpose) -> Group:
    if group := services.config().group_for(purpose):
        return group
    raise TryLater(f"supportpilot.toml has no {purpose} group")
