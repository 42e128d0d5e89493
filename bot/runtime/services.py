"""Builds the parts that the app and the worker share, from the settings."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

from bot.clients.chat.platform import Platform, Transports
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.chat.robots import Robot, robots_in
from bot.clients.gateways.gateway import Gateway
from bot.clients.helpdesks.helpdesk import Helpdesk
from bot.clients.http import Http
from bot.config.environment import (
    AddressSettings,
    Environment,
    PolicySettings,
    SigningSettings,
    WebhookSettings,
)
from bot.config.file import ConfigFile, load_config
from bot.jobs.sources.settings import sources_in
from bot.registry import GATEWAYS, HELPDESKS, PLATFORMS
from bot.runtime.storage import open_storage
from cards.signing import Signer
from db.core.connection import Database
from db.core.errors import SetupError
from handlers.context import Context
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Services:
    """Only `runtime` and the commands see all of these together."""

    env: Environment
    db: Database
    config: ConfigFile
    context: Context
    platforms: dict[str, Platform]
    gateways: dict[str, Gateway]
    helpdesks: dict[str, Helpdesk]
    robots: dict[str, Robot]
    hooks: WebhookSettings
    http: Http


@asynccontextmanager
async def open_services(env: Environment, *, is_frugal: bool = False) -> AsyncIterator[Services]:
    """A platform is in use if a group was on it at the start."""
    policy = PolicySettings.of(env)
    in_use = {group.platform for group in load_config(policy.supportpilot_config).groups}
    config = ConfigFile(policy.supportpilot_config, partial(_check_config, in_use))
    signer, hooks = Signer(SigningSettings.of(env).card_signing_keys), WebhookSettings.of(env)
    for name in in_use:  # before the database, which is slow to start
        platform_type(name).settings_type.of(env)

    async with (
        open_storage(env, is_frugal=is_frugal) as db,
        aclosing(Http()) as http,
        open_gateways(env, http) as gateways,
    ):
        address = AddressSettings.of(env).public_url
        context = Context(
            db, config, signer, frozenset(gateways), policy.supportpilot_today, address
        )
        yield Services(
            env=env,
            db=db,
            config=config,
            context=context,
            platforms={
                name: platform_type(name)(env, http, RateLimiter(db), context)
                for name in PLATFORMS
                if name in in_use
            },
            gateways=gateways,
            helpdesks=_adapters(HELPDESKS, env, http),
            robots=robots_in(env, http),
            hooks=hooks,
            http=http,
        )


@asynccontextmanager
async def open_gateways(env: Environment, http: Http) -> AsyncIterator[dict[str, Gateway]]:
    gateways: dict[str, Gateway] = _adapters(GATEWAYS, env, http)
    async with AsyncExitStack() as stack:
        for gateway in gateways.values():
            stack.push_async_callback(gateway.aclose)
        yield gateways


@asynccontextmanager
async def open_transports(platforms: Iterable[Platform]) -> AsyncIterator[Transports]:
    together = Transports()
    async with AsyncExitStack() as stack:
        for transports in (platform.transports() for platform in platforms):
            together.routers += transports.routers
            together.connections += transports.connections
        for connection in together.connections:
            await stack.enter_async_context(connection.kept_open())
        yield together


def platform_type(name: str) -> type[Platform]:
    found: type[Platform] = resolve_name(PLATFORMS[name])
    return found


def _adapters(known: Mapping[str, tuple[str, str]], env: Environment, http: Http) -> dict[str, Any]:
    return {
        name: resolve_name(path)(env, http)
        for name, (setting, path) in known.items()
        if setting in env
    }


def _check_config(platforms: set[str], config: Config) -> None:
    sources_in(config)
    if not (config.group_for("support") and config.group_for("finance")):
        raise SetupError(
            'Add one [[groups]] entry with purpose = "support" and one with purpose = "finance".'
        )
    if any(group.platform not in platforms for group in config.groups):
        raise SetupError("A group on another platform than before needs a restart.")
