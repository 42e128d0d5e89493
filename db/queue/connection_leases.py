"""Which process holds a connection of which there can be only one."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from db.core.connection import Connection, maybe

LEASE = timedelta(seconds=12)


@dataclass(frozen=True, slots=True)
class Standing:
    is_open: bool
    trouble: str


async def take(conn: Connection, name: str, holder: UUID) -> bool:
    cursor = await conn.execute(
        """INSERT INTO connection_leases (name, holder, held_until) VALUES (%s, %s, now() + %s)
           ON CONFLICT (name) DO UPDATE
           SET holder = excluded.holder, held_until = excluded.held_until,
               is_open = false, trouble = ''
           WHERE connection_leases.held_until <= now()""",
        [name, holder, LEASE],
    )
    return bool(cursor.rowcount)


async def renew(conn: Connection, name: str, holder: UUID) -> bool:
    """For a holder that is connected. False if another has taken it."""
    cursor = await conn.execute(
        "UPDATE connection_leases SET held_until = now() + %s, is_open = true"
        " WHERE name = %s AND holder = %s",
        [LEASE, name, holder],
    )
    return bool(cursor.rowcount)


async def release(
    conn: Connection, name: str, holder: UUID, trouble: str, free_in: timedelta = timedelta(0)
) -> bool:
    """False if it was not theirs."""
    cursor = await conn.execute(
        "UPDATE connection_leases"
        " SET holder = NULL, held_until = now() + %s, is_open = false, trouble = %s"
        " WHERE name = %s AND holder = %s",
        [free_in, trouble, name, holder],
    )
    return bool(cursor.rowcount)


async def standing(conn: Connection, name: str) -> Standing:
    sql = """SELECT is_open AND held_until > now() AS is_open, trouble
             FROM connection_leases WHERE name = %s"""
    return await maybe(conn, Standing, sql, [name]) or Standing(is_open=False, trouble="")
