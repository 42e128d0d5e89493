"""The worker: binds each job's name to its code, and keeps the queues served."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from procrastinate import App, JobContext, PsycopgConnector

from agent.dry_run import DryRun
from agent.knowledge.library import Library
from agent.runner import Agent
from bot.agents import open_agent
from bot.jobs import deliver, helpdesks, pay, reconcile, reminders, sweep, tickets
from bot.jobs.retry import UntilDone
from bot.services import Services
from db import queue
from db.records import HelpdeskName

log = logging.getLogger(__name__)

_SLOTS = {queue.TICKETS: 32, queue.DELIVERIES: 8, queue.MONEY: 4}


@asynccontextmanager
async def working(services: Services) -> AsyncIterator[None]:
    """Work in the background. On the way out, jobs that have begun get time to finish."""
    async with open_agent(services.env, services.db, services.config) as context:
        log.info("Answering with %s", context.models.main.name if context.models else "no model")
        if context.today:
            log.info("SUPPORTPILOT_TODAY pins the refund policy to %s", context.today)
        app = App(connector=PsycopgConnector(conninfo=services.db.url, min_size=1, max_size=4))
        _register_jobs(app, services, await Agent.start(context), DryRun(context), context.library)
        async with app.open_async():
            workers = [asyncio.create_task(_serve(app, name)) for name in _SLOTS]
            try:
                yield
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)


def _register_jobs(
    app: App, services: Services, agent: Agent, trial: DryRun, library: Library
) -> None:
    job = partial(app.task, retry=UntilDone())

    @job(name="run_ticket", pass_context=True)
    async def run_ticket(context: JobContext, message_id: int, run_id: str | None) -> None:
        await tickets.run(services.db, agent, context.job.attempts, message_id, run_id)

    @job(name="dry_run", pass_context=True)
    async def dry_run(context: JobContext, run_id: str) -> None:
        await tickets.dry_run(services, trial, context.job.attempts, run_id)

    @job(name="resume_ticket")
    async def resume_ticket(refund_id: str) -> None:
        await agent.resume(refund_id)

    @job(name="deliver")
    async def deliver_one(outbox_id: int) -> None:
        await deliver.deliver(services, outbox_id)

    @job(name="approve_automatically")
    async def approve_automatically(refund_id: str) -> None:
        await pay.approve_automatically(services, refund_id)

    @job(name="pay")
    async def pay_one(refund_id: str) -> None:
        await pay.pay(services, refund_id)

    @job(name="check_payout")
    async def check_payout(refund_id: str) -> None:
        await pay.check(services, refund_id)

    @job(name="read_conversation")
    async def read_conversation(name: HelpdeskName, ticket: str) -> None:
        await helpdesks.read_conversation(services, name, ticket)

    @app.periodic(cron="* * * * *")
    @app.task(name="sweep_helpdesks", queue=queue.DELIVERIES)
    async def sweep_helpdesks(timestamp: int) -> None:
        await helpdesks.poll(services)

    # Hourly, so that a worker that is down at one moment does not cost a day's check.
    @app.periodic(cron="7 * * * *")
    @app.task(name="sweep_books", queue=queue.MONEY)
    async def sweep_books(timestamp: int) -> None:
        await reconcile.once_a_day(services)

    # The sixth field is seconds. No lock: one that died would block the sweep that revives it.
    @app.periodic(cron="* * * * * */5")
    @app.task(name="sweep", queue=queue.MONEY)
    async def sweep_up(timestamp: int) -> None:
        await sweep.revive_stalled_jobs(app.job_manager)
        await sweep.sweep_refunds(services.db, services.signer)
        await sweep.sweep_money(services.db, services.for_handlers.controls)
        await reminders.speak_up(services)

    @app.periodic(cron="*/5 * * * *")
    @app.task(name="sweep_vectors", queue=queue.TICKETS)
    async def sweep_vectors(timestamp: int) -> None:
        await sweep.embed_missing(library)


async def _serve(app: App, name: str) -> None:
    this_task = asyncio.current_task()
    while this_task and not this_task.cancelling():
        try:
            await app.run_worker_async(
                name=name,
                queues=[name],
                concurrency=_SLOTS[name],
                delete_jobs="successful",
                # No notification comes when a job's lock is freed or its retry falls due.
                fetch_job_polling_interval=0.2,
                update_heartbeat_interval=3,
                shutdown_graceful_timeout=20,
                install_signal_handlers=False,
            )
        except Exception as error:  # procrastinate stops when it loses the database
            log.warning("The %s worker stopped, and will start again: %r", name, error)
        if not this_task.cancelling():
            await asyncio.sleep(1)
