"""Feishu's long connection. Its own SDK takes one event at a time, and cannot be stopped."""

import asyncio
import base64
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx
from websockets import ConnectionClosed, InvalidStatus, InvalidURI
from websockets.asyncio.client import ClientConnection, connect

from bot.clients.chat.connection import PushConnection
from bot.clients.chat.feishu.api import FeishuApi
from bot.clients.chat.feishu.frames import CONTROL, Frame, Parts
from bot.clients.errors import Refused
from db.core.tasks import cancel_and_wait
from handlers.http.bodies import json_object

log = logging.getLogger(__name__)

Json = dict[str, Any]
Handler = Callable[[Json], Awaitable[Json]]

_SECONDS_TO_ANSWER = 3  # after which Feishu no longer waits
_TOO_MANY_CONNECTIONS = "1000040350"


class LongConnection(PushConnection):
    name = "Feishu"

    def __init__(self, api: FeishuApi, handler: Handler) -> None:
        super().__init__()
        self._api = api
        self._handler = handler
        self._seconds_between_pings = 120

    async def _connect_and_listen(self) -> None:
        address, timings = await self._api.open_connection()
        self._adopt(timings)
        service = int(httpx.URL(address).params.get("service_id", 0))
        socket = await _connect(address)
        async with socket:
            self.is_open = True
            pinging = asyncio.create_task(self._keep_pinging(socket, service))
            try:
                with suppress(ConnectionClosed):
                    await self._listen(socket)
            finally:
                self.is_open = False
                await cancel_and_wait(pinging)
                await self._finish_what_is_in_hand(_SECONDS_TO_ANSWER)

    async def _listen(self, socket: ClientConnection) -> None:
        parts = Parts()
        while True:
            try:
                frame = Frame.decode(await socket.recv(decode=False))
                if frame.method == CONTROL:
                    self._adopt(json_object(frame.payload or b"{}"))
                elif frame.headers.get("type") == "event" and (event := parts.whole(frame)):
                    self._begin(self._answer(socket, frame, event))
            except ValueError:
                log.warning("Dropped a Feishu frame that is not one")

    def _adopt(self, timings: Json) -> None:
        match timings:
            case {"PingInterval": int(seconds)} if 0 < seconds <= 3600:
                self._seconds_between_pings = seconds

    async def _keep_pinging(self, socket: ClientConnection, service: int) -> None:
        with suppress(ConnectionClosed):
            while True:
                await socket.send(Frame(CONTROL, {"type": "ping"}, service=service).encode())
                await asyncio.sleep(self._seconds_between_pings)

    async def _answer(self, socket: ClientConnection, frame: Frame, event: bytes) -> None:
        """After a 500, Feishu sends a message again later."""
        began = time.monotonic()
        ack: Json = {"code": 200}
        try:
            if answer := await self._handler(json_object(event)):
                ack["data"] = base64.b64encode(json.dumps(answer).encode()).decode()
        except Exception as error:
            self.log_unhandled(error)
            ack = {"code": 500}
        headers = frame.headers | {"biz_rt": str(round((time.monotonic() - began) * 1000))}
        with suppress(ConnectionClosed):
            await socket.send(
                replace(frame, headers=headers, payload=json.dumps(ack).encode()).encode()
            )


async def _connect(address: str) -> ClientConnection:
    """The address is a secret, so no error repeats it."""
    try:
        return await connect(address, proxy=None, close_timeout=2)
    except InvalidURI:
        raise Refused("Feishu gave an address that is not a WebSocket's") from None
    except InvalidStatus as refusal:
        said = refusal.response.headers
        why = said.get("handshake-msg", f"HTTP {refusal.response.status_code}")
        if said.get("handshake-autherrcode") == _TOO_MANY_CONNECTIONS:
            why = "the app already has all the 50 connections that it may"
        raise Refused(f"Feishu refused the connection: {why[:200]}") from None
