"""Lets a click go before background work, which shares the process's one thread with it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

# True in a task that nobody is watching. It gives way each time it asks for a connection.
gives_way = ContextVar("gives_way", default=False)

_LONGEST_WAIT_SECONDS = 0.05  # so a click that is stuck cannot stop the rest


class RightOfWay:
    def __init__(self) -> None:
        self._holders = 0
        self._is_clear = asyncio.Event()

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._holders += 1
        self._is_clear.clear()
        try:
            yield
        finally:
            self._holders -= 1
            if not self._holders:
                self._is_clear.set()

    async def give(self) -> None:
        if self._holders and gives_way.get():
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                    await self._is_clear.wait()
