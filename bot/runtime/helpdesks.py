"""Builds the clients and the routes of the helpdesks whose settings are there."""

from collections.abc import Iterator
from functools import partial

import httpx2
from fastapi import APIRouter

from bot.clients.helpdesks.chatwoot import Chatwoot
from bot.clients.helpdesks.helpdesk import Helpdesk
from bot.clients.helpdesks.zammad import Zammad
from bot.clients.helpdesks.zendesk import Zendesk
from bot.config.environment import ChatwootSettings, Environment, ZammadSettings, ZendeskSettings
from db.tickets.tickets import HelpdeskName
from handlers.context import Context
from handlers.webhooks.helpdesks import chatwoot, webhook, zammad, zendesk


def open_helpdesks(env: Environment, http: httpx2.AsyncClient) -> dict[HelpdeskName, Helpdesk]:
    helpdesks: dict[HelpdeskName, Helpdesk] = {}
    if "ZENDESK_BASE_URL" in env:
        helpdesks["zendesk"] = Zendesk(http, ZendeskSettings.of(env))
    if "CHATWOOT_BASE_URL" in env:
        helpdesks["chatwoot"] = Chatwoot(http, ChatwootSettings.of(env))
    if "ZAMMAD_BASE_URL" in env:
        helpdesks["zammad"] = Zammad(http, ZammadSettings.of(env))
    return helpdesks


def webhooks(env: Environment, context: Context) -> Iterator[APIRouter]:
    """Without its secret a helpdesk has no route, and is only polled."""
    if "ZENDESK_BASE_URL" in env and (secret := env.get("ZENDESK_WEBHOOK_SECRET")):
        window = ZendeskSettings.of(env).zendesk_webhook_window
        check = partial(zendesk.is_authentic, secret, window=window)
        yield webhook.router(context, "zendesk", check, zendesk.read_event)
    if "CHATWOOT_BASE_URL" in env and (secret := env.get("CHATWOOT_WEBHOOK_SECRET")):
        check = partial(chatwoot.is_authentic, secret)
        yield webhook.router(context, "chatwoot", check, chatwoot.read_event)
    if "ZAMMAD_BASE_URL" in env and (secret := env.get("ZAMMAD_WEBHOOK_SECRET")):
        check = partial(zammad.is_authentic, secret)
        yield webhook.router(context, "zammad", check, zammad.read_event)
