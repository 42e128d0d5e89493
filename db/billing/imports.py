"""Upserting billing data in bulk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg import sql

from db.core.connection import Connection, lock_until_commit, one, value
from db.core.errors import SetupError

Table = Literal["customers", "subscriptions", "invoices"]

_REFERENCES: dict[str, Table] = {"customer_id": "customers", "subscription_id": "subscriptions"}


@dataclass(frozen=True, slots=True)
class Imported:
    rows: int
    added: int
    changed: int


async def upsert(
    conn: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> Imported:
    """Each row is its number in the file, then its values. Call it inside a transaction."""
    names = [sql.Identifier(column) for column in columns]
    parts = {
        "table": sql.Identifier(table),
        "columns": sql.SQL(", ").join(names),
        "old": sql.SQL(", ").join(sql.Identifier(table, column) for column in columns),
        "new": sql.SQL(", ").join(sql.Identifier("excluded", column) for column in columns),
    }
    await conn.execute(
        sql.SQL(
            "CREATE TEMP TABLE incoming ON COMMIT DROP AS"
            " SELECT 0 AS line, {columns} FROM {table} WITH NO DATA"
        ).format(**parts)
    )
    async with conn.cursor().copy("COPY incoming FROM STDIN") as copy:
        for row in rows:
            await copy.write_row(row)

    await conn.execute("ANALYZE incoming")
    await _refuse_repeats(conn)
    for column in columns:
        if column in _REFERENCES:
            await _refuse_unknown(conn, column, _REFERENCES[column])
    if table == "invoices":
        await _refuse_borrowed_subscriptions(conn)

    upsert = sql.SQL("""
        WITH written AS (
            INSERT INTO {table} ({columns}) SELECT {columns} FROM incoming
            ON CONFLICT (id) DO UPDATE SET ({columns}) = ROW({new})
            WHERE ROW({old}) IS DISTINCT FROM ROW({new})
            RETURNING xmax = 0 AS is_new
        )
        SELECT (SELECT count(*) FROM incoming) AS rows,
               count(*) FILTER (WHERE is_new) AS added,
               count(*) FILTER (WHERE NOT is_new) AS changed
        FROM written
    """).format(**parts)
    return await one(conn, Imported, upsert.as_string(), ())


async def is_news(
    conn: Connection, delivery_id: str, table: Table, row_id: str, at: datetime | None
) -> bool:
    """False for a redelivery, or for an event that a later one about its row has overtaken."""
    row = f"{table}:{row_id}"
    await lock_until_commit(conn, row)
    return bool(
        await value(
            conn,
            "INSERT INTO billing_events SELECT %(id)s, %(row)s, %(at)s WHERE NOT EXISTS"
            " (SELECT FROM billing_events WHERE about = %(row)s AND happened_at > %(at)s)"
            " ON CONFLICT DO NOTHING RETURNING true",
            {"id": delivery_id, "row": row, "at": at},
        )
    )


async def _refuse_repeats(conn: Connection) -> None:
    await _refuse(
        conn,
        "SELECT id, min(line) AS first, max(line) AS line FROM incoming"
        " GROUP BY id HAVING count(*) > 1 ORDER BY 3 LIMIT 1",
        "row {line}, column id: {id} is also on row {first}.",
    )


async def _refuse_unknown(conn: Connection, column: str, table: Table) -> None:
    query = sql.SQL(
        "SELECT line, {column} AS id FROM incoming"
        " WHERE NOT EXISTS (SELECT FROM {table} known WHERE known.id = incoming.{column})"
        " ORDER BY line LIMIT 1"
    ).format(column=sql.Identifier(column), table=sql.Identifier(table))
    await _refuse(
        conn,
        query.as_string(),
        f"row {{line}}, column {column}: {{id}} is not known. Import {table} first.",
    )


async def _refuse_borrowed_subscriptions(conn: Connection) -> None:
    await _refuse(
        conn,
        "SELECT line, subscriptions.id, subscriptions.customer_id AS owner FROM incoming"
        " JOIN subscriptions ON subscriptions.id = subscription_id"
        " WHERE subscriptions.customer_id <> incoming.customer_id ORDER BY line LIMIT 1",
        "row {line}, column subscription_id: {id} belongs to another customer, {owner}.",
    )


async def _refuse(conn: Connection, query: str, message: str) -> None:
    cursor = await conn.execute(query)
    if offender := await cursor.fetchone():
        raise SetupError(message.format(**offender))
