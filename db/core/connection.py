"""The connection pool, and rows read into typed records."""

import json
import select
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

from psycopg import AsyncConnection
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import DictRow, class_row, dict_row, scalar_row
from psycopg.types.json import Jsonb, set_json_loads
from psycopg_pool import AsyncConnectionPool
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from db.core.migrate import migrate

Connection = AsyncConnection[DictRow]
Params = Sequence[object] | Mapping[str, object]
Record = TypeVar("Record")

_NOTICE_A_DEAD_SERVER: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}


class Database:
    def __init__(self, url: str, pool: AsyncConnectionPool[Connection]) -> None:
        self.url = url
        self.pool = pool

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """A connection on which each statement commits by itself."""
        while _was_dropped(conn := await self.pool.getconn()):
            await conn.close()
            await self.pool.putconn(conn)
        try:
            yield conn
        finally:
            await self.pool.putconn(conn)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as conn, conn.transaction():
            yield conn


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    """Bring the schema up to date and open a pool."""
    await migrate(url)
    async with AsyncConnectionPool(
        make_conninfo("", **_NOTICE_A_DEAD_SERVER | conninfo_to_dict(url)),
        connection_class=Connection,
        kwargs={"autocommit": True, "row_factory": dict_row},
        configure=_read_json_exactly,
        min_size=1,
        max_size=16,
        timeout=3,
        reconnect_timeout=2,  # or its back-off would outlast an outage by minutes
        open=False,
    ) as pool:
        yield Database(url, pool)


async def _read_json_exactly(conn: Connection) -> None:
    set_json_loads(_with_decimals, conn)


def _with_decimals(raw: str | bytes) -> Any:
    return json.loads(raw, parse_float=Decimal)


def _was_dropped(conn: Connection) -> bool:
    """An idle connection has something to read only if the server has said goodbye."""
    socket = select.poll()
    socket.register(conn.fileno(), select.POLLIN)
    return bool(socket.poll(0))


async def many(conn: Connection, record: type[Record], sql: str, params: Params) -> list[Record]:
    async with conn.cursor(row_factory=class_row(record)) as cursor:
        await cursor.execute(sql, params)
        return await cursor.fetchall()


async def maybe(conn: Connection, record: type[Record], sql: str, params: Params) -> Record | None:
    return next(iter(await many(conn, record, sql, params)), None)


async def one(conn: Connection, record: type[Record], sql: str, params: Params) -> Record:
    (row,) = await many(conn, record, sql, params)
    return row


async def value(conn: Connection, sql: str, params: Params = ()) -> Any:
    """The first column of the first row, or None."""
    async with conn.cursor(row_factory=scalar_row) as cursor:
        await cursor.execute(sql, params)
        return await cursor.fetchone()


async def insert(conn: Connection, table: str, /, **values: object) -> DictRow:
    """The table's name and the columns' are our own, and never a user's."""
    places = ", ".join(["%s"] * len(values))
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({places}) RETURNING *"
    (row,) = await (await conn.execute(statement, list(values.values()))).fetchall()
    return row


async def parsed(conn: Connection, record: type[Record], sql: str, params: Params) -> list[Record]:
    """Like `many`, for records that have JSON inside."""
    cursor = await conn.execute(sql, params)
    return [_adapter(record).validate_python(row) for row in await cursor.fetchall()]


def as_jsonb(record: object) -> Jsonb:
    return Jsonb(to_jsonable_python(record))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


async def lock_until_commit(conn: Connection, name: str) -> None:
    await conn.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
