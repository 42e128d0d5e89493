"""The questions in people's messages: those asked before, and those that got no answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from db.core.connection import Connection, many

_FROM = "FROM turns JOIN messages ON messages.id = turns.message_id"


@dataclass(frozen=True, slots=True)
class Asked:
    message_id: int
    ticket_id: int
    asked: str
    reply: str


@dataclass(frozen=True, slots=True)
class Wording:
    """Unanswered questions that were put in the same words."""

    text: str
    message_id: int  # the latest, and its ticket
    ticket_id: int
    tickets: list[int]
    asked_at: datetime
    answered_at: datetime | None  # when an article for it was last saved
    model: str | None
    vector: bytes | None


async def answered_before(conn: Connection, message_id: int, within: timedelta) -> list[Asked]:
    """What the bot last answered on this message's ticket, and for its sender on others."""
    return await many(
        conn,
        Asked,
        f"""
        WITH this AS (SELECT ticket_id, email FROM messages WHERE id = %(id)s)
        SELECT message_id, ticket_id, asked, reply {_FROM}
        WHERE outcome IN ('answered', 'declined') AND category <> 'chitchat' AND id = ANY(
            ARRAY(SELECT id FROM messages WHERE ticket_id = (SELECT ticket_id FROM this)
                  AND id < %(id)s ORDER BY id DESC LIMIT 10) ||
            ARRAY(SELECT id FROM messages WHERE lower(email) = (SELECT lower(email) FROM this)
                  AND id < %(id)s AND received_at > now() - %(within)s
                  ORDER BY received_at DESC LIMIT 10))
        """,
        {"id": message_id, "within": within},
    )


async def unanswered(conn: Connection, since: datetime, limit: int) -> list[Wording]:
    """The most asked first, and then the newest."""
    return await many(
        conn,
        Wording,
        f"""
        SELECT asked AS text, found.message_id, ticket_id, tickets, asked_at, answered_at,
               model, vector
        FROM (SELECT max(turns.message_id) AS message_id, array_agg(ticket_id) AS tickets,
                     max(created_at) AS asked_at, max(saved_at) AS answered_at
              {_FROM} LEFT JOIN questions_answered USING (message_id)
              LEFT JOIN learned_articles ON learned_articles.id = article_id
              WHERE unanswered AND asked <> '' AND created_at >= %s
              GROUP BY lower(btrim(asked, ' ?？。.!！'))
              ORDER BY count(*) DESC, 1 DESC LIMIT %s) found
        JOIN turns USING (message_id) JOIN messages ON messages.id = message_id
        LEFT JOIN question_vectors USING (message_id)
        ORDER BY cardinality(tickets) DESC, message_id DESC
        """,
        [since, limit],
    )


async def in_messages(conn: Connection, message_ids: Sequence[int]) -> list[Asked]:
    """In the order given."""
    return await many(
        conn,
        Asked,
        f"SELECT message_id, ticket_id, asked, reply {_FROM} WHERE id = ANY(%(ids)s::bigint[])"
        " AND asked <> '' ORDER BY array_position(%(ids)s::bigint[], id)",
        {"ids": list(message_ids)},
    )


async def mark_answered(conn: Connection, message_ids: Sequence[int], article_id: int) -> None:
    await conn.execute(
        "INSERT INTO questions_answered SELECT id, %s FROM messages WHERE id = ANY(%s::bigint[])"
        " ON CONFLICT DO NOTHING",
        [article_id, list(message_ids)],
    )


async def without_vector(
    conn: Connection, model: str, within: timedelta, limit: int
) -> list[Asked]:
    return await many(
        conn,
        Asked,
        f"""
        SELECT message_id, ticket_id, asked, reply {_FROM}
        LEFT JOIN question_vectors USING (message_id)
        WHERE unanswered AND asked <> '' AND created_at > now() - %s AND model IS DISTINCT FROM %s
        ORDER BY created_at DESC LIMIT %s
        """,
        [within, model, limit],
    )


async def store_vectors(conn: Connection, model: str, vectors: Mapping[int, bytes]) -> None:
    """By message. One that was erased while the model worked gets none."""
    await conn.cursor().executemany(
        """
        INSERT INTO question_vectors
        SELECT message_id, %s, %s FROM turns WHERE message_id = %s AND asked <> '' FOR SHARE
        ON CONFLICT (message_id) DO UPDATE SET model = excluded.model, vector = excluded.vector
        """,
        [(model, vector, message_id) for message_id, vector in vectors.items()],
    )
