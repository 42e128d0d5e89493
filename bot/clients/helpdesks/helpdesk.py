"""What a worker needs of a helpdesk, and the calls that all of them share."""

import re
from datetime import datetime
from typing import Any, Protocol, runtime_checkable

import httpx2

from bot.clients.errors import OutcomeUnknown, Refused, TryLater
from db.tickets.tickets import Ticket
from handlers.webhooks.helpdesks.posts import Conversation

# Of a list that is newest first. After a long outage, the rest is left to people.
MOST_PAGES = 50


class Helpdesk(Protocol):
    async def read(self, ticket_id: str) -> Conversation: ...

    async def changed_since(self, moment: datetime) -> list[str]:
        """The ids of tickets that may have posts for us."""

    async def post(self, ticket: Ticket, text: str, *, public: bool) -> str:
        """Returns the post's id. Calling it twice posts twice."""

    async def hand_over(self, ticket_id: str) -> None:
        """Open it, and assign it to the team that is set up for that."""


@runtime_checkable
class HasAQueue(Protocol):
    """A helpdesk on which people do not see the tickets that are the bot's."""

    async def set_ours(self, ticket_id: str, *, is_ours: bool) -> None: ...


class TicketClosed(Refused):
    pass


def answer_of(service: str, response: httpx2.Response) -> Any:
    said = f"{service} answered HTTP {response.status_code}"
    if response.status_code in (401, 403):  # of the whole set-up, so it waits to be mended
        raise TryLater(f"{said}: check the {service.upper()}_* settings and their permissions")
    if response.status_code in (409, 429):
        wait = response.headers.get("retry-after", "")
        raise TryLater(said, after=int(wait) if wait.isdecimal() else 0)
    if response.is_client_error:
        raise Refused(said)
    try:
        return response.raise_for_status().json()
    except (httpx2.HTTPStatusError, ValueError):
        raise OutcomeUnknown(said) from None


def defused(text: str) -> str:
    """Zendesk and Chatwoot would expand `{{contact.email}}` in whatever we send."""
    return re.sub(r"\{(?=[{%])", "{ ", text)
