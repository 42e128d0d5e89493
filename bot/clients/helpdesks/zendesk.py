"""Zendesk's API, with OAuth client credentials, since its API tokens are being retired."""

import logging
from datetime import datetime
from functools import partial
from typing import Any

import httpx
from pydantic import Field, field_validator

from bot.clients.attachments import FileHosts
from bot.clients.helpdesks.helpdesk import MOST_PAGES, Helpdesk, TicketClosed, answer_of, defused
from bot.clients.http import AccessToken, Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings
from db.tickets.attachments import Attachment, Downloaded
from db.tickets.tickets import Ticket
from handlers.webhooks.helpdesks.posts import Conversation
from handlers.webhooks.helpdesks.webhook import Reader, Verifier
from handlers.webhooks.helpdesks.zendesk import (
    PUBLIC_TEST_SECRET,
    is_authentic,
    read_conversation,
    read_event,
)

log = logging.getLogger(__name__)

_TOKEN_SECONDS = 7200


class ZendeskSettings(Settings):
    zendesk_base_url: BaseUrl
    zendesk_client_id: str
    zendesk_client_secret: str = Field(repr=False)
    zendesk_webhook_secret: str | None = Field(None, repr=False)
    zendesk_webhook_window: int = Field(300, gt=0)
    zendesk_group_id: int | None = None

    @field_validator("zendesk_webhook_secret")
    @classmethod
    def _is_not_public(cls, secret: str) -> str:
        if secret == PUBLIC_TEST_SECRET:
            raise ValueError("that is Zendesk's public test secret. Save the webhook to get yours")
        return secret


class Zendesk(Helpdesk):
    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self._settings = settings = ZendeskSettings.of(env)
        self._base = settings.zendesk_base_url
        self._token = AccessToken(self._fetch_token)
        self._files = FileHosts("Zendesk", env, http, self._base, ["*.zdusercontent.com"])

    def webhook(self, secret: str) -> tuple[Verifier, Reader]:
        return partial(
            is_authentic, secret, window=self._settings.zendesk_webhook_window
        ), read_event

    async def read(self, ticket_id: str) -> Conversation:
        found = await self.call("GET", f"tickets/{ticket_id}", params={"include": "users"})
        comments, users = [], found.get("users", [])
        query = {"include": "users", "include_inline_images": "true", "page[size]": "100"}
        for _ in range(MOST_PAGES):
            page = await self.call("GET", f"tickets/{ticket_id}/comments", params=query)
            comments += page["comments"]
            users += page["users"]
            if not page["meta"]["has_more"]:
                break
            query["page[after]"] = page["meta"]["after_cursor"]
        identities = await self._identities(found["ticket"].get("requester_id"))
        return read_conversation(found["ticket"], comments, users, identities)

    async def _identities(self, user_id: object) -> list[Any]:
        """If the bot's agent may not see them, tickets are still answered, as unverified."""
        if user_id is None:
            return []
        response = await self._request("GET", f"users/{user_id}/identities")
        if response.status_code in (httpx.codes.FORBIDDEN, httpx.codes.NOT_FOUND):
            log.warning("Zendesk hid a requester's identities; let the bot's agent view end users")
            return []
        return list(answer_of("Zendesk", response)["identities"])

    async def changed_since(self, moment: datetime) -> list[str]:
        changed, query = [], {"sort": "-updated_at", "page[size]": "100"}
        for _ in range(MOST_PAGES):
            page = await self.call("GET", "tickets", params=query)
            recent = [
                each
                for each in page["tickets"]
                if datetime.fromisoformat(each["updated_at"]) >= moment
            ]
            changed += [str(each["id"]) for each in recent]
            if len(recent) < len(page["tickets"]) or not page["meta"]["has_more"]:
                break
            query["page[after]"] = page["meta"]["after_cursor"]
        return changed

    async def post(self, ticket: Ticket, text: str, *, public: bool) -> str:
        comment = {"body": defused(text), "public": public}
        events = (await self._update(ticket.external_id, comment=comment))["audit"]["events"]
        return next(str(each["id"]) for each in events if each["type"] == "Comment")

    async def hand_over(self, ticket_id: str) -> None:
        group = self._settings.zendesk_group_id
        await self._update(ticket_id, status="open", **{"group_id": group} if group else {})

    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        headers = {"authorization": f"Bearer {await self._token.get()}"}
        return await self._files.get(attachment.handle["address"], most_bytes, headers)

    def link_to(self, attachment: Attachment) -> str:
        url = self._files.for_people(attachment.handle["address"])
        return str(url.copy_remove_param("name")) if url else ""

    async def _update(self, ticket_id: str, **changes: object) -> Any:
        return await self.call("PUT", f"tickets/{ticket_id}", json={"ticket": changes})

    async def call(self, method: str, path: str, **options: Any) -> Any:
        response = await self._request(method, path, **options)
        refusal = json_of(response) if response.status_code == 422 else {}
        if "closed" in str(refusal.get("details")):
            raise TicketClosed("Zendesk has closed the ticket")
        return answer_of("Zendesk", response)

    async def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        for _ in range(2):
            headers = {"authorization": f"Bearer {await self._token.get()}"}
            url = f"{self._base}/api/v2/{path}"
            response = await self._http.call("Zendesk", method, url, headers=headers, **options)
            if response.status_code != httpx.codes.UNAUTHORIZED:
                break
            self._token.discard()
        return response

    async def _fetch_token(self) -> tuple[str, int]:
        body = {
            "grant_type": "client_credentials",
            "client_id": self._settings.zendesk_client_id,
            "client_secret": self._settings.zendesk_client_secret,
            "scope": "read tickets:write",
            "expires_in": _TOKEN_SECONDS,
        }
        url = f"{self._base}/oauth/tokens"
        answer = answer_of("Zendesk", await self._http.call("Zendesk", "POST", url, json=body))
        return answer["access_token"], answer.get("expires_in", _TOKEN_SECONDS)
