"""The connection pool, and rows read into typed records."""

import json
import re
import select
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import fields
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, TypeVar

from psycopg import AsyncConnection
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import DictRow, dict_row, scalar_row
from psycopg.types.json import Jsonb, set_json_loads
from psycopg_pool import AsyncConnectionPool, PoolTimeout
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from db.core.batches import Batches
from db.core.migrate import migrate
from db.core.money import Money
from db.core.poolers import may_be_pooled
from db.core.right_of_way import RightOfWay

Connection = AsyncConnection[DictRow]
Params = Sequence[object] | Mapping[str, object]
Record = TypeVar("Record")

# Like ANY(%s), but the planner cannot count the list, and so keeps one plan for every length.
ANY_TEXT = "ANY((SELECT %s::text[])::text[])"

_STAR = re.compile(r"(?<=^SELECT )(?P<table>\w+\.)?\*|(?<=RETURNING )\*$")
_DECODER = json.JSONDecoder(parse_float=Decimal)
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
        self.right_of_way = RightOfWay()
        self.batches = Batches(self.connection)
        self.on_commit: list[Callable[[], None]] = []  # so a worker here takes new jobs at once

    def tell_of_commit(self) -> None:
        for listener in self.on_commit:
            listener()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """A connection on which each statement commits by itself."""
        await self.right_of_way.give()
        while _was_dropped(conn := await self._take()):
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
        self.tell_of_commit()

    async def _take(self) -> Connection:
        return await self.pool.getconn()


class _FrugalDatabase(Database):
    """For one company of many. It has one connection, and more only while that is too few."""

    _PATIENCE_SECONDS, _MOST = 0.15, 8
    _grew_at = 0.0

    async def _take(self) -> Connection:
        if self.pool.max_size > 1 and time.monotonic() > self._grew_at + 1:
            await self.pool.resize(1, 1)  # it keeps those it has for as long as they are used
        if self.pool.max_size == 1:
            with suppress(PoolTimeout):
                return await self.pool.getconn(self._PATIENCE_SECONDS)
            self._grew_at = time.monotonic()
            await self.pool.resize(1, self._MOST)
        return await self.pool.getconn()


@asynccontextmanager
async def open_database(url: str, *, is_frugal: bool = False) -> AsyncIterator[Database]:
    """Bring the schema up to date and open a pool."""
    await migrate(url)
    async with AsyncConnectionPool(
        make_conninfo("", **_NOTICE_A_DEAD_SERVER | conninfo_to_dict(url)),
        connection_class=Connection,
        kwargs={"autocommit": True, "row_factory": dict_row},
        configure=_configure,
        min_size=1,
        max_size=1 if is_frugal else 16,
        max_idle=1 if is_frugal else 600,
        timeout=3,
        reconnect_timeout=2,  # or its back-off would outlast an outage by minutes
        open=False,
    ) as pool:
        yield (_FrugalDatabase if is_frugal else Database)(url, pool)


async def _configure(conn: Connection) -> None:
    set_json_loads(_with_decimals, conn)
    conn.prepared_max = 300  # a refund and the chores alone are more than the usual 100
    # Behind a pooler, the next transaction may be in another session.
    conn.prepare_threshold = None if await may_be_pooled(conn) else 1


def _with_decimals(raw: str | bytes) -> Any:
    return _DECODER.decode(raw if isinstance(raw, str) else raw.decode())


def _was_dropped(conn: Connection) -> bool:
    """An idle connection has something to read only if the server has said goodbye."""
    socket = select.poll()
    socket.register(conn.fileno(), select.POLLIN)
    return bool(socket.poll(0))


async def many(
    conn: Connection, record: type[Record], sql: str, params: Params = ()
) -> list[Record]:
    """A `*` that opens or closes the statement stands for the record's own fields.

    So a column that a later release adds breaks neither the record nor a prepared statement.
    """
    cursor = await conn.execute(_spelt_out(record, sql), params)
    return [_adapter(record).validate_python(row) for row in await cursor.fetchall()]


async def maybe(
    conn: Connection, record: type[Record], sql: str, params: Params = ()
) -> Record | None:
    return next(iter(await many(conn, record, sql, params)), None)


async def one(conn: Connection, record: type[Record], sql: str, params: Params = ()) -> Record:
    (found,) = await many(conn, record, sql, params)
    return found


async def value(conn: Connection, sql: str, params: Params = ()) -> Any:
    """The first column of the first row, or None."""
    async with conn.cursor(row_factory=scalar_row) as cursor:
        await cursor.execute(sql, params)
        return await cursor.fetchone()


def nested(record: type, sql: str) -> str:
    """A query for one record, as a field of another."""
    return f"(SELECT to_json(found) FROM ({_spelt_out(record, sql)}) found)"


def as_jsonb(record: object) -> Jsonb:
    return Jsonb(to_jsonable_python(record))


def columns(record: type, table: str = "") -> str:
    """Those of the record's fields. Money is made of its own column and `currency`."""
    return ", ".join(
        f"json_build_object('value', {table}{each.name}, 'currency', {table}currency) {each.name}"
        if each.type is Money
        else f"{table}{each.name}"
        for each in fields(record)
    )


def _spell_out(record: type, sql: str) -> str:
    return _STAR.sub(lambda star: _columns(record, star["table"] or ""), sql.strip())


_spelt_out: Callable[[type, str], str] = lru_cache(1024)(_spell_out)
_columns: Callable[[type, str], str] = cache(columns)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


async def lock_until_commit(conn: Connection, name: str) -> None:
    await conn.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
