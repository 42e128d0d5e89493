"""The robot's one connection. A second would evict it, so only the holder of a lease connects."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from datetime import datetime, timedelta
from uuid import uuid4

from psycopg import OperationalError
from websockets.asyncio.client import connect

from bot.clients.chat.connection import PushConnection, Work
from bot.clients.chat.wecom.errors import OK, failure
from bot.clients.chat.wecom.frames import Evicted, Frames, Json, command
from bot.clients.chat.wecom.relay import POLL_SECONDS, Relay
from bot.clients.chat.wecom.settings import WeComSettings
from bot.clients.errors import TryLater
from db.core.tasks import cancel_and_wait
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.queue import connection_leases, slots
from db.queue.relay import Result
from handlers.context import Context

log = logging.getLogger(__name__)

_STAND_BY_SECONDS = 1
_RENEW_SECONDS = 3
_SAFE_SECONDS = connection_leases.LEASE.total_seconds() - 2
_AFTER_AN_EVICTION = timedelta(minutes=1)  # or two programs would evict each other for ever


class SharedConnection(PushConnection):
    """In a process that stands by, `is_open` and `last_error` are those of the holder."""

    name = "WeCom"

    def __init__(
        self, settings: WeComSettings, context: Context, receive: Callable[[Json], Work]
    ) -> None:
        super().__init__()
        self._settings = settings
        self._context = context
        self._receive = receive
        self._id, self._lease = uuid4(), f"wecom:{settings.wecom_bot_id}"
        self._relay = Relay(context.db, self._lease, settings.wecom_bot_secret)
        self._frames: Frames | None = None  # while this process is the one
        self._is_kept_open = False

    async def send(self, chat_id: str, commands: Sequence[Json]) -> list[Result]:
        """From any process. Each command has a result, up to the first that failed."""
        async with slots.waiting():
            if self._frames:
                return await self._frames.call_in_order(chat_id, commands)
            return await self._relay.send(chat_id, commands)

    async def call(self, frame: Json) -> str:
        """One that waits for no chat's turn. Returns the id of what it made. Raises CallFailed."""
        (result,) = await self.send(frame["headers"]["req_id"], [frame])
        if result.code != OK:
            raise failure(result.code)
        return result.id

    async def check(self) -> None:
        """Over the running service's connection if there is one, so that it is not evicted."""
        async with nullcontext() if self._is_kept_open else self.kept_open():
            for _ in range(400):
                if self.is_open or self.last_error:
                    break
                await asyncio.sleep(0.05)
            if not self.is_open:
                raise TryLater(self.last_error or "No connection. Check WECOM_BASE_URL")
            await self.call(command("ping"))

    @asynccontextmanager
    async def kept_open(self) -> AsyncIterator[None]:
        self._is_kept_open, self.last_error = True, ""
        try:
            async with super().kept_open():
                yield
        finally:
            self._is_kept_open = False
            await self._finish_what_is_in_hand(seconds=20)  # WeCom will not send it again

    async def _connect_and_listen(self) -> None:
        trouble = ""
        try:
            await self._lead(await self._stand_by())
        except Evicted as eviction:
            await self._report(eviction)
            raise
        except Exception as error:
            trouble = str(error) or type(error).__name__
            raise
        finally:
            with suppress(OperationalError):  # then the lease runs out instead
                async with self._context.db.connection() as conn:
                    await connection_leases.release(conn, self._lease, self._id, trouble)

    async def _stand_by(self) -> float:
        """Until the lease is ours. Returns the moment from which it counts."""
        while True:
            asked_at = asyncio.get_running_loop().time()
            async with self._context.db.connection() as conn:
                if await connection_leases.take(conn, self._lease, self._id):
                    return asked_at
                standing = await connection_leases.standing(conn, self._lease)
            self.is_open, self.last_error = standing.is_open, standing.trouble
            await asyncio.sleep(_STAND_BY_SECONDS)

    async def _lead(self, since: float) -> None:
        """It lets go of the socket before the lease can run out, whatever has stalled."""
        try:
            async with (
                asyncio.timeout_at(since + _SAFE_SECONDS) as fence,
                connect(
                    self._settings.wecom_base_url,
                    proxy=None,
                    ping_interval=None,  # WeCom has a ping of its own
                    open_timeout=5,
                    close_timeout=1,
                ) as socket,
            ):
                await self._serve(
                    Frames(socket, lambda each: self._begin(self._receive(each))), fence
                )
        except OSError as error:
            if fence.expired():
                raise TryLater("The lease on WeCom's connection could not be renewed") from None
            cause = type(error).__name__
            raise TryLater(f"WeCom is unreachable ({cause}). Check WECOM_BASE_URL") from error

    async def _serve(self, frames: Frames, fence: asyncio.Timeout) -> None:
        robot = {"bot_id": self._settings.wecom_bot_id, "secret": self._settings.wecom_bot_secret}
        listening = asyncio.create_task(frames.listen())
        chores: list[asyncio.Task[None]] = []
        try:
            if (code := (await frames.call(command("aibot_subscribe", robot))).code) != OK:
                raise failure(code)
            self._frames = frames
            work = (frames.keep_alive(), self._keep_lease(fence), self._relay_for_others(frames))
            chores += map(asyncio.create_task, work)
            done, _ = await asyncio.wait([listening, *chores], return_when=asyncio.FIRST_COMPLETED)
            (listening if listening in done else done.pop()).result()
        finally:
            for task in chores:
                task.cancel()
            try:
                if not (listening.done() or fence.expired()):  # clicks can still be answered
                    await self._finish_what_is_in_hand(seconds=2)
            finally:
                self._frames = None
                await cancel_and_wait(listening, *chores)
                # Only the first failure matters, and asyncio would log the others as unseen.
                await asyncio.gather(listening, *chores, return_exceptions=True)

    async def _keep_lease(self, fence: asyncio.Timeout) -> None:
        while True:
            asked_at = asyncio.get_running_loop().time()
            with suppress(OperationalError):
                async with self._context.db.connection() as conn:
                    if not await connection_leases.renew(conn, self._lease, self._id):
                        raise TryLater("Another process has taken over WeCom's connection")
                fence.reschedule(asked_at + _SAFE_SECONDS)
                self.is_open, self.last_error = True, ""
            await asyncio.sleep(_RENEW_SECONDS)

    async def _relay_for_others(self, frames: Frames) -> None:
        while True:
            with suppress(OperationalError):
                for request in await self._relay.waiting():
                    self._begin(self._relay.pass_on(request, frames))
            await asyncio.sleep(POLL_SECONDS)

    async def _report(self, eviction: Evicted) -> None:
        """Keeps every replica away for a while. If our own successor evicted us, all is well."""
        config = self._context.config()
        now = datetime.now(config.timezone)
        text = config.say("wecom.evicted", at=f"{now:%H:%M}")
        async with self._context.db.transaction() as conn:
            if await connection_leases.release(
                conn, self._lease, self._id, str(eviction), _AFTER_AN_EVICTION
            ):
                log.error("%s", eviction)
                notice = Notice(text=text, to="support", for_robots=True, is_asked_for=True)
                await deliveries.add(conn, notice, cause=f"evicted:{now:%F %H}", ticket_id=None)
