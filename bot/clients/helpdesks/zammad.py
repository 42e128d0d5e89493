"""Zammad's API."""

from datetime import datetime
from functools import partial
from typing import Any

from pydantic import Field

from bot.clients.attachments import FileHosts
from bot.clients.helpdesks.helpdesk import MOST_PAGES, Helpdesk, answer_of
from bot.clients.http import Http
from bot.config.environment import BaseUrl, Environment, Settings
from db.tickets.attachments import Attachment, Downloaded
from db.tickets.tickets import Ticket
from handlers.webhooks.helpdesks.posts import Conversation
from handlers.webhooks.helpdesks.webhook import Reader, Verifier
from handlers.webhooks.helpdesks.zammad import is_authentic, read_conversation, read_event


class ZammadSettings(Settings):
    zammad_base_url: BaseUrl
    zammad_token: str = Field(repr=False)
    zammad_group: str | None = None


class Zammad(Helpdesk):
    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self._settings = settings = ZammadSettings.of(env)
        self._base = settings.zammad_base_url + "/api/v1"
        self._headers = {"authorization": f"Token token={settings.zammad_token}"}
        self._files = FileHosts("Zammad", env, http, self._base)

    def webhook(self, secret: str) -> tuple[Verifier, Reader]:
        return partial(is_authentic, secret), read_event

    async def read(self, ticket_id: str) -> Conversation:
        ticket = await self._get(f"tickets/{ticket_id}")
        ticket["customer"] = await self._get(f"users/{ticket['customer_id']}")
        return read_conversation(ticket, await self._get(f"ticket_articles/by_ticket/{ticket_id}"))

    async def changed_since(self, moment: datetime) -> list[str]:
        changed = []
        query = {"query": "*", "sort_by": "updated_at", "order_by": "desc", "per_page": 100}
        for number in range(1, MOST_PAGES + 1):
            page = await self._get("tickets/search", page=number, **query)
            recent = [each for each in page if datetime.fromisoformat(each["updated_at"]) >= moment]
            changed += [str(each["id"]) for each in recent]
            if not page or len(recent) < len(page):
                break
        return changed

    async def post(self, ticket: Ticket, text: str, *, public: bool) -> str:
        # A note sends nothing even when it is public, and a mail is sent even when it is internal.
        is_mail = public and ticket.email
        article = {
            "ticket_id": int(ticket.external_id),
            "body": text,
            "content_type": "text/plain",
            "sender": "Agent",
            "internal": not public,
            **({"type": "email", "to": ticket.email} if is_mail else {"type": "note"}),
        }
        return str((await self._call("POST", "ticket_articles", json=article))["id"])

    async def hand_over(self, ticket_id: str) -> None:
        group = self._settings.zammad_group
        changes = {"state": "open", **({"group": group} if group else {})}
        await self._call("PUT", f"tickets/{ticket_id}", json=changes)

    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        return await self._files.get(self.link_to(attachment), most_bytes, self._headers)

    def link_to(self, attachment: Attachment) -> str:
        return self._base + attachment.handle["address"]

    async def _get(self, path: str, **query: object) -> Any:
        return await self._call("GET", path, params={"expand": "true", **query})

    async def _call(self, method: str, path: str, **options: Any) -> Any:
        url = f"{self._base}/{path}"
        response = await self._http.call("Zammad", method, url, headers=self._headers, **options)
        return answer_of("Zammad", response)
