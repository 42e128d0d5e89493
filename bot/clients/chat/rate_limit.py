"""Keeps every worker together under a platform's rate limit."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from bot.clients.errors import WaitYourTurn
from db.core.connection import Database
from db.queue import leases, rate_limits


@dataclass(frozen=True, slots=True)
class RateLimiter:
    db: Database

    async def wait(self, destination: str, most: int, seconds: float) -> None:
        """Wait for a turn. If that is far off, raise WaitYourTurn and free the worker."""
        async with self.db.connection() as conn:
            is_ours, wait = await rate_limits.reserve(
                conn, destination, most, timedelta(seconds=seconds)
            )
        if not is_ours:
            raise WaitYourTurn("waiting for the platform's rate limit", after=wait)
        with leases.waiting():
            await asyncio.sleep(wait)
