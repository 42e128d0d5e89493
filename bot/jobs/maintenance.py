"""What has to happen because time has passed."""

import logging
from datetime import timedelta

from agent.knowledge.library import Library
from agent.llm.errors import ModelFailed
from bot.jobs import reminders
from bot.runtime.services import Services
from cards.refund import RENEW_CARD_AFTER
from db.approvals import interactions, posted_cards
from db.audit import audit_chain
from db.refunds import decisions, payouts, transitions
from db.tickets import erasure

log = logging.getLogger(__name__)


async def sweep(services: Services) -> None:
    db, key_ids = services.db, services.signer.key_ids
    async with db.transaction() as conn:
        await decisions.expire_overdue(conn)
        await interactions.renew_cards(conn, RENEW_CARD_AFTER, key_ids)
        for refund in await posted_cards.due_for_renewal(conn, RENEW_CARD_AFTER, key_ids):
            await transitions.show_card(conn, refund)
    async with db.transaction() as conn:
        await payouts.release_those_held(conn, services.for_handlers.controls)
    async with db.transaction() as conn:
        await audit_chain.seal(conn)
    await reminders.speak_up(services)


async def embed_missing(library: Library) -> None:
    try:
        await library.embed_missing()
    except ModelFailed as failure:
        log.warning("Some passages have no vector yet, so search goes by words alone: %s", failure)


async def forget_the_old(services: Services) -> None:
    retention = services.config().retention
    async with services.db.connection() as conn:
        await erasure.prune_events(conn, timedelta(retention.event_days))
    while retention.text_days:  # a batch to a transaction, so that none holds its locks for long
        async with services.db.transaction() as conn:
            if not await erasure.erase_old_text(conn, timedelta(retention.text_days)):
                return
