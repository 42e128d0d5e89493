"""Checks a set-up. Each finding names the setting or the console switch to change."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from agent import signers
from agent.context import Context
from agent.llm.completion import read_completion
from agent.llm.errors import ModelFailed
from bot.clients.chat.robots import RobotSettings
from bot.clients.errors import CallFailed
from bot.clients.gateways.gateway import QueryableGateway
from bot.config.environment import (
    Environment,
    ModelSettings,
    PolicySettings,
    SearchSettings,
    Settings,
    SigningSettings,
    WebhookSettings,
)
from bot.config.file import load_config
from bot.jobs.delivery.posting import Poster
from bot.jobs.sources.settings import sources_in
from bot.jobs.sources.status import status_of
from bot.runtime.agents import open_agent
from bot.runtime.doctor_of_abilities import examine_abilities
from bot.runtime.findings import Finding
from bot.runtime.pictures import check_vision
from bot.runtime.services import Services, open_services, open_transports, platform_type
from bot.runtime.storage import NEEDS_A_DIRECT_CONNECTION
from db.approvals import interactions
from db.approvals.interactions import SetupTest
from db.core.errors import SetupError
from db.core.poolers import shares_sessions
from db.reporting import health
from db.tickets.tickets import Thread
from handlers.settings import Config, Group


async def examine(env: Environment, click_seconds: float | None) -> AsyncIterator[Finding]:
    """With `click_seconds`, also post a card in each group and wait that long for its click."""
    try:
        config = load_config(PolicySettings.of(env).supportpilot_config)
        findings = [*_settings(env, config), *_people(config)]
        for finding in findings:
            yield finding
        if any(each.topic == "settings" and each.level == "problem" for each in findings):
            return
        async with AsyncExitStack() as stack:
            services = await stack.enter_async_context(open_services(env))
            context = await stack.enter_async_context(open_agent(env, services.db, services.config))
            for check in (
                _data(services),
                _sources(services),
                _models(context),
                _vision(env),
                _tool_servers(context),
                examine_abilities(context),
                _helpdesks(services),
                _gateways(services),
                _platforms(services, click_seconds),
            ):
                async for finding in check:
                    yield finding
    except SetupError as error:
        yield Finding("problem", "set-up", str(error))


def _settings(env: Environment, config: Config) -> Iterator[Finding]:
    groups: list[type[Settings]] = [
        SigningSettings,
        WebhookSettings,
        RobotSettings,
        ModelSettings,
        SearchSettings,
    ]
    platforms = {group.platform for group in config.groups}
    groups += [platform_type(name).settings_type for name in sorted(platforms)]
    for group in groups:
        try:
            group.of(env)
        except SetupError as error:
            yield Finding("problem", "settings", str(error))
    for name, consequence in {
        "TICKET_WEBHOOK_SECRET": "tickets can come only from mentions",
        "REPLY_WEBHOOK_URL": "replies go to the support group",
        "PAYOUT_WEBHOOK_URL": "what no gateway serves is paid by hand",
    }.items():
        if name not in env:
            yield Finding("note", "settings", f"{name} is not set, so {consequence}.")
    year = (datetime.now(config.timezone) + timedelta(days=14)).year
    if config.working_hours.lacks_calendar_for(year):
        advice = "so only its statutory holidays are days off. Upgrade the `holidays` package."
        yield Finding("note", "settings", f"China's calendar for {year} is not known, {advice}")
    if "SUPPORTPILOT_TODAY" in env:
        yield Finding(
            "note", "settings", "SUPPORTPILOT_TODAY pins the policy's date. Unset it for real use."
        )


def _people(config: Config) -> Iterator[Finding]:
    if not config.refund_rules or not config.approval.tiers:
        yield Finding("problem", "policy", "Add [[refund_rules]] and [[approval.tiers]].")
    finance = config.group_for("finance")
    if finance is None:
        return
    reachable = [person for person in config.people if finance.platform in person.ids]
    for tier in config.approval.tiers:
        topic, first = f"tier up to {tier.up_to}", signers.candidates(tier.roles, reachable, [])
        if first:
            yield Finding("ok", topic, f"{', '.join(each.name for each in first)} can sign first.")
        else:
            need = f"a different person for each of {', '.join(tier.roles)}"
            yield Finding(
                "problem", topic, f"[[people]] needs {need}, each with a {finance.platform} id."
            )


async def _data(services: Services) -> AsyncIterator[Finding]:
    async with services.db.connection() as conn:
        stock, pulse = await health.stock(conn), await health.pulse(conn)
    yield Finding("ok", "database", f"PostgreSQL {stock.version}, migrated.")
    if await shares_sessions(services.db.url):
        yield Finding("note", "database", NEEDS_A_DIRECT_CONNECTION)
    for topic, count, noun, remedy in (
        ("billing data", stock.charges, "charges", "supportpilot import"),
        ("help centre", stock.passages, "passages", "supportpilot kb load DIR"),
    ):
        yield (
            Finding("ok", topic, f"{count} {noun}.")
            if count
            else Finding("problem", topic, f"It is empty. Run `{remedy}`.")
        )
    if pulse.undelivered:
        yield Finding(
            "problem",
            "deliveries",
            f"{pulse.undelivered} failed. See `supportpilot deliveries list`.",
        )


async def _sources(services: Services) -> AsyncIterator[Finding]:
    """As the latest walk found them. Asking the platforms again would spend their quotas."""
    config = services.config()
    for name in sources_in(config):
        async with services.db.connection() as conn:
            topic, status = f"source {name}", await status_of(conn, name)
        for problem in status.problems:
            yield Finding("problem", topic, problem)
        if status.walked_at is None:
            yield Finding("note", topic, "Not read yet. Run `supportpilot kb sync`.")
        elif status.is_under_way:
            yield Finding("note", topic, f"{status.articles} articles so far, and more to read.")
        elif not status.problems:
            when = f"{status.walked_at.astimezone(config.timezone):%Y-%m-%d %H:%M}"
            yield Finding("ok", topic, f"{status.articles} articles, as of {when}.")


async def _models(context: Context) -> AsyncIterator[Finding]:
    if context.models is None:
        yield Finding("note", "model", "There is none, so answers quote the help centre.")
    else:
        models = context.models
        triage = None if models.triage == models.main else models.triage
        for setting, model in {
            "LLM": models.main,
            "LLM_TRIAGE": triage,
            "LLM_FALLBACK": models.fallback,
        }.items():
            if model is None:
                continue
            try:
                read_completion(
                    await model.ask([{"role": "user", "content": "Say OK."}], (), 30), set()
                )
                yield Finding("ok", "model", f"{model.name} answers.")
            except ModelFailed as failure:
                yield Finding("problem", "model", f"{failure}. Check the {setting}_* settings.")
    if embedder := context.library.embedder:
        try:
            await embedder.embed(["test"], seconds=30)
            yield Finding("ok", "embeddings", f"{embedder.model} answers.")
        except ModelFailed as failure:
            yield Finding("problem", "embeddings", f"{failure}. Check the EMBEDDING_* settings.")
    if reranker := context.library.reranker:
        try:
            await reranker.rerank("test", ["one", "two"], seconds=30)
            yield Finding("ok", "reranker", f"{reranker.model} answers.")
        except ModelFailed as failure:
            yield Finding("problem", "reranker", f"{failure}. Check the RERANK_* settings.")


async def _vision(env: Environment) -> AsyncIterator[Finding]:
    try:
        if name := await check_vision(env):
            yield Finding("ok", "pictures", f"{name} describes a picture.")
    except ModelFailed as failure:
        yield Finding("problem", "pictures", f"{failure}. Check that LLM_VISION_MODEL can see.")


async def _tool_servers(context: Context) -> AsyncIterator[Finding]:
    if any(each.tools for each in context.config().mcp_servers) and not context.models:
        yield Finding(
            "note", "MCP servers", "Their tools for the model are not used: there is none."
        )
    for server in context.servers:
        topic = f"MCP server {server.settings.name}"
        if server.error:
            yield Finding("problem", topic, f"Cannot connect ({server.error}).")
            continue
        for name in sorted({name for names in server.settings.tools.values() for name in names}):
            if objection := server.objection_to(name):
                yield Finding("problem", topic, f"{name} is not used: {objection}.")
            else:
                yield Finding("ok", topic, f"{name} can be used.")


async def _helpdesks(services: Services) -> AsyncIterator[Finding]:
    for name, helpdesk in services.helpdesks.items():
        try:
            await helpdesk.changed_since(datetime.now(UTC))
            yield Finding("ok", name, "Its tickets can be read.")
        except CallFailed as failure:
            yield Finding("problem", name, f"{failure}.")
        if (secret := f"{name.upper()}_WEBHOOK_SECRET") not in services.env:
            yield Finding("note", name, f"{secret} is not set, so it is only polled, each minute.")


async def _gateways(services: Services) -> AsyncIterator[Finding]:
    for name, gateway in services.gateways.items():
        if isinstance(gateway, QueryableGateway):
            try:
                await gateway.check_credentials()
                yield Finding("ok", name, "The credentials work.")
            except CallFailed as failure:
                yield Finding("problem", name, f"{failure}. Check the {name.upper()}_* settings.")


async def _platforms(services: Services, click_seconds: float | None) -> AsyncIterator[Finding]:
    for platform in services.platforms.values():
        try:
            await platform.check_credentials()
            yield Finding("ok", platform.title, "The credentials work.")
        except CallFailed as failure:
            yield Finding("problem", platform.title, f"{failure}.")
            click_seconds = None
    for group in services.config().groups:
        if group.chat_id.startswith("REPLACE"):
            yield Finding(
                "problem",
                f"{group.purpose} group",
                "Run `supportpilot serve`, mention the bot there with “who am I”, and set chat_id.",
            )
            click_seconds = None
    if click_seconds is None:
        yield Finding(
            "note", "groups", "Not tried: `doctor --send` posts in each, and tests a click."
        )
        return

    async with open_transports(services.platforms.values()) as transports:
        for connection in transports.connections:
            for _ in range(100):
                if connection.is_open or connection.last_error:
                    break
                await asyncio.sleep(0.1)
            if not connection.is_open:
                cause = f"No connection ({connection.last_error}). Check its _BASE_URL and _MODE."
                yield Finding("problem", connection.name, cause)
                return
        for group in services.config().groups:
            async for finding in _test_card(services, group, click_seconds):
                yield finding


async def _test_card(services: Services, group: Group, seconds: float) -> AsyncIterator[Finding]:
    topic, key = f"{group.purpose} group", uuid4()
    async with services.db.connection() as conn:
        test_id = await interactions.open_once(conn, key, None, SetupTest())
    try:
        await Poster(services.context, services.platforms).show(
            test_id, key.hex, Thread(group.platform, group.chat_id)
        )
    except CallFailed as failure:
        yield Finding("problem", topic, f"{failure}.")
        return
    yield Finding("note", topic, f"A test card is there. Click its button within {seconds:g} s.")
    for _ in range(int(seconds / 0.2)):
        await asyncio.sleep(0.2)
        async with services.db.connection() as conn:
            test = await interactions.get(conn, test_id)
        if test and test.closed_by:
            yield Finding("ok", topic, f"The click of {test.closed_by} arrived.")
            return
    yield Finding(
        "problem", topic, f"No click arrived. {services.platforms[group.platform].if_no_click}"
    )
