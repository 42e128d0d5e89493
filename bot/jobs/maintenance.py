"""What has to happen because time has passed."""

import logging
from collections.abc import Callable
from datetime import timedelta

from agent.knowledge import preparing
from agent.knowledge.library import Library
from agent.llm.errors import ModelFailed
from bot.jobs import reminders
from cards.refund import RENEW_CARD_AFTER
from db.actions import decisions as action_decisions
from db.actions import erasure as action_erasure
from db.approvals import absences, interactions
from db.audit import audit_chain
from db.core.connection import Database
from db.refunds import decisions, payouts, refunds, transitions
from db.tickets import erasure
from handlers.approvals import stand_ins
from handlers.context import Context
from handlers.settings import Config

log = logging.getLogger(__name__)


async def sweep(context: Context) -> None:
    db, key_ids = context.db, context.signer.key_ids
    async with db.transaction() as conn:
        await decisions.expire_overdue(conn)
        if await absences.end_lapsed(conn):
            await stand_ins.redraw_pending(conn)
        await action_decisions.expire_overdue(conn)
        await action_decisions.renew_cards(conn, RENEW_CARD_AFTER, key_ids)
        await interactions.renew_cards(conn, RENEW_CARD_AFTER, key_ids)
        for refund in await refunds.with_stale_cards(conn, RENEW_CARD_AFTER, key_ids):
            await transitions.show_card(conn, refund)
    async with db.transaction() as conn:
        await payouts.release_those_held(conn, context.controls)
    async with db.transaction() as conn:
        await audit_chain.seal(conn)
    await reminders.speak_up(db, context.config())


async def embed_missing(library: Library) -> None:
    try:
        if library.embedder:
            await preparing.embed_missing(library.db, library.embedder)
    except ModelFailed as failure:
        log.warning("Some passages have no vector yet: %s", failure)


async def forget_the_old(db: Database, config: Callable[[], Config]) -> None:
    retention = config().retention
    async with db.connection() as conn:
        await erasure.prune_events(conn, timedelta(retention.event_days))
        await action_erasure.prune(conn, timedelta(retention.event_days))
    if retention.text_days:
        async with db.transaction() as conn:
            await action_erasure.erase_old_text(conn, timedelta(retention.text_days))
    while retention.text_days:  # a batch to a transaction, so that none holds its locks for long
        async with db.transaction() as conn:
            if not await erasure.erase_old_text(conn, timedelta(retention.text_days)):
                return
