"""Feishu's long connection, through the low-level client of lark-channel-sdk.

That client takes its event loop from a global, calls its handler synchronously, and cannot be
stopped. So each connection gets a thread and a loop of its own, which we stop from outside.
"""

import asyncio
import contextvars
import logging
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bot.clients.chat.connection import PushConnection

Handler = Callable[[bytes], Coroutine[Any, Any, dict[str, Any]]]

_DEADLINE_SECONDS = 3  # Feishu's own, and other events wait behind this one


class LongConnection(PushConnection):
    name = "Feishu"

    def __init__(self, base_url: str, app_id: str, secret: str, handler: Handler) -> None:
        self._settings = {"app_id": app_id, "app_secret": secret, "domain": base_url}
        self._handler = handler

    async def _connect_and_listen(self) -> None:
        bridge, stopping = _Bridge(self._handler, asyncio.get_running_loop()), threading.Event()
        # Not one of the loop's few threads, which a few companies' connections would use up.
        own = ThreadPoolExecutor(1, "feishu")
        thread = asyncio.wrap_future(
            own.submit(contextvars.copy_context().run, self._run_client, bridge, stopping)
        )
        own.shutdown(wait=False)
        try:
            await asyncio.shield(thread)
        finally:
            stopping.set()
            await asyncio.wait([thread])

    def _run_client(self, bridge: "_Bridge", stopping: threading.Event) -> None:
        with asyncio.Runner() as runner:
            loop = runner.get_loop()
            from lark_channel.ws import client as sdk

            sdk.loop = _LoopOfThisThread()
            client = sdk.Client(
                **self._settings, event_handler=bridge, auto_reconnect=False, handshake_timeout=10
            )
            # It would log the address, which is a secret, to standard output.
            sdk.logger.handlers.clear()
            sdk.logger.setLevel(logging.CRITICAL)
            # A dropped connection surfaces as an exception in a task that nobody awaits.
            loop.set_exception_handler(lambda *_: None)
            watcher = loop.create_task(self._stop_when_over(client, stopping))
            try:
                client.start()
            except RuntimeError:
                if not watcher.done():
                    raise
            finally:
                runner.run(client._disconnect())

    async def _stop_when_over(self, client: Any, stopping: threading.Event) -> None:
        while not stopping.is_set() and (client._conn is not None or not self.is_open):
            self.is_open = client._conn is not None
            await asyncio.sleep(0.2 if self.is_open else 0.05)
        asyncio.get_running_loop().stop()


class _LoopOfThisThread:
    """Stands in the SDK's global, so that each connection finds its own loop there."""

    def __getattr__(self, name: str) -> Any:
        return getattr(asyncio.get_event_loop(), name)


class _Bridge:
    """Takes the place of the SDK's dispatcher, and hands each raw event to our own loop."""

    def __init__(self, handler: Handler, loop: asyncio.AbstractEventLoop) -> None:
        self._handler = handler
        self._loop = loop

    def _do_without_validation(self, payload: bytes) -> dict[str, Any] | None:
        """If this raises, the SDK answers 500, and Feishu sends a message again later."""
        handling = asyncio.run_coroutine_threadsafe(self._handler(payload), self._loop)
        try:
            return handling.result(_DEADLINE_SECONDS) or None
        except Exception as error:
            logging.getLogger(__name__).warning("A Feishu event was not handled: %r", error)
            raise
