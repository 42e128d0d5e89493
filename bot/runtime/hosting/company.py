"""One company among many: started, started again when its `.env` changes, and stopped."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress

from starlette.types import ASGIApp, Receive, Scope, Send

from bot.config.environment import Environment
from bot.observability import logs
from bot.runtime.app import create_app
from bot.runtime.hosting.folders import Folder
from bot.runtime.hosting.separation import Separation
from bot.runtime.services import open_services, open_transports
from bot.runtime.storage import database_url
from db.core import telemetry
from db.core.connection import Database
from db.core.errors import SetupError
from db.core.right_of_way import RightOfWay, gives_way
from db.core.tasks import cancel_and_wait
from handlers.http.errors import unavailable

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 1
_IDLE_POLL_SECONDS = 1  # what is queued in this process wakes the worker sooner
_LONGEST_PAUSE_SECONDS = 30
_A_FLOOD = 4  # requests at once
_SECONDS_TO_FINISH_REQUESTS = 10


class Company:
    def __init__(
        self, folder: Folder, separation: Separation, right_of_way: RightOfWay, *, has_worker: bool
    ) -> None:
        self.folder = folder
        self.db: Database | None = None  # while it is served
        self.has_tried = asyncio.Event()
        self._separation = separation
        self._right_of_way = right_of_way
        self._has_worker = has_worker
        self._app: ASGIApp | None = None
        self._requests = 0
        self._door = asyncio.Lock()
        self._is_stopping = asyncio.Event()
        self._running = asyncio.create_task(self._keep_running())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, db = self._app, self.db
        if app is None or db is None:
            await unavailable()(scope, receive, send)
            return
        named = telemetry.company.set(self.folder.name)
        self._requests += 1
        try:
            if self._requests >= _A_FLOOD:
                await self._let_clicks_pass()
            await app({**scope, "root_path": self.folder.prefix}, receive, send)
        finally:
            self._requests -= 1
            telemetry.company.reset(named)
            if scope.get("method") == "POST":
                db.tell_of_commit()

    async def _let_clicks_pass(self) -> None:
        """A flood comes in one request at a time, so that each turn of the loop stays short.

        It gives way only at the door, since this request may itself be a click.
        """
        async with self._door:
            await asyncio.sleep(0)
        giving = gives_way.set(True)
        try:
            await self._right_of_way.give()
        finally:
            gives_way.reset(giving)

    async def stop(self) -> None:
        """One that is served finishes its jobs first."""
        self._is_stopping.set()
        if self.db:
            await asyncio.wait([self._running])
        await cancel_and_wait(self._running)

    async def _keep_running(self) -> None:
        telemetry.company.set(self.folder.name)
        pause, reported = 1, ""
        while not self._is_stopping.is_set():
            settings, files = (self.folder.stamp(with_config=each) for each in (False, True))
            try:
                async with self._served():
                    log.info("Serving under %s/", self.folder.prefix)
                    pause, reported = 1, ""
                    self.has_tried.set()
                    await self._until_changed(settings, with_config=False)
            except Exception as error:
                if str(error) != reported:
                    reported = str(error)
                    log.error("Not served. %s", error, exc_info=not isinstance(error, SetupError))
                self.has_tried.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._until_changed(files, with_config=True), pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _until_changed(self, stamp: object, *, with_config: bool) -> None:
        """Or until it is stopped."""
        while self.folder.stamp(with_config=with_config) == stamp:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_stopping.wait(), LOOK_EVERY_SECONDS)
                return

    @asynccontextmanager
    async def _served(self) -> AsyncIterator[None]:
        env = self.folder.environment()
        logs.hide_secrets_of(env)
        try:
            async with AsyncExitStack() as stack:
                env = {**env, "DATABASE_URL": await stack.enter_async_context(_database_url(env))}
                services = await stack.enter_async_context(open_services(env, is_frugal=True))
                services.db.right_of_way = self._right_of_way
                await stack.enter_async_context(self._separation.admitted(self.folder, services))
                if self._has_worker:
                    from bot.runtime.worker import working

                    await stack.enter_async_context(working(services, _IDLE_POLL_SECONDS))
                platforms = services.platforms.values()
                transports = await stack.enter_async_context(open_transports(platforms))
                self._app, self.db = create_app(services, transports), services.db
                stack.push_async_callback(self._finish_requests)
                yield
        finally:
            self.db = None

    async def _finish_requests(self) -> None:
        self._app, deadline = None, time.monotonic() + _SECONDS_TO_FINISH_REQUESTS
        while self._requests and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


@asynccontextmanager
async def _database_url(env: Environment) -> AsyncIterator[str]:
    """In a thread, since a private cluster takes seconds to start and to stop."""
    stack = ExitStack()
    starting = asyncio.ensure_future(asyncio.to_thread(stack.enter_context, database_url(env)))
    try:
        yield await asyncio.shield(starting)
    finally:
        await asyncio.wait([starting])
        await asyncio.to_thread(stack.close)
