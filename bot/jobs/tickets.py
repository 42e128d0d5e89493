"""Runs the agent on a message, and tells whoever is watching."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, fields

from agent.dry_run import DryRun
from agent.runner import Agent
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.queue import jobs
from db.refunds import refunds
from db.tickets import runs
from db.tickets.runs import RunResult
from db.tickets.turns import Step
from handlers.settings import Config

log = logging.getLogger(__name__)

# An attempt that killed its worker counts too, so no message can keep on killing them.
_ATTEMPTS = 4


async def run(
    db: Database, agent: Agent, earlier_attempts: int, message_id: int, run_id: str | None = None
) -> None:
    if earlier_attempts >= _ATTEMPTS:
        log.error("Message %s failed %d times, and goes to a person", message_id, earlier_attempts)
        await agent.give_up(message_id)
    elif run_id is None:
        await agent.run(message_id)
    else:
        async with _relaying(db, run_id) as on_step:
            await agent.run(message_id, on_step)
    if run_id:
        async with db.connection() as conn:
            await runs.finish(conn, run_id, await runs.result_of_turn(conn, message_id))


async def resume(
    db: Database, config: Callable[[], Config], agent: Agent, earlier_attempts: int, refund_id: str
) -> None:
    """One that keeps failing goes on trying apart, so that the customer can still be answered."""
    if earlier_attempts < _ATTEMPTS:
        await agent.resume(refund_id)
        return
    async with db.transaction() as conn:
        refund = await refunds.get(conn, refund_id)
        text = config().say(
            "notice.not_reported",
            refund=refund.id,
            state=config().say(f"card_title.{refund.state}"),
        )
        cause = f"refund:{refund.id}:{refund.revision}:not_reported"
        await deliveries.add(conn, Notice(text=text), cause=cause, ticket_id=refund.ticket_id)
        await jobs.resume_apart(conn, refund_id)


async def dry_run(
    db: Database, config: Callable[[], Config], agent: DryRun, earlier_attempts: int, run_id: str
) -> None:
    async with db.connection() as conn:
        if (stored := await runs.get(conn, run_id)) is None:
            return
    result = RunResult("other", "escalated", "", handover=config().say("handover.run_failed"))
    if earlier_attempts < _ATTEMPTS:
        async with _relaying(db, run_id) as on_step:
            answer = asdict(await agent.ask(stored.request.text, stored.request.customer, on_step))
        result = RunResult(
            **{each.name: answer[each.name] for each in fields(RunResult) if each.name in answer}
        )
    async with db.connection() as conn:
        await runs.finish(conn, run_id, result)


@asynccontextmanager
async def _relaying(db: Database, run_id: str) -> AsyncIterator[Callable[[Step], None]]:
    """Stores each step as it happens, without making the agent wait for that."""
    steps = asyncio.Queue[Step | None]()

    async def store() -> None:
        while step := await steps.get():
            async with db.connection() as conn:
                await runs.add_step(conn, run_id, step)

    storing = asyncio.create_task(store())
    try:
        yield steps.put_nowait
    finally:
        steps.put_nowait(None)
        await storing
