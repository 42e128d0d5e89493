"""Keeps a learned article, its passages and its audit row in step. Call these in a transaction."""

from collections.abc import Sequence
from dataclasses import replace

from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, lock_until_commit
from db.knowledge import help_centre, learned
from db.knowledge.help_centre import Passage
from db.knowledge.learned import Article, Lesson
from db.queue import jobs
from db.tickets import questions


class AlreadyAnswered(Exception):
    """Two answers to one question would take turns, so there is only ever one."""

    def __init__(self, article: Article) -> None:
        super().__init__(article.name)
        self.article = article


async def save(
    conn: Connection,
    lesson: Lesson,
    by: Actor,
    *,
    article_id: int | None = None,
    answers: Sequence[int] = (),
) -> Article:
    """Changes the article with this id, or adds one if there is none. Raises AlreadyAnswered.

    `answers` are the messages that asked for it, which then leave the list of gaps.
    """
    await lock_until_commit(conn, learned.SOURCE)
    if (other := await learned.answering(conn, lesson.question)) and other.id != article_id:
        raise AlreadyAnswered(other)
    changed = await learned.change(conn, article_id, lesson, by.name) if article_id else None
    article = changed or await learned.add(conn, lesson, by.name)
    await help_centre.put_articles(conn, _passages(article))
    await jobs.embed_passages_now(conn)
    await questions.mark_answered(conn, answers, article.id)
    action = "article.edited" if changed else "article.added"
    await audit_log.record(conn, action, actor=by.name, article=article.name, via=by.via)
    return article


async def remove(conn: Connection, article_id: int, by: Actor) -> None:
    await lock_until_commit(conn, learned.SOURCE)
    if article := await learned.remove(conn, article_id):
        await help_centre.remove_articles(conn, [article.name])
        await audit_log.record(
            conn, "article.removed", actor=by.name, article=article.name, via=by.via
        )


def _passages(article: Article) -> list[Passage]:
    """Staff's text is never parsed: each line is a paragraph, as it stands."""
    from agent.knowledge.articles import passages_of
    from agent.knowledge.markup import Block, Document

    wordings = [article.question, *article.asked_as.splitlines()]
    blocks = [
        *(Block(each, is_hint=True) for each in wordings),
        *(Block(line) for line in article.answer.splitlines() if line.strip()),
    ]
    passages = passages_of(article.name, Document(article.question, blocks))
    return [replace(each, source=learned.SOURCE) for each in passages]
