"""Keeps every worker together under a platform's rate limit."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta

from bot.clients.errors import WaitYourTurn
from db.core.connection import Database
from db.queue import rate_limits, slots

# How far ahead a caller may book its turn. Whoever may not book as far cannot get in front.
_patience = ContextVar("patience", default=timedelta(seconds=2))


@contextmanager
def priority(*, is_urgent: bool) -> Iterator[None]:
    """Around a delivery. One that is not urgent books so little that it keeps nobody waiting."""
    token = _patience.set(timedelta(seconds=10 if is_urgent else 0.25))
    try:
        yield
    finally:
        _patience.reset(token)


@dataclass(frozen=True, slots=True)
class RateLimiter:
    db: Database

    async def wait(self, destination: str, most: int, seconds: float, count: int = 1) -> None:
        """Wait for `count` turns. If they are far off, raise WaitYourTurn and free the worker."""
        async with self.db.connection() as conn:
            is_ours, wait = await rate_limits.reserve(
                conn, destination, most, timedelta(seconds=seconds), _patience.get(), count
            )
        if not is_ours:
            raise WaitYourTurn("waiting for the platform's rate limit", after=wait)
        async with slots.waiting():
            await asyncio.sleep(wait)
