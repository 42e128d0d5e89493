"""What a worker needs of a helpdesk, and the calls that all of them share."""

import re
from abc import abstractmethod
from datetime import datetime
from typing import Any

import httpx

from bot.clients.attachments import AttachmentSource
from bot.clients.errors import OutcomeUnknown, Refused, TryLater, WaitYourTurn
from bot.clients.http import Http
from bot.config.environment import Environment
from db.tickets.attachments import Attachment
from db.tickets.tickets import Ticket
from handlers.webhooks.helpdesks.posts import Conversation
from handlers.webhooks.helpdesks.webhook import Reader, Verifier

# Of a list that is newest first. After a long outage, the rest is left to people.
MOST_PAGES = 50


class Helpdesk(AttachmentSource):
    @abstractmethod
    def __init__(self, env: Environment, http: Http) -> None: ...

    @abstractmethod
    def webhook(self, secret: str) -> tuple[Verifier, Reader]:
        """How to verify its events, and how to read them."""

    @abstractmethod
    async def read(self, ticket_id: str) -> Conversation: ...

    @abstractmethod
    async def changed_since(self, moment: datetime) -> list[str]:
        """The ids of tickets that may have posts for us."""

    @abstractmethod
    async def post(self, ticket: Ticket, text: str, *, public: bool) -> str:
        """Returns the post's id. Calling it twice posts twice."""

    @abstractmethod
    async def hand_over(self, ticket_id: str) -> None:
        """Open it, and assign it to the team that is set up for that."""

    @abstractmethod
    def link_to(self, attachment: Attachment) -> str:
        """Where staff can open it, without its name. Empty if it is not at the helpdesk."""

    async def set_ours(self, ticket_id: str, *, is_ours: bool) -> None:
        """For a helpdesk on which people do not see the tickets that are the bot's."""
        return


class TicketClosed(Refused):
    pass


def answer_of(service: str, response: httpx.Response) -> Any:
    said = f"{service} answered HTTP {response.status_code}"
    if response.status_code in (401, 403):  # of the whole set-up, so it waits to be mended
        raise TryLater(f"{said}: check the {service.upper()}_* settings and their permissions")
    if response.status_code in (409, 429):
        wait = response.headers.get("retry-after", "")
        kind = WaitYourTurn if response.status_code == 429 else TryLater
        raise kind(said, after=int(wait) if wait.isdecimal() else 0)
    if response.is_client_error:
        raise Refused(said)
    try:
        return response.raise_for_status().json()
    except (httpx.HTTPStatusError, ValueError):
        raise OutcomeUnknown(said) from None


def defused(text: str) -> str:
    """Zendesk and Chatwoot would expand `{{contact.email}}` in whatever we send."""
    return re.sub(r"\{(?=[{%])", "{ ", text)
