"""The help centre's passages and their vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from uuid import UUID

from db.core.connection import Connection, many, value
from db.core.languages import Language

_PASSAGES = "SELECT id, article, title, heading, text, language, asked_as FROM passages"


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    article: str
    title: str
    heading: str  # the headings above it, outermost first
    text: str
    language: Language
    asked_as: str = ""  # other wordings of its question, one a line: searched, and never shown

    @property
    def full_title(self) -> str:
        return " > ".join(filter(None, [self.title, self.heading]))


async def replace(conn: Connection, passages: Sequence[Passage]) -> None:
    """Make these the help centre. One that has not changed keeps its vector."""
    await _touch(conn)
    await conn.execute("DELETE FROM passages WHERE id <> ALL(%s)", [[each.id for each in passages]])
    await conn.cursor().executemany(
        """
        INSERT INTO passages AS old
            (position, id, article, title, heading, text, language, asked_as)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (id) DO UPDATE SET
            (position, title, heading, text, language, asked_as) = (excluded.position,
                excluded.title, excluded.heading, excluded.text, excluded.language,
                excluded.asked_as),
            vector_by = CASE WHEN (old.title, old.heading, old.text) =
                (excluded.title, excluded.heading, excluded.text) THEN old.vector_by END
        """,
        [(position, *astuple(passage)) for position, passage in enumerate(passages)],
    )


async def revision(conn: Connection) -> UUID:
    current: UUID = await value(conn, "SELECT revision FROM help_centre")
    return current


async def passages(conn: Connection) -> list[Passage]:
    return await many(conn, Passage, f"{_PASSAGES} ORDER BY position", ())


async def without_vector(conn: Connection, model: str) -> list[Passage]:
    return await many(conn, Passage, f"{_PASSAGES} WHERE vector_by IS DISTINCT FROM %s", [model])


async def vectors(conn: Connection, model: str) -> dict[str, bytes]:
    cursor = await conn.execute("SELECT id, vector FROM passages WHERE vector_by = %s", [model])
    return {row["id"]: row["vector"] for row in await cursor.fetchall()}


async def store_vectors(conn: Connection, model: str, found: Mapping[Passage, bytes]) -> None:
    await _touch(conn)
    await conn.cursor().executemany(
        "UPDATE passages SET vector = %s, vector_by = %s WHERE id = %s AND text = %s",
        [(vector, model, passage.id, passage.text) for passage, vector in found.items()],
    )


async def _touch(conn: Connection) -> None:
    await conn.execute("UPDATE help_centre SET revision = gen_random_uuid()")
