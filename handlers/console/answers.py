"""Learned answers: the list, the form that writes or edits one, and their export."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from agent.learning import articles, personal, reusable
from db.audit import audit_log
from db.core.connection import Connection
from db.knowledge import learned
from db.knowledge.learned import LONGEST_ANSWER, LONGEST_QUESTION, Article, Lesson
from db.tickets import questions, tickets
from db.tickets.questions import Asked
from handlers.console import answer_files
from handlers.console.rendering import PageRoute, render, see_other
from handlers.console.visitors import Form, SignedIn, Visitor
from handlers.context import AppContext, Context
from handlers.http.bodies import RowId, Text
from handlers.http.errors import BadRequest

router = APIRouter(prefix="/answers", route_class=PageRoute)

_PAGE = 30
MOST_ASKED = 20  # messages that a link to the form may name

AskedIn = Annotated[list[RowId], Query(default_factory=list, max_length=MOST_ASKED)]


@router.get("")
async def listing(
    request: Request,
    context: AppContext,
    visitor: SignedIn,
    q: Text = "",
    before: RowId | None = None,
    done: Literal["saved", "removed"] | None = None,
) -> Response:
    q = q.strip()[:200]
    async with context.db.connection() as conn:
        found = await learned.listed(conn, search=q, before=before, limit=_PAGE + 1)
    has_more = len(found) > _PAGE
    return render(
        request, "answers.html", articles=found[:_PAGE], has_more=has_more, q=q, done=done
    )


@router.get("/export")
async def export(
    context: AppContext, visitor: SignedIn, format: Literal["markdown", "csv"]
) -> Response:
    async with context.db.connection() as conn:
        found = await learned.listed(conn)
        await audit_log.record(
            conn, "article.exported", actor=visitor.person.name, format=format, count=len(found)
        )
    write, name, media_type = answer_files.FORMATS[format]
    return Response(
        await asyncio.to_thread(write, found),
        media_type=media_type,
        headers={"content-disposition": f'attachment; filename="{name}"'},
    )


@router.get("/new")
async def blank_form(
    request: Request, context: AppContext, visitor: SignedIn, asked: AskedIn
) -> Response:
    """`asked` are the messages of a gap in Trends. The first one gives the question."""
    async with context.db.connection() as conn:
        wordings = await questions.in_messages(conn, asked)
        question = await _as_a_title(conn, wordings[0]) if wordings else ""
    return _form(request, Lesson(question, ""), None, wordings=wordings)


@router.post("/new")
async def add(
    request: Request, context: AppContext, visitor: SignedIn, form: Form, asked: AskedIn
) -> Response:
    return await _save(request, context, visitor, form, None, asked)


@router.get("/{article_id}")
async def filled_form(
    request: Request, context: AppContext, visitor: SignedIn, article_id: RowId
) -> Response:
    async with context.db.connection() as conn:
        if (article := await learned.get(conn, article_id)) is None:
            raise BadRequest(404, "not_found", "There is no such answer.")
    return _form(request, article, article_id)


@router.post("/{article_id}")
async def edit(
    request: Request, context: AppContext, visitor: SignedIn, form: Form, article_id: RowId
) -> Response:
    return await _save(request, context, visitor, form, article_id, [])


@router.post("/{article_id}/remove")
async def remove(context: AppContext, visitor: SignedIn, form: Form, article_id: RowId) -> Response:
    async with context.db.transaction() as conn:
        await articles.remove(conn, article_id, visitor.acting("console"))
    return see_other("/console/answers?done=removed")


async def _as_a_title(conn: Connection, asked: Asked) -> str:
    ticket = await tickets.ticket(conn, asked.ticket_id)
    details = await personal.details_in(conn, ticket, asked.asked)
    return reusable.title_of(details.out_of(asked.asked))


async def _save(
    request: Request,
    context: Context,
    visitor: Visitor,
    form: dict[str, str],
    article_id: int | None,
    asked: list[int],
) -> Response:
    """If it cannot be saved, the form comes back with all that they typed."""
    lesson = Lesson(
        " ".join(form.get("question", "").split()),
        "\n".join(form.get("answer", "").strip().splitlines()),
        "\n".join(filter(None, map(str.strip, form.get("asked_as", "").splitlines()))),
    )
    if not (lesson.question and lesson.answer):
        return _form(request, lesson, article_id, fault="empty")
    longest_text = max(len(lesson.answer), len(lesson.asked_as))
    if len(lesson.question) > LONGEST_QUESTION or longest_text > LONGEST_ANSWER:
        return _form(request, lesson, article_id, fault="too_long")
    try:
        async with context.db.transaction() as conn:
            by = visitor.acting("console")
            await articles.save(conn, lesson, by, article_id=article_id, answers=asked)
    except articles.AlreadyAnswered as clash:
        return _form(request, lesson, article_id, fault="already_answered", other=clash.article)
    return see_other("/console/trends?saved=1#gaps" if asked else "/console/answers?done=saved")


def _form(
    request: Request,
    lesson: Lesson | Article,
    article_id: int | None,
    *,
    wordings: Sequence[Asked] = (),
    fault: str | None = None,
    other: Article | None = None,
) -> Response:
    return render(
        request,
        "answer.html",
        422 if fault else 200,
        lesson=lesson,
        article_id=article_id,
        wordings=wordings,
        fault=fault,
        other=other,
        longest={"question": LONGEST_QUESTION, "answer": LONGEST_ANSWER},
    )
