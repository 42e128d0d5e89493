"""How far each gateway's payments and refunds have been read."""

from datetime import datetime, timedelta

from db.core.connection import Connection, value


async def position(conn: Connection, gateway: str, at_first: datetime) -> datetime:
    """The first position is stored at once, so that it stays put while the first reading fails."""
    await conn.execute(
        "INSERT INTO sync_cursors (gateway, read_until) VALUES (%s, %s) ON CONFLICT DO NOTHING",
        [gateway, at_first],
    )
    found: datetime = await value(
        conn, "SELECT read_until FROM sync_cursors WHERE gateway = %s", [gateway]
    )
    return found


async def advance(conn: Connection, gateway: str, until: datetime) -> None:
    """Never backwards, so that two readers at once do no harm."""
    await conn.execute(
        "UPDATE sync_cursors SET read_until = greatest(read_until, %s) WHERE gateway = %s",
        [until, gateway],
    )


async def note_outcome(conn: Connection, gateway: str, *, has_failed: bool) -> None:
    await conn.execute(
        "UPDATE sync_cursors"
        " SET failing_since = CASE WHEN %s THEN coalesce(failing_since, now()) END"
        " WHERE gateway = %s",
        [has_failed, gateway],
    )


async def has_failed_for(conn: Connection, gateway: str, span: timedelta) -> bool:
    sql = "SELECT failing_since < now() - %s FROM sync_cursors WHERE gateway = %s"
    return bool(await value(conn, sql, [span, gateway]))
