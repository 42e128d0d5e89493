"""Messages on WeCom, which gives ours no id, names none in a quote, and cannot change one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from db.core.connection import Connection, as_jsonb, maybe, value


@dataclass(frozen=True, slots=True)
class Shown:
    """What a chat has been told of a card, on it or in messages about it. Texts are digests."""

    title: str = ""
    tone: str = ""
    is_open: bool = True  # it was waiting for somebody
    buttons: frozenset[str] = frozenset()  # those that are on the card itself
    facts: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()  # those of them in a message, which no update takes away
    changing_until: datetime | None = None  # while the answer to a click is on its way


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    chat_id: str
    code: str
    subject_id: str | None
    sent: list[str]
    shown: Shown | None
    posted_at: datetime


async def get(conn: Connection, post_id: str) -> Post | None:
    return await maybe(conn, Post, "SELECT * FROM wecom_posts WHERE id = %s", [post_id])


async def begin(
    conn: Connection, post_id: str, chat_id: str, code: str, subject_id: str | None
) -> None:
    await conn.execute(
        "INSERT INTO wecom_posts (id, chat_id, code, subject_id) VALUES (%s, %s, %s, %s)"
        " ON CONFLICT (id) DO UPDATE"
        " SET subject_id = coalesce(wecom_posts.subject_id, excluded.subject_id)",
        [post_id, chat_id, code, subject_id],
    )


async def mark_sent(conn: Connection, post_id: str, parts: Sequence[str]) -> None:
    sql = "UPDATE wecom_posts SET sent = sent || %s::text[] WHERE id = %s"
    await conn.execute(sql, [list(parts), post_id])


async def lock_shown(conn: Connection, post_id: str) -> Shown | None:
    post = await maybe(conn, Post, "SELECT * FROM wecom_posts WHERE id = %s FOR UPDATE", [post_id])
    return post.shown if post else None


async def set_shown(conn: Connection, post_id: str, shown: Shown) -> None:
    sql = "UPDATE wecom_posts SET shown = %s WHERE id = %s"
    await conn.execute(sql, [as_jsonb(shown), post_id])


async def with_code(conn: Connection, chat_id: str, code: str) -> str | None:
    sql = "SELECT id FROM wecom_posts WHERE code = %s AND chat_id = %s ORDER BY posted_at DESC"
    post_id: str | None = await value(conn, sql, [code, chat_id])
    return post_id


async def only_one_with_code(conn: Connection, chat_id: str, code: str) -> str | None:
    """For a code that is made from a message's words, which somebody may have written twice."""
    ids: list[str] | None = await value(
        conn,
        "SELECT array_agg(id) FROM wecom_posts"
        " WHERE code = %s AND chat_id = %s AND posted_at > now() - interval '7 days'",
        [code, chat_id],
    )
    return ids[0] if ids and len(ids) == 1 else None
