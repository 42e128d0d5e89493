"""Feishu's adapter: its API, with the two ways in which its events arrive."""

import asyncio
from dataclasses import dataclass
from typing import Any

from bot.clients.attachments import AttachmentSource, FileHosts
from bot.clients.chat.feishu.api import FeishuApi, FeishuSettings
from bot.clients.chat.feishu.connection import LongConnection
from bot.clients.chat.file_sender import FileSender
from bot.clients.chat.platform import Platform, Transports
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import CallFailed
from bot.clients.http import Http
from bot.config.environment import Environment
from db.tickets.attachments import Attachment, Downloaded
from handlers.chat.feishu import events, webhook
from handlers.context import Context


class Feishu(FeishuApi, Platform, AttachmentSource, FileSender):
    title, settings_type = "Feishu", FeishuSettings
    if_no_click = (
        "If the click showed 200340, add card.action.trigger under 事件与回调 > 回调配置,"
        " in the same mode as FEISHU_MODE, and publish a new version."
    )

    def __init__(
        self, env: Environment, http: Http, limiter: RateLimiter, context: Context
    ) -> None:
        super().__init__(http, FeishuSettings.of(env), limiter)
        self._context = context
        self._files = FileHosts(self.title, env, http, self.settings.feishu_base_url)

    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        return await self.resource(self._files, attachment.handle, most_bytes)

    async def check_credentials(self) -> None:
        await self.token.get()

    def transports(self) -> Transports:
        settings, transports = self.settings, Transports()
        if settings.feishu_mode == "websocket":
            transports.connections.append(LongConnection(self, self._receive))
        if (key := settings.feishu_encrypt_key) and (token := settings.feishu_verification_token):
            keys = webhook.Keys(settings.feishu_app_id, key, token)
            transports.routers.append(webhook.router(self._context, keys, _QuickLookups(self)))
        return transports

    async def _receive(self, envelope: dict[str, Any]) -> dict[str, Any]:
        kind = str(envelope.get("header", {}).get("event_type"))
        return await events.dispatch(
            self._context, _QuickLookups(self), kind, envelope.get("event")
        )


@dataclass(frozen=True, slots=True)
class _QuickLookups:
    """Feishu waits three seconds for our answer in all."""

    feishu: FeishuApi

    @property
    def app_id(self) -> str:
        return self.feishu.settings.feishu_app_id

    async def own_id(self) -> str:
        async with asyncio.timeout(1.5):  # if this fails, Feishu sends the event again
            return await self.feishu.own_id()

    async def message(self, message_id: str) -> list[dict[str, Any]]:
        try:
            async with asyncio.timeout(1):
                return await self.feishu.message(message_id)
        except (CallFailed, TimeoutError) as error:
            raise events.LookupFailed(str(error) or "Feishu did not answer in time") from error
