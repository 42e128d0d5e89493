"""The sources that are kept in step, and what is remembered of their articles."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime

from db.core.connection import Connection, Database, as_jsonb, many, maybe, one
from db.core.locks import sole_connection
from db.knowledge import help_centre


@dataclass(frozen=True, slots=True)
class Place:
    """What one call lists: a page of a folder, a locale or a sitemap. An empty id is the top."""

    id: str = ""
    title: str = field(default="", compare=False)
    page: str = ""


@dataclass(slots=True)
class Progress:
    name: str
    scope: str
    is_for_staff: bool
    walk: int
    places: list[Place]
    listed: int
    failures: list[str]
    walked_at: datetime | None


@dataclass(frozen=True, slots=True)
class Remembered:
    article: str
    source: str
    walk: int = 0
    label: str = ""
    is_restricted: bool = False
    version: str = ""
    validators: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    note: str = ""
    failure: str = ""


@dataclass(frozen=True, slots=True)
class Remark:
    """A note or a failure, with all the articles that share it."""

    text: str
    is_failure: bool
    labels: list[str]


@dataclass(frozen=True, slots=True)
class Counts:
    articles: int  # that can be searched
    listed: int  # by the latest walk
    readable: int  # of those: all that were not left out


def claimed(db: Database, name: str) -> AbstractAsyncContextManager[Connection | None]:
    """The one connection that may walk this source, or None if another process has it."""
    return sole_connection(db, f"source:{name}")


async def everything(conn: Connection) -> list[Progress]:
    """The one that has waited longest comes first."""
    return await many(conn, Progress, "SELECT * FROM sources ORDER BY walked_at NULLS FIRST, name")


async def get(conn: Connection, name: str) -> Progress | None:
    return await maybe(conn, Progress, "SELECT * FROM sources WHERE name = %s", [name])


async def configure(conn: Connection, name: str, scope: str, *, is_for_staff: bool) -> None:
    """With another scope, the source is due at once, and is listed from the top."""
    await conn.execute(
        "INSERT INTO sources (name, scope, is_for_staff) VALUES (%s, %s, %s)"
        " ON CONFLICT (name) DO UPDATE SET is_for_staff = excluded.is_for_staff",
        [name, scope, is_for_staff],
    )
    await conn.execute(
        "UPDATE sources SET (scope, places, listed, failures, walked_at) ="
        " (%(scope)s, '[]', 0, '{}', NULL) WHERE name = %(name)s AND scope <> %(scope)s",
        {"name": name, "scope": scope},
    )
    await mark_for_staff(conn, name)


async def remove(conn: Connection, name: str) -> None:
    await conn.execute("DELETE FROM sources WHERE name = %s", [name])
    await help_centre.replace(conn, name, [])
    await help_centre.touch(conn)


async def save(conn: Connection, progress: Progress, articles: Sequence[Remembered]) -> bool:
    """False if the source has been removed, or given another scope, since the walk began."""
    cursor = await conn.execute(
        "UPDATE sources SET (walk, places, listed, failures, walked_at) = (%s, %s, %s, %s, now())"
        " WHERE name = %s AND scope = %s",
        [
            progress.walk,
            as_jsonb(progress.places),
            progress.listed,
            progress.failures,
            progress.name,
            progress.scope,
        ],
    )
    if not cursor.rowcount:
        return False
    await conn.execute(
        "DELETE FROM source_articles WHERE article = ANY(%s)", [[each.article for each in articles]]
    )
    await conn.execute(
        "INSERT INTO source_articles"
        " SELECT * FROM jsonb_populate_recordset(NULL::source_articles, %s)",
        [as_jsonb(articles)],
    )
    return True


async def mark_for_staff(conn: Connection, name: str) -> None:
    """A passage is for staff if its source is, or if the platform restricts its article."""
    cursor = await conn.execute(
        """
        SELECT sources.is_for_staff OR is_restricted AS is_for_staff,
               array_agg(DISTINCT article) AS articles
        FROM sources JOIN source_articles ON source = name JOIN passages USING (article)
        WHERE name = %s AND passages.is_for_staff <> (sources.is_for_staff OR is_restricted)
        GROUP BY 1
        """,
        [name],
    )
    for row in await cursor.fetchall():
        await help_centre.set_for_staff(conn, row["articles"], is_for_staff=row["is_for_staff"])


async def remembered(conn: Connection, articles: Sequence[str]) -> dict[str, Remembered]:
    query = "SELECT * FROM source_articles WHERE article = ANY(%s)"
    return {each.article: each for each in await many(conn, Remembered, query, [list(articles)])}


async def forget_versions(conn: Connection, name: str) -> None:
    """So that the next walk begins at the top, and reads every article."""
    await conn.execute("UPDATE sources SET places = '[]' WHERE name = %s", [name])
    await conn.execute(
        "UPDATE source_articles SET version = '', validators = '{}' WHERE source = %s", [name]
    )


async def remove_unlisted(conn: Connection, name: str, walk: int) -> int:
    """Returns how many articles the help centre has lost."""
    cursor = await conn.execute(
        "DELETE FROM source_articles WHERE source = %s AND walk < %s RETURNING article, digest",
        [name, walk],
    )
    if gone := [row["article"] for row in await cursor.fetchall() if row["digest"]]:
        await help_centre.remove_articles(conn, gone)
    return len(gone)


async def counts(conn: Connection, name: str, walk: int) -> Counts:
    return await one(
        conn,
        Counts,
        """
        SELECT count(*) FILTER (WHERE digest <> '') AS articles,
               count(*) FILTER (WHERE walk = %(walk)s) AS listed,
               count(*) FILTER (WHERE walk = %(walk)s AND digest || failure <> '') AS readable
        FROM source_articles WHERE source = %(name)s
        """,
        {"name": name, "walk": walk},
    )


async def remarks(conn: Connection, name: str, walk: int) -> list[Remark]:
    return await many(
        conn,
        Remark,
        """
        SELECT coalesce(nullif(failure, ''), note) AS text, failure <> '' AS is_failure,
               array_agg(label ORDER BY label) AS labels
        FROM source_articles WHERE source = %s AND walk = %s AND failure || note <> ''
        GROUP BY 1, 2 ORDER BY 2 DESC, 1
        """,
        [name, walk],
    )
