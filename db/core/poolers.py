"""Tells whether there is a pooler, such as PgBouncer, between us and PostgreSQL.

In transaction mode a pooler gives each transaction to any of its sessions. So nothing of ours may
outlive a transaction there: no prepared statement, setting, lock or temporary table.
"""

from typing import Any

from psycopg import AsyncConnection
from psycopg.rows import scalar_row

_LOOKS = 8


async def may_be_pooled(conn: AsyncConnection[Any]) -> bool:
    """A pooler or proxy greets us with a process id of its own making, and not the server's."""
    return await _session_of(conn) != conn.info.backend_pid


async def shares_sessions(url: str) -> bool:
    """Slower, and true only in transaction mode: two connections do not keep a session each."""
    async with await _connect(url) as first:
        if not await may_be_pooled(first):
            return False
        async with await _connect(url) as second:
            seen = {(await _session_of(first), await _session_of(second)) for _ in range(_LOOKS)}
    return len(seen) > 1 or any(one == other for one, other in seen)


async def _connect(url: str) -> AsyncConnection[Any]:
    return await AsyncConnection.connect(url, autocommit=True, connect_timeout=10)


async def _session_of(conn: AsyncConnection[Any]) -> int | None:
    async with conn.cursor(row_factory=scalar_row) as cursor:
        await cursor.execute("SELECT pg_backend_pid()", prepare=False)
        session: int | None = await cursor.fetchone()
        return session
