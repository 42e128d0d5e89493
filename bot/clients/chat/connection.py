"""A connection over which a platform pushes its events, kept open for as long as we run."""

import asyncio
import logging
import random
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from psycopg import OperationalError

from bot.clients.errors import CallFailed, TryLater
from db.core.tasks import cancel_and_wait

log = logging.getLogger(__name__)

Work = Coroutine[Any, Any, None]


class PushConnection(ABC):
    name: str
    is_open = False
    last_error = ""

    def __init__(self) -> None:
        self._in_hand: set[asyncio.Task[None]] = set()

    @abstractmethod
    async def _connect_and_listen(self) -> None:
        """Set `is_open` once connected, and return or raise when the connection ends."""

    @asynccontextmanager
    async def kept_open(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._reconnect_for_ever())
        try:
            yield
        finally:
            await cancel_and_wait(task)

    def _begin(self, work: Work) -> None:
        """It outlives the connection, so an event in hand is committed and holds up no new one."""
        task = asyncio.create_task(work)
        self._in_hand.add(task)
        task.add_done_callback(self._in_hand.discard)

    def log_unhandled(self, error: Exception) -> None:
        is_an_outage = isinstance(error, OperationalError | CallFailed | TimeoutError)  # and no bug
        trace = None if is_an_outage else error
        log.error("An event from %s was not handled: %r", self.name, error, exc_info=trace)

    async def _finish_what_is_in_hand(self, seconds: float) -> None:
        """Before closing a connection, since no platform sends a click again."""
        if self._in_hand:
            await asyncio.wait(self._in_hand, timeout=seconds)

    async def _reconnect_for_ever(self) -> None:
        failures = 0
        while True:
            began, asked_to_wait = time.monotonic(), 0.0
            try:
                await self._connect_and_listen()
            except Exception as error:
                self.last_error = str(error) or type(error).__name__
                log.warning("The connection to %s failed: %s", self.name, self.last_error)
                asked_to_wait = error.after if isinstance(error, TryLater) else 0
            finally:
                self.is_open = False
            failures = 0 if time.monotonic() - began > 60 else failures + 1
            await asyncio.sleep(asked_to_wait)
            # At once after a routine disconnection, then from 1 s up to a minute.
            if failures > 1:
                await asyncio.sleep(min(2 ** (failures - 2), 60) * random.uniform(0.5, 1))
