"""The console's forms that have been posted, by a digest of each, and where each one led."""

from db.core.connection import Connection, value


async def claim(conn: Connection, digest: bytes) -> bool:
    """Whether this is the first time that it is posted."""
    sql = "INSERT INTO submitted_forms (digest) VALUES (%s) ON CONFLICT DO NOTHING RETURNING true"
    return bool(await value(conn, sql, [digest]))


async def led_to(conn: Connection, digest: bytes) -> str | None:
    """None while it is being dealt with."""
    sql = "SELECT led_to FROM submitted_forms WHERE digest = %s"
    address: str | None = await value(conn, sql, [digest])
    return address


async def finish(conn: Connection, digest: bytes, address: str) -> None:
    sql = "UPDATE submitted_forms SET led_to = %s WHERE digest = %s"
    await conn.execute(sql, [address, digest])


async def release(conn: Connection, digest: bytes) -> None:
    await conn.execute("DELETE FROM submitted_forms WHERE digest = %s", [digest])
