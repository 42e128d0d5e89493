"""Which hosted company a database belongs to. A copy of the database carries the name along."""

from db.audit import audit_log
from db.core.connection import Connection, lock_until_commit, value


async def owner(conn: Connection) -> str | None:
    """In a transaction. Nobody else can change it before the commit."""
    await lock_until_commit(conn, "hosted company")
    name: str | None = await value(conn, "SELECT name FROM hosted_company")
    return name


async def give_to(conn: Connection, name: str) -> None:
    await conn.execute(
        "INSERT INTO hosted_company (name) VALUES (%s)"
        " ON CONFLICT (is_the_one) DO UPDATE SET name = excluded.name",
        [name],
    )
    await audit_log.record(conn, "company.named", name=name)


async def marks(conn: Connection) -> frozenset[str]:
    """Random ids of tokens and cards. Two databases share one only if they are copies."""
    cursor = await conn.execute(
        "(SELECT id FROM credentials ORDER BY id LIMIT 50)"
        " UNION (SELECT id FROM approvals ORDER BY id LIMIT 50)"
        " UNION (SELECT id FROM interactions ORDER BY id LIMIT 50)"
    )
    return frozenset(row["id"] for row in await cursor.fetchall())
