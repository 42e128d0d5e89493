"""DingTalk's Stream. Its own SDK blocks the event loop, cannot be stopped, and calls 8.8.8.8."""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection, connect

from bot.clients.chat.connection import PushConnection
from bot.clients.chat.dingtalk.api import DingTalkApi
from handlers.http.bodies import json_object

log = logging.getLogger(__name__)

MESSAGES = "/v1.0/im/bot/messages/get"
CLICKS = "/v1.0/card/instances/callback"
_SECONDS_TO_ANSWER = 2  # after which DingTalk no longer waits

Json = dict[str, Any]
Handler = Callable[[Json], Awaitable[Json | None]]


class Stream(PushConnection):
    name = "DingTalk"

    def __init__(self, api: DingTalkApi, handlers: Mapping[str, Handler]) -> None:
        super().__init__()
        self._api = api
        self._handlers = handlers

    async def _connect_and_listen(self) -> None:
        endpoint, ticket = await self._api.open_stream(list(self._handlers))
        address = f"{endpoint}?ticket={quote(ticket, safe='')}"
        async with connect(address, proxy=None, close_timeout=2) as socket:
            self.is_open = True
            try:
                with suppress(ConnectionClosed):
                    await self._listen(socket)
            finally:
                await self._finish_what_is_in_hand(_SECONDS_TO_ANSWER)

    async def _listen(self, socket: ClientConnection) -> None:
        async for raw in socket:
            try:
                frame = json_object(raw)
                topic = frame["headers"]["topic"]
            except (KeyError, TypeError, ValueError):
                log.warning("Dropped a DingTalk frame that is not one")
                continue
            if topic == "disconnect":
                return
            self._begin(self._answer(socket, str(topic), frame))

    async def _answer(self, socket: ClientConnection, topic: str, frame: Json) -> None:
        code, message, data = 200, "OK", {}
        try:
            payload = json_object(str(frame.get("data")))
            if topic == "ping":
                data = payload
            elif topic in self._handlers:
                data = {"response": await self._handlers[topic](payload)}
            else:
                code, message = 404, "unknown topic"
        except ValueError:
            log.warning("Dropped a DingTalk frame on %.80r that could not be read", topic)
            return
        except Exception as error:
            self.log_unhandled(error)
            code, message = 500, "internal error"
        headers = {
            "contentType": "application/json",
            "messageId": frame["headers"].get("messageId"),
        }
        ack = {"code": code, "headers": headers, "message": message, "data": json.dumps(data)}
        with suppress(ConnectionClosed):
            await socket.send(json.dumps(ack))
