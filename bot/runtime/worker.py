"""The worker: binds each job's name to its code."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from agent.dry_run import DryRun
from agent.runner import Agent
from bot.jobs import helpdesks, maintenance, payouts, reconciliation, tickets
from bot.jobs.delivery import attempts
from bot.runtime.agents import open_agent
from bot.runtime.dispatcher import Dispatcher, Task
from bot.runtime.services import Services

log = logging.getLogger(__name__)


@asynccontextmanager
async def working(services: Services) -> AsyncIterator[None]:
    """Work in the background."""
    async with open_agent(services.env, services.db, services.config) as context:
        log.info("Answering with %s", context.models.main.name if context.models else "no model")
        if context.today:
            log.info("SUPPORTPILOT_TODAY pins the refund policy to %s", context.today)
        agent, trial = await Agent.start(context), DryRun(context)
        tasks = {
            "run_ticket": Task(partial(tickets.run, services.db, agent), counts_attempts=True),
            "dry_run": Task(partial(tickets.dry_run, services, trial), counts_attempts=True),
            "resume_ticket": Task(partial(tickets.resume, services, agent), counts_attempts=True),
            "resume_apart": Task(agent.resume),
            "deliver": Task(partial(attempts.deliver, services)),
            "read_conversation": Task(
                partial(helpdesks.read_conversation, services), counts_attempts=True
            ),
            "approve_automatically": Task(partial(payouts.approve_automatically, services)),
            "pay": Task(partial(payouts.pay, services)),
            "check_payout": Task(partial(payouts.check, services)),
            "sweep": Task(partial(maintenance.sweep, services), timedelta(seconds=5)),
            "sweep_helpdesks": Task(partial(helpdesks.poll, services), timedelta(minutes=1)),
            "sweep_vectors": Task(
                partial(maintenance.embed_missing, context.library), timedelta(minutes=5)
            ),
            "sweep_books": Task(partial(reconciliation.once_a_day, services), timedelta(hours=1)),
            "sweep_retention": Task(
                partial(maintenance.forget_the_old, services), timedelta(hours=1)
            ),
        }
        async with Dispatcher(services.db, tasks).running():
            yield
