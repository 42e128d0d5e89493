"""The four ways in which chat events arrive. Each ends in its platform's `events` module."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastapi import APIRouter

from bot.clients.chat.connection import Connection
from bot.clients.chat.dingtalk import stream
from bot.clients.chat.feishu.api import Feishu
from bot.clients.chat.feishu.connection import LongConnection
from bot.clients.errors import CallFailed
from bot.runtime.services import Services
from handlers.chat.dingtalk import events as dingtalk_events
from handlers.chat.dingtalk import webhook as dingtalk_webhook
from handlers.chat.feishu import events as feishu_events
from handlers.chat.feishu import webhook as feishu_webhook
from handlers.context import Context
from handlers.http.bodies import json_object

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Transports:
    routers: list[APIRouter] = field(default_factory=list)
    connections: list[Connection] = field(default_factory=list)


@asynccontextmanager
async def open_transports(services: Services) -> AsyncIterator[Transports]:
    transports, context = Transports(), services.for_handlers
    if feishu := services.feishu:
        _add_feishu(transports, context, feishu)
    if dingtalk := services.dingtalk:
        settings = dingtalk.settings
        app = dingtalk_events.App(
            settings.dingtalk_corp_id, bool(settings.dingtalk_card_template_id)
        )
        if settings.dingtalk_mode == "stream":
            handlers: dict[str, stream.Handler] = {
                stream.MESSAGES: partial(dingtalk_events.receive_message, context, app),
                stream.CLICKS: partial(dingtalk_events.receive_click, context, app),
            }
            transports.connections.append(stream.Stream(dingtalk, handlers))
        elif settings.dingtalk_card_secret:
            keys = dingtalk_webhook.Keys(
                settings.dingtalk_client_secret, settings.dingtalk_card_secret
            )
            transports.routers.append(dingtalk_webhook.router(context, app, keys))
    async with AsyncExitStack() as stack:
        for connection in transports.connections:
            await stack.enter_async_context(connection.kept_open())
        yield transports


def _add_feishu(transports: Transports, context: Context, feishu: Feishu) -> None:
    settings, lookups = feishu.settings, _QuickLookups(feishu)

    async def handle(payload: bytes) -> dict[str, Any]:
        envelope = json_object(payload)
        kind = str(envelope.get("header", {}).get("event_type"))
        return await feishu_events.dispatch(context, lookups, kind, envelope.get("event"))

    if settings.feishu_mode == "websocket":
        transports.connections.append(
            LongConnection(
                str(settings.feishu_base_url),
                settings.feishu_app_id,
                settings.feishu_app_secret,
                handle,
            )
        )
    if settings.feishu_encrypt_key and settings.feishu_verification_token:
        keys = feishu_webhook.Keys(
            settings.feishu_app_id, settings.feishu_encrypt_key, settings.feishu_verification_token
        )
        transports.routers.append(feishu_webhook.router(context, keys, lookups))


@dataclass(frozen=True, slots=True)
class _QuickLookups:
    """Feishu waits three seconds for our answer in all."""

    feishu: Feishu

    async def own_id(self) -> str:
        async with asyncio.timeout(1.5):  # if this fails, Feishu sends the event again
            return await self.feishu.own_id()

    async def message(self, message_id: str) -> list[dict[str, Any]]:
        try:
            async with asyncio.timeout(1):
                return await self.feishu.message(message_id)
        except (CallFailed, TimeoutError) as error:
            log.warning("A quoted message was not read; it needs im:message:readonly. %r", error)
            return []
