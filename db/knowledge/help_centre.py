"""The help centre's articles, as passages."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from db.core.connection import Connection, lock_until_commit, many, value
from db.core.languages import Language

FOLDER = "folder"  # the source of what `kb load` reads
_COLUMNS = "id, article, title, heading, text, language, asked_as, source, url, is_for_staff"


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    article: str
    title: str
    heading: str  # the headings above it, outermost first
    text: str
    language: Language
    asked_as: str = ""  # other wordings of its question, one a line: searched, and never shown
    source: str = FOLDER
    url: str | None = None
    is_for_staff: bool = False

    @property
    def full_title(self) -> str:
        return " > ".join(filter(None, [self.title, self.heading]))


async def replace(conn: Connection, source: str, passages: Sequence[Passage]) -> None:
    """Make these all that the source holds. Call `touch` as the transaction's last step."""
    await lock_until_commit(conn, f"passages of {source}")
    # In the order in which a worker stores their terms, or the two could deadlock.
    await conn.execute("SELECT FROM passages WHERE source = %s ORDER BY id FOR UPDATE", [source])
    await _write(conn, passages)
    await conn.execute(
        "DELETE FROM passages WHERE source = %s AND article NOT IN (SELECT unnest(%s::text[]))",
        [source, list({each.article for each in passages})],
    )


async def put_articles(conn: Connection, passages: Sequence[Passage]) -> None:
    """Add or replace whole articles."""
    await touch(conn)
    await _write(conn, passages)


async def _write(conn: Connection, passages: Sequence[Passage]) -> None:
    """A passage that has not changed keeps its terms and its vector."""
    await conn.execute(
        "DELETE FROM passages WHERE article IN (SELECT unnest(%s::text[]))"
        " AND id NOT IN (SELECT unnest(%s::text[]))",
        [list({each.article for each in passages}), [each.id for each in passages]],
    )
    await conn.cursor().executemany(
        f"""
        INSERT INTO passages AS old (position, {_COLUMNS})
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (id) DO UPDATE SET
            (position, title, heading, text, language, asked_as, source, url, is_for_staff) = (
                excluded.position, excluded.title, excluded.heading, excluded.text,
                excluded.language, excluded.asked_as, excluded.source, excluded.url,
                excluded.is_for_staff),
            vector_by = CASE WHEN (old.title, old.heading, old.text) =
                (excluded.title, excluded.heading, excluded.text) THEN old.vector_by END,
            terms_by = CASE WHEN (old.title, old.heading, old.text, old.asked_as) =
                (excluded.title, excluded.heading, excluded.text, excluded.asked_as)
                THEN old.terms_by END
        """,
        [(position, *astuple(passage)) for position, passage in enumerate(passages)],
    )


async def remove_articles(conn: Connection, articles: Sequence[str]) -> None:
    await touch(conn)
    await conn.execute("DELETE FROM passages WHERE article = ANY(%s)", [list(articles)])


async def by_id(conn: Connection, ids: Sequence[str], *, for_staff: bool) -> dict[str, Passage]:
    found = await many(
        conn,
        Passage,
        "SELECT * FROM passages WHERE id = ANY(%s) AND (%s OR NOT is_for_staff)",
        [list(ids), for_staff],
    )
    return {each.id: each for each in found}


async def quotes_staff_only(conn: Connection, text: str) -> bool:
    """Whether it holds a whole passage that only staff may read. A few words may be chance."""
    sql = """SELECT EXISTS (
        SELECT FROM passages hidden
        WHERE is_for_staff AND length(text) > 10 AND strpos(%s, text) > 0 AND NOT EXISTS (
            SELECT FROM passages WHERE NOT is_for_staff AND strpos(text, hidden.text) > 0))"""
    return bool(await value(conn, sql, [text]))


async def set_for_staff(conn: Connection, articles: Sequence[str], *, is_for_staff: bool) -> None:
    await touch(conn)
    await conn.execute(
        "UPDATE passages SET is_for_staff = %s WHERE article = ANY(%s)",
        [is_for_staff, list(articles)],
    )


async def passages(conn: Connection) -> list[Passage]:
    return await many(conn, Passage, "SELECT * FROM passages ORDER BY article, position")


async def of_article(conn: Connection, article: str, *, for_staff: bool) -> list[Passage]:
    return await many(
        conn,
        Passage,
        "SELECT * FROM passages WHERE article = %s AND (%s OR NOT is_for_staff) ORDER BY position",
        [article, for_staff],
    )


async def touch(conn: Connection) -> None:
    """Has every worker build its index anew. Other writers then wait until we commit."""
    await conn.execute("UPDATE help_centre SET revision = gen_random_uuid()")
