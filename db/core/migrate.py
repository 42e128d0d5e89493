"""Applies the migrations, safely when several processes start at once."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from psycopg import AsyncConnection, IsolationLevel
from psycopg.errors import DeadlockDetected, LockNotAvailable

from db.core.errors import SetupError

log = logging.getLogger(__name__)

_SCHEMA_LOCK = 0x5350_0001
# A migration of this name only adds, so an older release can still start on the database.
_ONLY_ADDS = ".adds.sql"


@asynccontextmanager
async def schema_lock(url: str) -> AsyncIterator[AsyncConnection[Any]]:
    """A transaction of its own, held by the only process that may change the schema.

    The lock is the transaction's, since a pooler would lend a session and its locks to others.
    While it waits and while it holds, it has no snapshot: CREATE INDEX CONCURRENTLY would wait for
    one. So the lock is polled, by a statement without parameters.
    """
    async with await AsyncConnection.connect(
        url, autocommit=True, connect_timeout=10, prepare_threshold=None
    ) as conn:
        await conn.set_isolation_level(IsolationLevel.READ_COMMITTED)
        while True:
            async with conn.transaction():
                cursor = await conn.execute(f"SELECT pg_try_advisory_xact_lock({_SCHEMA_LOCK})")
                if await cursor.fetchone() == (True,):
                    yield conn
                    return
            await asyncio.sleep(0.05)


async def migrate(url: str) -> None:
    """Running processes queue behind a migration that waits for a table, so it gives way."""
    while True:
        try:
            return await _apply_new(url)
        except (DeadlockDetected, LockNotAvailable):
            log.info("The migration is waiting for tables that are in use")
            await asyncio.sleep(1)


async def _apply_new(url: str) -> None:
    folder = files("db.core") / "migrations"
    scripts = {each.name: each for each in folder.iterdir() if each.name.endswith(".sql")}
    async with schema_lock(url) as conn:
        await conn.execute("SET LOCAL lock_timeout = '400ms'")  # sooner than a deadlock is noticed
        await conn.execute(
            "CREATE TABLE IF NOT EXISTS schema_migrations"
            " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        cursor = await conn.execute("SELECT name FROM schema_migrations")
        applied = {name for (name,) in await cursor.fetchall()}
        if newer := [name for name in applied - scripts.keys() if not name.endswith(_ONLY_ADDS)]:
            raise SetupError(
                f"This database was migrated by a later release ({min(newer)})."
                " Upgrade SupportPilot on this machine."
            )
        for name in sorted(scripts.keys() - applied):
            await conn.execute(scripts[name].read_bytes())
            await conn.execute("INSERT INTO schema_migrations (name) VALUES (%s)", [name])
        await conn.execute("CALL customer_data.set_up_reader()")
