"""All that the rest of the program knows of a chat platform."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from fastapi import APIRouter

from bot.clients.chat.connection import PushConnection
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.http import Http
from bot.config.environment import Environment, Settings
from cards.card import Card
from db.tickets.tickets import Thread
from handlers.context import Context


@dataclass(frozen=True, slots=True)
class Posted:
    message_id: str  # by which it is updated, and by which its clicks name it
    quoted_as: str = ""  # by which a reply names it, if that differs


@dataclass(slots=True)
class Transports:
    """The ways in which a platform's events reach us."""

    routers: list[APIRouter] = field(default_factory=list)
    connections: list[PushConnection] = field(default_factory=list)


class Platform(ABC):
    title: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    if_no_click: ClassVar[str]  # what `doctor` advises when the test card's click does not arrive

    @abstractmethod
    def __init__(
        self, env: Environment, http: Http, limiter: RateLimiter, context: Context
    ) -> None: ...

    @abstractmethod
    def transports(self) -> Transports:
        """They verify each event, and end in `mentions.receive` or `clicks.receive`."""

    @abstractmethod
    async def post(
        self, to: Thread, content: Card | str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        """Post once for each key, as far as the platform allows, and @mention `calls_on`.

        A `chat_id` of the form `user:ID` means a direct chat with that person.
        """

    async def post_in_thread(
        self, to: Thread, text: str, alone: str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        """`alone` is the wording for wherever it cannot be shown under the thread's message."""
        return await self.post(to, alone, key, calls_on)

    def messages_for(self, card: Card) -> int:
        """How many messages it takes to post this card."""
        return 1

    @abstractmethod
    async def update(self, message_id: str, card: Card) -> bool:
        """False if it has to be posted anew, because the card is gone or too old to change."""

    @abstractmethod
    async def check_credentials(self) -> None:
        """Raises CallFailed."""
