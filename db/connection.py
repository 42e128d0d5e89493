"""The connection pool, and rows read into typed records."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, TypeVar

from psycopg import AsyncConnection
from psycopg.rows import DictRow, class_row, dict_row, scalar_row
from psycopg.sql import SQL, Identifier, Placeholder
from psycopg.types.json import Jsonb
from psycopg_pool import AsyncConnectionPool
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from db.migrate import migrate

Connection = AsyncConnection[DictRow]
Params = Sequence[object] | Mapping[str, object]
Record = TypeVar("Record")


class Database:
    def __init__(self, url: str, pool: AsyncConnectionPool[Connection]) -> None:
        self.url = url
        self.pool = pool

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """A connection on which each statement commits by itself."""
        async with self.pool.connection() as conn:
            yield conn

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.pool.connection() as conn, conn.transaction():
            yield conn


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    """Bring the schema up to date and open a pool."""
    await migrate(url)
    async with AsyncConnectionPool(
        url,
        connection_class=Connection,
        kwargs={"autocommit": True, "row_factory": dict_row},
        min_size=1,
        max_size=12,
        timeout=5,
        check=AsyncConnectionPool.check_connection,
        open=False,
    ) as pool:
        yield Database(url, pool)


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
    statement = SQL("INSERT INTO {} ({}) VALUES ({}) RETURNING *").format(
        Identifier(table),
        SQL(", ").join(map(Identifier, values)),
        SQL(", ").join(map(Placeholder, values)),
    )
    (row,) = await (await conn.execute(statement, values)).fetchall()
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
