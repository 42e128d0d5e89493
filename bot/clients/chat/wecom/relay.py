"""Sending through the process that holds the connection, by way of the database."""

import asyncio
import base64
import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from psycopg import OperationalError

from bot.clients.chat.wecom.errors import NOT_CONNECTED, OTHER_SECRET
from bot.clients.chat.wecom.frames import RESULT_SECONDS, Frames, Json
from bot.clients.errors import TryLater
from db.core.connection import Database
from db.queue import connection_leases, relay
from db.queue.relay import Result

POLL_SECONDS = 0.1
_TAKEN_WITHIN = 3  # seconds; a holder that takes longer has died


class Relay:
    def __init__(self, db: Database, name: str, secret: str) -> None:
        self._db = db
        self._name = name
        key = hashlib.sha256(f"relay:{secret}".encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))

    async def send(self, chat_id: str, commands: Sequence[Json]) -> list[Result]:
        sealed = self._cipher.encrypt(json.dumps([chat_id, commands]).encode())
        async with self._db.connection() as conn:
            standing = await connection_leases.standing(conn, self._name)
            if not standing.is_open:
                last = f" (last: {standing.trouble})" if standing.trouble else ""
                raise TryLater(f"No `supportpilot serve` is connected to WeCom{last}")
            request_id = await relay.ask(conn, self._name, sealed)
        try:
            await self._wait_for(request_id, _TAKEN_WITHIN + RESULT_SECONDS * (len(commands) + 1))
        finally:
            async with self._db.connection() as conn:
                progress = await relay.end(conn, request_id)
        if progress and not progress.is_taken:
            return [Result(NOT_CONNECTED)]
        return (progress and progress.results) or [Result(None)]

    async def waiting(self) -> list[relay.Request]:
        async with self._db.connection() as conn:
            return await relay.take(conn, self._name)

    async def pass_on(self, request: relay.Request, frames: Frames) -> None:
        try:
            results = await frames.call_in_order(*json.loads(self._cipher.decrypt(request.sealed)))
        except InvalidToken:
            results = [Result(OTHER_SECRET)]
        # Without the result they would send it again, so a short outage is waited out.
        for _ in range(RESULT_SECONDS):
            with suppress(OperationalError):
                async with self._db.connection() as conn:
                    await relay.answer(conn, request.id, results)
                return
            await asyncio.sleep(1)

    async def _wait_for(self, request_id: int, seconds: float) -> None:
        began = time.monotonic()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            async with self._db.connection() as conn:
                progress = await relay.progress(conn, request_id)
            if progress is None or progress.results:
                return
            if time.monotonic() - began > (seconds if progress.is_taken else _TAKEN_WITHIN):
                return
