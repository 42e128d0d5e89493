"""Stopping work that runs in the background."""

import asyncio
from typing import Any

_SECONDS_TO_CLEAN_UP = 5


async def cancel_and_wait(*tasks: asyncio.Task[Any]) -> None:
    """A cancellation is lost if it meets a task just as the pool hands it a connection."""
    running = set(tasks)
    while running:
        for task in running:
            task.cancel()
        _, running = await asyncio.wait(running, timeout=_SECONDS_TO_CLEAN_UP)
