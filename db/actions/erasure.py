"""The part of forgetting that concerns actions and skills. Names, ids and signatures stay."""

from datetime import timedelta

from db.core.connection import Connection, value

_BLANK = "UPDATE actions SET arguments = '{}', details = '[]', words = '', note = NULL"
_THEIR_AUDIT_ROWS = """
    UPDATE audit_log SET personal = NULL, salt = NULL
    WHERE personal IS NOT NULL AND detail ->> 'action_id' = ANY(%s)"""


async def erase_customer(conn: Connection, customer_id: str) -> bool:
    """False, having erased nothing, if an action of theirs is still open."""
    is_open = "SELECT true FROM actions WHERE customer_id = %s AND is_open LIMIT 1"
    if await value(conn, is_open, [customer_id]):
        return False
    await _blank(conn, "customer_id = %s", customer_id)
    for table in ("files", "skill_memory"):
        await conn.execute(f"DELETE FROM {table} WHERE customer_id = %s", [customer_id])
    return True


async def erase_old_text(conn: Connection, age: timedelta) -> None:
    await _blank(conn, "changed_at < now() - %s AND (words, details) <> ('', '[]')", age)


async def prune(conn: Connection, age: timedelta) -> None:
    """Files are kept for this long after their action has ended."""
    await conn.execute("DELETE FROM skill_memory WHERE updated_at < now() - %s", [age])
    await conn.execute(
        """DELETE FROM files WHERE created_at < now() - %(age)s AND NOT EXISTS (
               SELECT FROM actions WHERE id = action_id
               AND (is_open OR changed_at > now() - %(age)s))""",
        {"age": age},
    )


async def _blank(conn: Connection, where: str, given: object) -> None:
    cursor = await conn.execute(f"{_BLANK} WHERE NOT is_open AND {where} RETURNING id", [given])
    if ids := [row["id"] for row in await cursor.fetchall()]:
        await conn.execute(_THEIR_AUDIT_ROWS, [ids])
