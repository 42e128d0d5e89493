"""The worker: binds each job's name to its code."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from agent.dry_run import DryRun
from agent.learning import gaps, offers
from agent.runner import Agent
from agent.skills.running import LARGEST_FILE
from bot.clients.attachments import Downloads
from bot.clients.webhooks import BillingWebhook, ReplyWebhook
from bot.config.environment import SyncSettings
from bot.jobs import maintenance, tickets
from bot.jobs.actions import ActionRunner
from bot.jobs.delivery import attempts, bundling
from bot.jobs.delivery.gate import Gate
from bot.jobs.delivery.posting import Poster
from bot.jobs.delivery.robots import RobotNews
from bot.jobs.delivery.routing import Router
from bot.jobs.helpdesks import HelpdeskSync
from bot.jobs.payout_checks import PayoutCheck
from bot.jobs.payouts import Payer
from bot.jobs.pictures import of_customers, of_staff
from bot.jobs.reconciliation import Reconciler
from bot.jobs.sources.sync import SourceSync
from bot.jobs.sync import Sync
from bot.runtime.agents import open_agent
from bot.runtime.dispatcher import Dispatcher, Task
from bot.runtime.pictures import open_pictures
from bot.runtime.services import Services
from db.tickets.attachments import Downloaded, NotDownloaded
from handlers.chat.events import Mention
from handlers.chat.own_words import answering, confirmed

log = logging.getLogger(__name__)


@asynccontextmanager
async def working(services: Services, idle_poll_seconds: float = 0.05) -> AsyncIterator[None]:
    """Work in the background."""
    db, config = services.db, services.config
    async with (
        open_agent(services.env, db, config) as context,
        context.library.kept_fresh(),
        open_pictures(services) as pictures,
    ):
        log.info("Answering with %s", context.models.main.name if context.models else "no model")
        if context.today:
            log.info("SUPPORTPILOT_TODAY pins the refund policy to %s", context.today)
        agent, trial = await Agent.start(context), DryRun(context)
        payer, books = (
            Payer(db, config, services.gateways),
            Reconciler(db, config, services.gateways),
        )
        helpdesks = HelpdeskSync(db, config, services.helpdesks)
        sources = SourceSync(db, config, services.env, services.http)
        sync = Sync(db, config, services.gateways, SyncSettings.of(services.env))
        answer = partial(answering.answer, services.context, context, partial(_files_of, services))
        tasks = {
            "run_ticket": Task(
                partial(of_customers.run_ticket, pictures, agent), counts_attempts=True
            ),
            "dry_run": Task(partial(tickets.dry_run, db, config, trial), counts_attempts=True),
            "resume_ticket": Task(partial(tickets.resume, db, config, agent), counts_attempts=True),
            "resume_apart": Task(agent.resume),
            "read_mention": Task(
                partial(of_staff.read_mention, pictures, answer), counts_attempts=True
            ),
            "carry_out": Task(partial(confirmed.carry_out, services.context)),
            "offer_reply": Task(partial(offers.offer_reply, db)),
            "offer_note": Task(partial(offers.offer_note, db)),
            "deliver": Task(partial(attempts.deliver, db, config, _router(services, helpdesks))),
            "bundle": Task(partial(bundling.bundle, db)),
            "send_mass_reply": Task(partial(bundling.send_mass_reply, db)),
            "read_conversation": Task(helpdesks.read_conversation, counts_attempts=True),
            "approve_automatically": Task(payer.approve_automatically),
            "pay": Task(payer.pay, counts_attempts=True),
            "run_action": Task(ActionRunner(context, services.http, services.hooks).run),
            "report_action": Task(agent.resume_action),
            "check_payout": Task(PayoutCheck(db, config, services.gateways).run),
            "sweep": Task(partial(maintenance.sweep, services.context), timedelta(seconds=5)),
            "sweep_helpdesks": Task(helpdesks.poll, timedelta(minutes=1)),
            "sweep_sources": Task(sources.walk_those_due, timedelta(seconds=15)),
            # Apart from the walks, so that staff_only never waits for a long one.
            "sweep_source_settings": Task(sources.apply_settings, timedelta(seconds=5)),
            "sweep_vectors": Task(
                partial(maintenance.embed_missing, context.library), timedelta(minutes=1)
            ),
            "sweep_questions": Task(
                partial(gaps.embed_questions, db, context.library.embedder), timedelta(seconds=15)
            ),
            "sweep_gateways": Task(sync.on_schedule, timedelta(minutes=15)),
            "sweep_books": Task(books.once_a_day, timedelta(hours=1)),
            "sweep_retention": Task(
                partial(maintenance.forget_the_old, db, config), timedelta(hours=1)
            ),
        }
        async with Dispatcher(db, tasks, idle_poll_seconds).running():
            yield


async def _files_of(services: Services, mention: Mention) -> list[Downloaded | NotDownloaded]:
    files = [each for each in mention.attachments if each.kind == "file"]
    return await Downloads(services.platforms).of(mention, LARGEST_FILE, only=files)


def _router(services: Services, helpdesks: HelpdeskSync) -> Router:
    http, hooks = services.http, services.hooks
    reply_url, billing_url = hooks.reply_webhook_url, hooks.billing_webhook_url
    poster = Poster(services.context, services.platforms)
    return Router(
        db=services.db,
        config=services.config,
        poster=poster,
        gate=Gate(poster),
        robots=RobotNews(services.db, services.config, services.robots),
        helpdesks=helpdesks,
        replies=ReplyWebhook(http, reply_url, hooks) if reply_url else None,
        billing=BillingWebhook(http, billing_url, hooks) if billing_url else None,
    )
