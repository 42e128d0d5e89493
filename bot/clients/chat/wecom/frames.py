"""The frames on one open socket: commands with their results, and callbacks."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection

from bot.clients.chat.wecom.errors import BUSY, NOT_CONNECTED, OK
from bot.clients.errors import TryLater
from db.core.text import storable
from db.queue.relay import Result

log = logging.getLogger(__name__)

Json = dict[str, Any]

RESULT_SECONDS = 5
PING_SECONDS = 30


class Evicted(TryLater):
    """Another program has subscribed as this robot."""


def command(name: str, body: Json | None = None, answering: str = "") -> Json:
    """`answering` is the request id of the callback that it answers."""
    request_id = answering or f"{name}_{time.time_ns() // 10**6}_{secrets.token_hex(4)}"
    return {"cmd": name, "headers": {"req_id": request_id}, **({"body": body} if body else {})}


class Frames:
    def __init__(self, socket: ClientConnection, on_callback: Callable[[Json], None]) -> None:
        self._socket = socket
        self._on_callback = on_callback
        self._results: dict[str, asyncio.Future[Result]] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def listen(self) -> None:
        """Until the socket closes. Raises Evicted."""
        try:
            with suppress(ConnectionClosed):
                async for raw in self._socket:
                    self._receive(raw)
        finally:
            for result in self._results.values():
                if not result.done():
                    result.set_result(Result(None))

    async def keep_alive(self) -> None:
        missed = 0
        while missed < 2:
            await asyncio.sleep(PING_SECONDS)
            missed = 0 if (await self.call(command("ping"))).code == OK else missed + 1
        raise TryLater("WeCom has stopped answering")

    async def call_in_order(self, chat_id: str, commands: Sequence[Json]) -> list[Result]:
        """Up to the first that fails. Nothing else of ours comes between a card and its text."""
        turn = self._turns.setdefault(chat_id, asyncio.Lock())
        try:
            async with asyncio.timeout(RESULT_SECONDS):
                await turn.acquire()
        except TimeoutError:
            return [Result(BUSY)]
        results: list[Result] = []
        try:
            for each in commands:
                results.append(await self.call(each))
                if results[-1].code != OK:
                    break
        finally:
            turn.release()
        return results

    async def call(self, frame: Json) -> Result:
        request_id = frame["headers"]["req_id"]
        awaited = self._results[request_id] = asyncio.Future[Result]()
        try:
            async with asyncio.timeout(RESULT_SECONDS):
                await self._socket.send(json.dumps(frame, ensure_ascii=False))
                result = await awaited
        except ConnectionClosed:
            return Result(NOT_CONNECTED)
        except TimeoutError:
            return Result(None)
        finally:
            self._results.pop(request_id, None)
        if result.code == NOT_CONNECTED:  # WeCom has forgotten this socket, so a new one is needed
            await self._socket.close()
        return result

    def _receive(self, raw: str | bytes) -> None:
        try:
            frame = json.loads(raw, strict=False)  # WeCom leaves control characters raw
            request_id = str(frame.setdefault("headers", {}).setdefault("req_id", ""))
        except (AttributeError, RecursionError, ValueError):
            log.warning("Dropped a WeCom frame that is not one")
            return
        match frame:
            case {"body": {"event": {"eventtype": "disconnected_event"}}}:
                raise Evicted(
                    "Another program connected with this WECOM_BOT_ID, so we wait a minute"
                )
            case {"cmd": str(), "body": dict()}:
                self._on_callback(frame)
            case {"errcode": int(code)} if abs(code) < 2**31:
                if code != OK:
                    log.warning("WeCom answered %d: %.200r", code, frame.get("errmsg"))
                if (result := self._results.get(request_id)) and not result.done():
                    result.set_result(Result(code, _id_in(frame)))
            case _:
                log.warning("Dropped a WeCom frame that is neither a callback nor a result")


def _id_in(result: Json) -> str:
    match result.get("body"):
        case {"media_id": str(given)} | {"upload_id": str(given)}:
            return str(storable(given))
    return ""
