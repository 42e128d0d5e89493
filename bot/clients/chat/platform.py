"""What a worker needs of a chat platform."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from bot.clients.errors import TryLater
from cards.card import Card
from db.core.connection import Database
from db.queue import leases, rate_limits
from db.tickets.tickets import Thread


@dataclass(frozen=True, slots=True)
class Posted:
    message_id: str  # by which it is updated, and by which its clicks name it
    quoted_as: str = ""  # by which a reply names it, if that differs


class Chat(Protocol):
    async def post(
        self, to: Thread, content: Card | str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        """Post once for each key, as far as the platform allows. `calls_on` are user ids."""

    async def update(self, message_id: str, card: Card) -> bool:
        """False if the card is gone, or too old to change."""


@dataclass(frozen=True, slots=True)
class Pace:
    db: Database

    async def wait(self, destination: str, most: int, seconds: float) -> None:
        """Wait for a turn. If that is far off, raise TryLater and free the worker."""
        async with self.db.connection() as conn:
            is_ours, wait = await rate_limits.reserve(
                conn, destination, most, timedelta(seconds=seconds)
            )
        if not is_ours:
            raise TryLater("waiting for the platform's rate limit", after=wait)
        with leases.waiting():
            await asyncio.sleep(wait)
