"""The articles that staff wrote or accepted, each a question and its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from db.core.connection import Connection, many, maybe, one, value

SOURCE = "learned"  # of their passages
LONGEST_QUESTION, LONGEST_ANSWER = 200, 10_000  # characters


@dataclass(frozen=True, slots=True)
class Lesson:
    """What an article says."""

    question: str
    answer: str
    asked_as: str = ""  # other wordings of the question, one a line


@dataclass(frozen=True, slots=True)
class Article:
    id: int
    question: str
    answer: str
    asked_as: str
    saved_by: str
    saved_at: datetime

    @property
    def name(self) -> str:
        """In the help centre, and so in citations."""
        return f"{SOURCE}:{self.id}"


async def add(conn: Connection, lesson: Lesson, by: str) -> Article:
    return await one(
        conn,
        Article,
        "INSERT INTO learned_articles (question, answer, asked_as, saved_by)"
        " VALUES (%s, %s, %s, %s) RETURNING *",
        [lesson.question, lesson.answer, lesson.asked_as, by],
    )


async def change(conn: Connection, article_id: int, lesson: Lesson, by: str) -> Article | None:
    return await maybe(
        conn,
        Article,
        "UPDATE learned_articles SET question = %s, answer = %s, asked_as = %s, saved_by = %s,"
        " saved_at = now() WHERE id = %s RETURNING *",
        [lesson.question, lesson.answer, lesson.asked_as, by, article_id],
    )


async def remove(conn: Connection, article_id: int) -> Article | None:
    sql = "DELETE FROM learned_articles WHERE id = %s RETURNING *"
    return await maybe(conn, Article, sql, [article_id])


async def get(conn: Connection, article_id: int) -> Article | None:
    return await maybe(conn, Article, "SELECT * FROM learned_articles WHERE id = %s", [article_id])


async def answering(conn: Connection, question: str) -> Article | None:
    sql = "SELECT * FROM learned_articles WHERE lower(question) = lower(%s)"
    return await maybe(conn, Article, sql, [question])


async def listed(
    conn: Connection, *, search: str = "", before: int | None = None, limit: int | None = None
) -> list[Article]:
    """Newest first."""
    return await many(
        conn,
        Article,
        "SELECT * FROM learned_articles WHERE coalesce(id < %s, true)"
        " AND strpos(lower(concat_ws(' ', question, answer, asked_as)), lower(%s)) > 0"
        " ORDER BY id DESC LIMIT %s",
        [before, search, limit],
    )


async def already_public(conn: Connection, details: Sequence[str]) -> list[str]:
    """Those of these addresses and numbers that some article gives to customers."""
    found: list[str] = await value(
        conn,
        "SELECT ARRAY(SELECT detail FROM unnest(%s::text[]) detail WHERE EXISTS ("
        " SELECT FROM passages WHERE NOT is_for_staff AND strpos(text, detail) > 0))",
        [list(set(details))],
    )
    return found
