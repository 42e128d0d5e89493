"""Keeps a company running for each folder, and gives each request to the one that it names."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import Response
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.observability import metrics
from bot.runtime.hosting.company import LOOK_EVERY_SECONDS, Company
from bot.runtime.hosting.folders import Folder, folders_in
from bot.runtime.hosting.separation import Separation
from db.core.errors import SetupError
from db.core.right_of_way import RightOfWay
from db.core.tasks import cancel_and_wait
from handlers.http.errors import error_response, unavailable

log = logging.getLogger(__name__)

_COMPANY = re.compile(r"/c/([^/]+)/")
# They start in turn, so as not to use up the connections. A slow one is waited for only so long.
_SECONDS_A_TURN = 2


class Host:
    def __init__(self, parent: Path, *, has_worker: bool) -> None:
        self._parent = parent.absolute()
        self._has_worker = has_worker
        self._separation = Separation()
        self._right_of_way = RightOfWay()  # a click goes before every company's background work
        self._folders: dict[str, Folder] = {}
        self._companies: dict[str, Company] = {}
        self._stopping: dict[str, asyncio.Task[None]] = {}
        self.has_started = asyncio.Event()  # each of the first folders has had its turn

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._read_folders()
        if not self._folders:
            log.warning("No subfolder of %s has a .env and a supportpilot.toml yet.", self._parent)
        watching = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            await cancel_and_wait(watching)
            stopping = [each.stop() for each in self._companies.values()]
            await asyncio.gather(*stopping, *self._stopping.values())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = await self._app_for(scope["path"])
        await app(scope, receive, send)

    async def _app_for(self, path: str) -> ASGIApp:
        if (named := _COMPANY.match(path)) and named[1] in self._folders:
            return self._companies.get(named[1]) or unavailable()
        match path:
            case "/healthz":
                return JSONResponse({"status": "ok"})
            case "/readyz":
                return self._readiness()
            case "/metrics":
                return await metrics.of_companies(
                    {name: each.db for name, each in self._companies.items()}
                )
        return error_response(404, "not_found", "Not Found")

    def _readiness(self) -> Response:
        """A company that is down must not take the others out of a load balancer."""
        is_ready = self.has_started.is_set()
        report = {
            "status": "ready" if is_ready else "starting",
            "companies": len(self._folders),
            "served": sum(each.db is not None for each in self._companies.values()),
        }
        return JSONResponse(report, 200 if is_ready else 503)

    def _read_folders(self) -> None:
        try:
            self._folders = {each.name: each for each in folders_in(self._parent)}
        except OSError as error:
            raise SetupError(f"Cannot read {self._parent}: {error.strerror}.") from None

    async def _watch(self) -> None:
        while True:
            self._stop_the_removed()
            await self._start_the_new()
            self.has_started.set()
            await asyncio.sleep(LOOK_EVERY_SECONDS)
            try:
                self._read_folders()
            except SetupError as error:
                log.warning("Keeping the companies as they are. %s", error)

    def _stop_the_removed(self) -> None:
        self._stopping = {name: task for name, task in self._stopping.items() if not task.done()}
        for name in self._companies.keys() - self._folders.keys():
            log.info("The folder of %s is gone, so it is stopped", name)
            self._stopping[name] = asyncio.create_task(self._companies.pop(name).stop())

    async def _start_the_new(self) -> None:
        for name, folder in self._folders.items():
            if name not in self._companies and name not in self._stopping:
                company = Company(
                    folder, self._separation, self._right_of_way, has_worker=self._has_worker
                )
                self._companies[name] = company
                with suppress(TimeoutError):
                    await asyncio.wait_for(company.has_tried.wait(), _SECONDS_A_TURN)
