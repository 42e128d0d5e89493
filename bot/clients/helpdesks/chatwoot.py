"""Chatwoot's API. The bot's token writes, and only a user's can read."""

import asyncio
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import Field

from bot.clients.attachments import FileHosts, ForeignAddress, TooLarge
from bot.clients.errors import Refused
from bot.clients.helpdesks.helpdesk import MOST_PAGES, Helpdesk, answer_of, defused
from bot.clients.http import Http
from bot.config.environment import BaseUrl, Environment, Settings
from db.queue import slots
from db.tickets.attachments import Attachment, Downloaded
from db.tickets.tickets import Ticket
from handlers.webhooks.helpdesks.chatwoot import is_authentic, read_conversation, read_event
from handlers.webhooks.helpdesks.posts import Conversation
from handlers.webhooks.helpdesks.webhook import Reader, Verifier

_SECONDS_TO_STORE_A_FILE = 2


class ChatwootSettings(Settings):
    chatwoot_base_url: BaseUrl
    chatwoot_account_id: int
    chatwoot_bot_token: str = Field(repr=False)
    chatwoot_user_token: str = Field(repr=False)
    chatwoot_team_id: int | None = None


class Chatwoot(Helpdesk):
    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self._settings = settings = ChatwootSettings.of(env)
        host = settings.chatwoot_base_url
        self._base = f"{host}/api/v1/accounts/{settings.chatwoot_account_id}/conversations"
        self._files = FileHosts("Chatwoot", env, http, host)

    def webhook(self, secret: str) -> tuple[Verifier, Reader]:
        return partial(is_authentic, secret), read_event

    async def read(self, ticket_id: str) -> Conversation:
        messages: list[Any] = []
        for _ in range(MOST_PAGES):
            after = messages[-1]["id"] if messages else 0
            page = (await self._get(f"/{ticket_id}/messages", after=after))["payload"]
            if not page:
                break
            messages += page
        return read_conversation(await self._get(f"/{ticket_id}"), messages)

    async def changed_since(self, moment: datetime) -> list[str]:
        changed = []
        for number in range(1, MOST_PAGES + 1):
            page = (await self._get("", status="pending", page=number))["data"]["payload"]
            recent = [each for each in page if each["last_activity_at"] >= moment.timestamp()]
            changed += [str(each["id"]) for each in recent]
            if not page or len(recent) < len(page):
                break
        return changed

    async def post(self, ticket: Ticket, text: str, *, public: bool) -> str:
        message = {"content": defused(text), "message_type": "outgoing", "private": not public}
        return str((await self._post(f"/{ticket.external_id}/messages", **message))["id"])

    async def hand_over(self, ticket_id: str) -> None:
        await self.set_ours(ticket_id, is_ours=False)
        if team := self._settings.chatwoot_team_id:
            await self._post(f"/{ticket_id}/assignments", team_id=team)

    async def set_ours(self, ticket_id: str, *, is_ours: bool) -> None:
        # Without a status it flips, and a retry would resolve the conversation.
        await self._post(f"/{ticket_id}/toggle_status", status="pending" if is_ours else "open")

    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        """Its address is signed, and needs no token."""
        get = partial(self._files.get, attachment.handle["address"], most_bytes)
        try:
            return await get()
        except (TooLarge, ForeignAddress):
            raise
        except Refused:  # a message can be announced before its file has been stored
            async with slots.waiting():
                await asyncio.sleep(_SECONDS_TO_STORE_A_FILE)
            return await get()

    def link_to(self, attachment: Attachment) -> str:
        url = self._files.for_people(attachment.handle["address"])
        if url and "/active_storage/blobs/" in url.path:  # which ignores the name at its end
            url = url.join("picture")
        return str(url or "")

    async def _get(self, path: str, **query: object) -> Any:
        return await self._call("GET", path, self._settings.chatwoot_user_token, params=query)

    async def _post(self, path: str, **body: object) -> Any:
        return await self._call("POST", path, self._settings.chatwoot_bot_token, json=body)

    async def _call(self, method: str, path: str, token: str, **options: Any) -> Any:
        url, headers = self._base + path, {"api_access_token": token}
        response = await self._http.call("Chatwoot", method, url, headers=headers, **options)
        return answer_of("Chatwoot", response)
