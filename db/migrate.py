"""Applies our migrations and the queue's, safely when several processes start at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from psycopg import AsyncConnection

from db.errors import SetupError

_SCHEMA_LOCK = 0x5350_0001
_QUEUE = "procrastinate/"


@asynccontextmanager
async def schema_lock(url: str) -> AsyncIterator[AsyncConnection[Any]]:
    """A connection of its own, held by the only process that may change the schema."""
    async with await AsyncConnection.connect(url, autocommit=True, connect_timeout=10) as conn:
        # Polled, because a session blocked on the lock would deadlock CREATE INDEX CONCURRENTLY.
        while True:
            cursor = await conn.execute("SELECT pg_try_advisory_lock(%s)", [_SCHEMA_LOCK])
            if await cursor.fetchone() == (True,):
                break
            await asyncio.sleep(0.05)
        yield conn


async def migrate(url: str) -> None:
    queue_sql = files("procrastinate") / "sql"
    queue = _scripts(queue_sql / "migrations", prefix=_QUEUE)
    ours = _scripts(files("db") / "migrations")

    async with schema_lock(url) as conn, conn.transaction():
        await conn.execute(
            "CREATE TABLE IF NOT EXISTS schema_migrations"
            " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        cursor = await conn.execute("SELECT name FROM schema_migrations")
        applied = {name for (name,) in await cursor.fetchall()}
        if newer := applied - queue.keys() - ours.keys():
            raise SetupError(
                f"This database was migrated by a later release ({min(newer)})."
                " Upgrade SupportPilot on this machine."
            )
        if not applied:
            await conn.execute((queue_sql / "schema.sql").read_bytes())
        for name, script in (queue | ours).items():
            if name in applied:
                continue
            # The queue's schema.sql already holds the sum of its migrations.
            if applied or name in ours:
                await conn.execute(script.read_bytes())
            await conn.execute("INSERT INTO schema_migrations (name) VALUES (%s)", [name])
        await conn.execute("CALL customer_data.set_up_reader()")


def _scripts(folder: Traversable, prefix: str = "") -> dict[str, Traversable]:
    found = sorted(folder.iterdir(), key=lambda script: script.name)
    return {prefix + script.name: script for script in found if script.name.endswith(".sql")}
