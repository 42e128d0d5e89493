"""What search needs of each passage: its terms, and its vector."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from uuid import UUID

from psycopg.rows import class_row

from db.core.connection import Connection, many, one, value
from db.core.languages import Language
from db.knowledge.help_centre import Passage

_AT_ONCE = 500
# A passage may have been replaced while it was being worked on.
_IS_UNCHANGED = "(id, title, heading, text, asked_as) = (%s, %s, %s, %s, %s)"


@dataclass(frozen=True, slots=True)
class Revision:
    revision: UUID
    is_small: bool


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    article: str
    source: str
    language: Language
    is_for_staff: bool
    terms: bytes
    vector: bytes | None  # empty if the provider refuses this text


async def revision(conn: Connection, small: int) -> Revision:
    """`small` is a number of passages."""
    return await one(
        conn,
        Revision,
        "SELECT revision, NOT EXISTS (SELECT FROM passages OFFSET %s) is_small FROM help_centre",
        [small],
    )


async def entries(conn: Connection, model: str | None) -> AsyncIterator[list[Entry]]:
    """A few at a time, in reading order. It needs a transaction."""
    async with conn.cursor("entries", binary=True, row_factory=class_row(Entry)) as cursor:
        await cursor.execute(
            "SELECT id, article, source, language, is_for_staff, terms,"
            " CASE WHEN vector_by = %s THEN vector END vector"
            " FROM passages WHERE terms IS NOT NULL ORDER BY article, position",
            [model],
        )
        while some := await cursor.fetchmany(_AT_ONCE):
            yield some


async def without_terms(
    conn: Connection, version: str, after: str, source: str | None
) -> list[Passage]:
    return await many(
        conn,
        Passage,
        "SELECT * FROM passages WHERE terms_by IS DISTINCT FROM %s AND id > %s"
        " AND source = coalesce(%s, source) ORDER BY id LIMIT %s",
        [version, after, source, _AT_ONCE],
    )


async def store_terms(conn: Connection, version: str, found: Mapping[Passage, bytes]) -> None:
    await conn.cursor().executemany(
        f"UPDATE passages SET terms = %s, terms_by = %s WHERE {_IS_UNCHANGED}",
        [(terms, version, *_as_it_was(passage)) for passage, terms in found.items()],
    )


async def count_without_vector(conn: Connection, model: str) -> int:
    count: int = await value(
        conn, "SELECT count(*) FROM passages WHERE vector_by IS DISTINCT FROM %s", [model]
    )
    return count


async def without_vector(conn: Connection, model: str, after: str, limit: int) -> list[Passage]:
    return await many(
        conn,
        Passage,
        "SELECT * FROM passages WHERE vector_by IS DISTINCT FROM %s AND id > %s"
        " ORDER BY id LIMIT %s",
        [model, after, limit],
    )


async def store_vectors(conn: Connection, model: str, found: Mapping[Passage, bytes]) -> None:
    """A passage that is being written is left for the next time, since waiting could deadlock."""
    await conn.cursor().executemany(
        "UPDATE passages SET vector = %s, vector_by = %s"
        f" WHERE id = (SELECT id FROM passages WHERE {_IS_UNCHANGED} FOR UPDATE SKIP LOCKED)",
        [(vector, model, *_as_it_was(passage)) for passage, vector in found.items()],
    )


def _as_it_was(passage: Passage) -> tuple[str, ...]:
    return (passage.id, passage.title, passage.heading, passage.text, passage.asked_as)
