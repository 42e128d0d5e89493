"""Upserting billing data in bulk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg import sql

from db.billing import stand_ins
from db.core.connection import Connection, lock_until_commit, one, value
from db.core.errors import SetupError

Table = Literal["customers", "subscriptions", "invoices", "orders", "packages"]

_REFERENCES: dict[str, Table] = {"customer_id": "customers", "subscription_id": "subscriptions"}


@dataclass(frozen=True, slots=True)
class Imported:
    rows: int
    added: int
    changed: int


_LINE_COLUMNS = {
    "line_id",
    "item",
    "options",
    "category",
    "quantity",
    "unit_price",
    "refunded_quantity",
}


async def upsert(
    conn: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> Imported:
    """Each row is its number in the file, then its values. Call it inside a transaction.

    The names of the table and the columns are our own. A row of orders is one line of an order.
    """
    shape = "order_rows" if table == "orders" else table
    await conn.execute(
        f"CREATE TEMP TABLE incoming ON COMMIT DROP AS"
        f" SELECT 0 AS line, {', '.join(columns)} FROM {shape} WITH NO DATA"
    )
    async with conn.cursor().copy("COPY incoming FROM STDIN") as copy:
        for row in rows:
            await copy.write_row(row)
    await conn.execute("ANALYZE incoming")

    await _refuse_repeats(conn, "id, line_id" if table == "orders" else "id")
    for column in columns:
        if column in _REFERENCES:
            await _refuse_unknown(conn, column, _REFERENCES[column])
    if table == "invoices":
        await _refuse_borrowed_subscriptions(conn)
    if table in ("invoices", "orders", "packages"):
        await _replace_stand_ins(conn, table, columns)
        await _refuse_ids_of_another_kind(conn, table.removesuffix("s"))
    if table == "orders":
        done = await _write_orders(conn, columns)
    else:
        written = _writing(table, ["id"], columns, "incoming")
        done = await _counted(conn, f"WITH written AS ({written})")
    await conn.execute("DROP TABLE incoming")
    return done


async def _replace_stand_ins(conn: Connection, table: Table, columns: Sequence[str]) -> None:
    """An order is simply written over the stand-in that has its id, and so keeps its payment."""
    if table != "orders":
        await stand_ins.remove(conn, "SELECT id FROM incoming")
    if "payment_ref" in columns:
        await stand_ins.remove(
            conn,
            "SELECT payment_ref FROM incoming new WHERE NOT EXISTS (SELECT FROM orders old"
            " WHERE old.id = new.id AND new.payment_ref IN (old.id, old.payment_ref))",
        )


async def _write_orders(conn: Connection, columns: Sequence[str]) -> Imported:
    """An order in the file has just the lines that the file gives it."""
    own = [each for each in columns if each not in _LINE_COLUMNS]
    of_lines = [each for each in columns if each in _LINE_COLUMNS]
    await _refuse_orders_at_odds(conn, own)
    orders = _writing("orders", ["id"], own, f"(SELECT DISTINCT {', '.join(own)} FROM incoming)")
    keys, rows = ["order_id", "line_id"], "(SELECT id AS order_id, * FROM incoming)"
    lines = _writing("order_lines", keys, ["order_id", *of_lines], rows)
    return await _counted(
        conn,
        f"""
        WITH heads AS ({orders}), lines AS ({lines}),
        dropped AS (
            DELETE FROM order_lines old WHERE order_id IN (SELECT id FROM incoming) AND NOT EXISTS
                (SELECT FROM incoming WHERE (id, line_id) = (order_id, old.line_id))
            RETURNING order_id, false),
        written AS (SELECT id, bool_or(is_new) AS is_new
                    FROM (TABLE heads UNION ALL SELECT id, false FROM lines
                          UNION ALL TABLE dropped) one
                    GROUP BY id)""",
    )


def _writing(table: str, keys: Sequence[str], columns: Sequence[str], source: str) -> str:
    """It locks no row that stays the same, and no key, so that a click never waits for it."""
    changing = [each for each in columns if each not in keys]

    def row(of: str, names: Sequence[str]) -> str:
        return f"ROW({', '.join(f'{of}.{name}' for name in names)})"

    return f"""
        INSERT INTO {table} ({", ".join(columns)}) SELECT {", ".join(columns)} FROM {source} new
        WHERE NOT EXISTS (SELECT FROM {table} old WHERE {row("old", keys)} = {row("new", keys)}
                          AND {row("old", changing)} IS NOT DISTINCT FROM {row("new", changing)})
        ON CONFLICT ({", ".join(keys)})
        DO UPDATE SET ({", ".join(changing)}) = {row("excluded", changing)}
        RETURNING {keys[0]} AS id, xmax = 0 AS is_new"""


async def _counted(conn: Connection, written: str) -> Imported:
    counts = """SELECT (SELECT count(DISTINCT id) FROM incoming) AS rows,
                       count(*) FILTER (WHERE is_new) AS added,
                       count(*) FILTER (WHERE NOT is_new) AS changed FROM written"""
    return await one(conn, Imported, f"{written} {counts}")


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


async def _refuse_repeats(conn: Connection, key: str) -> None:
    await _refuse(
        conn,
        "SELECT id, min(line) AS first, max(line) AS line FROM incoming"
        f" GROUP BY {key} HAVING count(*) > 1 ORDER BY 3 LIMIT 1",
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


async def _refuse_ids_of_another_kind(conn: Connection, kind: str) -> None:
    await _refuse(
        conn,
        f"SELECT line, id, kind FROM incoming JOIN charge_ids USING (id) WHERE kind <> '{kind}'"
        " ORDER BY line LIMIT 1",
        "row {line}, column id: {id} is already the id of another kind of charge ({kind}).",
    )


async def _refuse_orders_at_odds(conn: Connection, own: Sequence[str]) -> None:
    await _refuse(
        conn,
        "SELECT id, min(line) AS first, max(line) AS line FROM incoming"
        f" GROUP BY id HAVING count(DISTINCT ({', '.join(own)})) > 1 ORDER BY 2 LIMIT 1",
        "rows {first} to {line}: the lines of order {id} differ in a column of the whole order.",
    )
    fee, discount = (
        f"min({name})" if name in own else "0" for name in ("shipping_fee", "discount")
    )
    await _refuse(
        conn,
        "SELECT * FROM (SELECT id, min(line) AS line, min(paid_amount) AS paid,"
        " min(status) AS status,"
        f" sum(quantity * unit_price) + {fee} - {discount} AS due FROM incoming GROUP BY id) sums"
        " WHERE paid <> due AND status NOT IN ('unpaid', 'cancelled', 'refunded')"
        " ORDER BY line LIMIT 1",
        "row {line}, column paid_amount: order {id} says {paid}, but its lines, shipping_fee"
        " and discount come to {due}. Is a line missing?",
    )


async def _refuse(conn: Connection, query: str, message: str) -> None:
    cursor = await conn.execute(query)
    if offender := await cursor.fetchone():
        raise SetupError(message.format(**offender))
