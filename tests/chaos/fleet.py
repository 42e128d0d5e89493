"""Servers and workers that are started again whenever they end, and ways to end them."""

import asyncio
import os
import shutil
import signal
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from bot.sandbox.story import eventually
from db.postgres.cluster import private_cluster
from tests.support.rig import ROOT, Rig

ADDED_COLUMNS = "".join(
    f"ALTER TABLE {table} ADD from_a_later_release text NOT NULL DEFAULT 'later';"
    for table in ("tickets", "messages", "refunds", "actions", "outbox", "jobs")
)


def two_of_each(ports):
    servers = [("serve", "--no-worker", "--port", port) for port in ports[:2]]
    return servers + [("worker", "--port", port) for port in ports[2:]]


def all_in_one(ports):
    return [("serve", "--port", ports[0])]


@dataclass
class Fleet:
    rig: Rig
    tally: Counter
    commands: list  # each ends in its port
    module: str = "bot"
    running: dict = field(default_factory=dict)  # by command
    release: dict = field(default_factory=dict)  # settings that start a later one than ours

    @property
    def server_ports(self):
        return [each[-1] for each in self.commands if each[0] == "serve"]

    async def spawn(self, *command):
        settings = self.rig.with_model | self.release
        return await self.rig.spawn(*command, module=self.module, **settings)

    async def run(self, *command):
        return await (await self.spawn(*command)).wait()

    async def keep_running(self, command):
        while True:
            process = self.running[command] = await self.spawn(*command)
            if await process.wait() > 0:
                self.tally["starts that failed"] += 1
            await asyncio.sleep(0.2)

    async def until_up(self):
        for command in self.commands:
            await self._until_up(command)

    def kill(self, kind, chance):
        with suppress(ProcessLookupError):
            self.running[chance.choice([each for each in self.commands if each[0] == kind])].kill()

    async def crash_postgres(self):
        pid_file = self.rig.home / "postgres/data/postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)  # so it has to recover
        while pid_file.exists():
            await asyncio.sleep(0.05)
        await asyncio.sleep(1)
        await asyncio.to_thread(self._start_postgres)

    def _start_postgres(self):
        with private_cluster(self.rig.home):  # the rig is its other user, so it stays up
            pass

    async def upgrade(self, migration=ADDED_COLUMNS):
        """One process at a time. The later release is this one, with one more migration."""
        later = self.rig.home / "later-release"
        await asyncio.to_thread(shutil.copytree, ROOT / "db", later / "db")
        (later / "db/core/migrations/9999_later.adds.sql").write_text(migration)
        self.release = {"PYTHONPATH": f"{later}:{ROOT}", "PYTHONSAFEPATH": "1"}
        for command in self.commands:
            await self._replace(command)
        assert await self.rig.sql("SELECT 1 FROM schema_migrations WHERE name LIKE '9999%'")

    async def _replace(self, command):
        old = self.running[command]
        with suppress(ProcessLookupError):
            old.terminate()
        await eventually(lambda: self.running[command] is not old, "the process to stop", 300)
        await self._until_up(command)

    async def _until_up(self, command):
        for _ in range(3):  # a busy machine can take minutes to start four processes
            with suppress(TimeoutError):
                return await self.rig.until_up(command[-1])
        return await self.rig.until_up(command[-1])
