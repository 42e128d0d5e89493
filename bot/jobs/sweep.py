"""What has to happen because time has passed."""

import logging

from procrastinate.manager import JobManager

from agent.knowledge.library import Library
from agent.model.errors import ModelFailed
from cards.refund import RENEW_CARD_AFTER
from cards.signing import Signer
from db import audit_chain, decisions, payouts, posted_cards, prompts, signed_bodies, transitions
from db.connection import Database
from db.payouts import Controls
from db.queue import PRESUMED_DEAD

log = logging.getLogger(__name__)


async def revive_stalled_jobs(jobs: JobManager) -> None:
    for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=PRESUMED_DEAD.total_seconds()):
        log.warning("The worker of %s is gone; queueing it again", job.call_string)
        await jobs.retry_job(job)


async def sweep_refunds(db: Database, signer: Signer) -> None:
    async with db.transaction() as conn:
        await decisions.expire_overdue(conn)
        await prompts.renew_cards(conn, RENEW_CARD_AFTER, signer.key_ids)
        await signed_bodies.forget_expired(conn)
        for refund in await posted_cards.due_for_renewal(conn, RENEW_CARD_AFTER, signer.key_ids):
            await transitions.show_card(conn, refund)


async def embed_missing(library: Library) -> None:
    try:
        await library.embed_missing()
    except ModelFailed as failure:
        log.warning("Some passages have no vector yet, so search goes by words alone: %s", failure)


async def sweep_money(db: Database, controls: Controls) -> None:
    async with db.transaction() as conn:
        await payouts.release_those_held(conn, controls)
    async with db.transaction() as conn:
        await audit_chain.seal(conn)
