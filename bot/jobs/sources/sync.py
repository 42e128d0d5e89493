"""Decides which source is walked when, and by whom."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.http import Http
from bot.clients.sources.source import SourceSettings
from bot.config.environment import Environment
from bot.jobs.sources.settings import source_type, sources_in
from bot.jobs.sources.status import Status, status_of
from bot.jobs.sources.walk import Changes, Superseded, Walk
from db.core.connection import Connection, Database
from db.core.errors import SetupError
from db.knowledge import sources
from db.knowledge.sources import Progress
from handlers.settings import Config

log = logging.getLogger(__name__)

_SECONDS_A_TURN = 300  # well within a job's time; a longer walk goes on at the next turn
_SUPERSEDED = "Its settings changed meanwhile, or a worker has another supportpilot.toml."


@dataclass(frozen=True, slots=True)
class SourceSync:
    db: Database
    config: Callable[[], Config]
    env: Environment
    http: Http

    async def apply_settings(self) -> list[str]:
        """Calls no platform, and waits for no walk. Returns the names of the removed sources."""
        wanted = sources_in(self.config())
        async with self.db.connection() as conn:
            stored = {each.name: each for each in await sources.everything(conn)}
            for name, settings in wanted.items():
                old, scope, staff_only = stored.get(name), settings.scope, settings.staff_only
                if old is None or (old.scope, old.is_for_staff) != (scope, staff_only):
                    async with conn.transaction():
                        await sources.configure(conn, name, scope, is_for_staff=staff_only)
            removed = sorted(stored.keys() - wanted.keys())
            for name in removed:
                async with conn.transaction():
                    await sources.remove(conn, name)
        return removed

    async def walk_now(
        self, settings: SourceSettings, tell: Callable[[str], None], *, is_full: bool
    ) -> tuple[Changes, Status]:
        """To its end, after waiting for any other process that is walking it."""
        name, has_waited = settings.name, False
        while True:
            async with sources.claimed(self.db, name) as conn:
                if conn:
                    tell(f"Reading {name}…")
                    if is_full:
                        await sources.forget_versions(conn, name)
                    try:
                        changes = await self._walk(conn, settings, await sources.get(conn, name))
                    except Superseded:
                        return Changes(), Status(problems=[_SUPERSEDED])
                    return changes, await status_of(conn, name)
            if not has_waited:
                tell(f"Another process is reading {name}. Waiting for it…")
            has_waited = True
            await asyncio.sleep(0.5)

    async def walk_those_due(self) -> None:
        wanted = sources_in(self.config())
        if not wanted:
            return
        await self.apply_settings()
        async with self.db.connection() as conn:
            stored = await sources.everything(conn)
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_A_TURN):
                for progress in stored:
                    if (settings := wanted.get(progress.name)) and _is_due(progress, settings):
                        with suppress(Superseded):
                            await self._walk_if_free(settings)

    async def _walk_if_free(self, settings: SourceSettings) -> None:
        name = settings.name
        async with sources.claimed(self.db, name) as conn:
            progress = await sources.get(conn, name) if conn else None
            if not (conn and progress and _is_due(progress, settings)):  # another has just done it
                return
            changes = await self._walk(conn, settings, progress)
            log.info("Source %s: %d written, %d removed", name, changes.written, changes.removed)
            for problem in (await status_of(conn, name)).problems:
                log.warning("Source %s: %s", name, problem)

    async def _walk(
        self, conn: Connection, settings: SourceSettings, progress: Progress | None
    ) -> Changes:
        if progress is None or progress.scope != settings.scope:
            raise Superseded
        try:
            source = source_type(settings.kind)(settings, self.env, self.http, RateLimiter(self.db))
        except SetupError as error:  # its credentials are not set
            failures = [str(error).removesuffix(".")]
            await sources.save(conn, replace(progress, places=[], failures=failures), [])
            return Changes()
        return await Walk(conn, source, progress).run()


def _is_due(progress: Progress, settings: SourceSettings) -> bool:
    if progress.walked_at is None or progress.places:
        return True
    return datetime.now(UTC) - progress.walked_at >= settings.every
