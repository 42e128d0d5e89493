"""A lock that is held for minutes, by one process of many, with or without a pooler."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from psycopg import OperationalError
from psycopg.rows import dict_row

from db.core.connection import Connection, Database, value
from db.core.poolers import may_be_pooled
from db.core.tasks import cancel_and_wait


@asynccontextmanager
async def sole_connection(db: Database, name: str) -> AsyncIterator[Connection | None]:
    """A connection for whoever holds the lock of this name, or None if another process has it.

    It is not the pool's, since the work is long. It ends if the lock is lost.
    """
    async with await _connect(db) as holder:
        if not await may_be_pooled(holder):
            lock = "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))"
            yield holder if await value(holder, lock, [name]) else None
            return
        # Behind a pooler only a transaction can hold a lock, so the work needs another connection.
        async with holder.transaction():
            lock = "SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))"
            if not await value(holder, lock, [name]):
                yield None
                return
            # Coming last, this also ends the snapshot of the query, which would hold up vacuum.
            await holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            async with await _connect(db) as conn:
                watching = asyncio.create_task(_close_with(holder, conn))
                try:
                    yield conn
                finally:
                    await cancel_and_wait(watching)


async def _connect(db: Database) -> Connection:
    return await Connection.connect(
        str(db.pool.conninfo), autocommit=True, row_factory=dict_row, prepare_threshold=None
    )


async def _close_with(holder: Connection, conn: Connection) -> None:
    with suppress(OperationalError):
        async for _ in holder.notifies():  # none ever comes, so this waits for the connection's end
            pass
    async with conn.lock:  # and not in the middle of a statement
        await conn.close()
