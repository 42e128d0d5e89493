"""What we have read and written on each helpdesk. None of them has an idempotency key."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from db.core.connection import Connection, one, value


@dataclass(frozen=True, slots=True)
class Link:
    connected_at: datetime
    polled_at: datetime


async def connection(conn: Connection, helpdesk: str) -> Link:
    """When we first heard of this helpdesk, and when we last polled it."""
    await conn.execute("INSERT INTO helpdesks VALUES (%s) ON CONFLICT DO NOTHING", [helpdesk])
    sql = "SELECT connected_at, polled_at FROM helpdesks WHERE name = %s"
    return await one(conn, Link, sql, [helpdesk])


async def mark_polled(conn: Connection, helpdesk: str, at: datetime) -> None:
    await conn.execute("UPDATE helpdesks SET polled_at = %s WHERE name = %s", [at, helpdesk])


async def mark_seen(conn: Connection, helpdesk: str, post_ids: list[str]) -> set[str]:
    """Returns those that are new."""
    cursor = await conn.execute(
        "INSERT INTO posts_seen SELECT %s, unnest(%s::text[]) ON CONFLICT DO NOTHING"
        " RETURNING post_id",
        [helpdesk, post_ids],
    )
    return {row["post_id"] for row in await cursor.fetchall()}


async def has_seen(conn: Connection, helpdesk: str, post_ids: list[str]) -> bool:
    sql = "SELECT count(*) FROM posts_seen WHERE helpdesk = %s AND post_id = ANY(%s)"
    return bool(await value(conn, sql, [helpdesk, post_ids]) == len(post_ids))


async def is_first_hand_over(conn: Connection, ticket_id: int, outbox_id: int) -> bool:
    sql = """SELECT true FROM outbox
             WHERE ticket_id = %s AND id < %s AND payload ->> 'moves' = 'to_people'"""
    return not await value(conn, sql, [ticket_id, outbox_id])


async def begin_post(conn: Connection, key: UUID, ticket_id: int, text: str) -> bool:
    """Commit this before the call. False if an earlier attempt may have got through."""
    sql = "INSERT INTO posts_written VALUES (%s, %s, %s) ON CONFLICT DO NOTHING RETURNING true"
    return bool(await value(conn, sql, [key, ticket_id, _opening(text)]))


async def claim_post(conn: Connection, key: UUID, post_id: str, text: str) -> bool:
    """Whether this post is the one made under this key, and not an earlier one of that wording."""
    return bool(
        await value(
            conn,
            """
            UPDATE posts_written ours SET post_id = %(post)s, opening = NULL
            WHERE key = %(key)s AND (post_id = %(post)s OR %(text)s ^@ opening AND NOT EXISTS (
                SELECT FROM posts_written WHERE ticket_id = ours.ticket_id AND post_id = %(post)s))
            RETURNING true
            """,
            {"key": key, "post": post_id, "text": _opening(text)},
        )
    )


async def is_ours(conn: Connection, ticket_id: int, post_id: str, text: str) -> bool:
    sql = "SELECT true FROM posts_written WHERE ticket_id = %s AND (post_id = %s OR %s ^@ opening)"
    return bool(await value(conn, sql, [ticket_id, post_id, _opening(text)]))


def _opening(text: str) -> str:
    """Its first letters and digits, which outlast a helpdesk's markup, cuts and signature."""
    return "".join(filter(str.isalnum, text[:2000]))[:200]
