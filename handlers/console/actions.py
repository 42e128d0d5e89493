"""The list of actions, each one's card and history, and the files that skills have made."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from agent.actions.proposal import in_words
from db.actions import actions, files
from db.audit import audit_log
from db.reporting import action_rows, timeline
from handlers.approvals.action_cards import ActionSubject
from handlers.approvals.signers import roles_held
from handlers.console.events import described
from handlers.console.refunds import panels_for, press_from_a_form, what_was_done
from handlers.console.rendering import SECURITY_HEADERS, PageRoute, phrasebook, render
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext
from handlers.http.bodies import Text
from handlers.http.errors import BadRequest

router = APIRouter(route_class=PageRoute)

_PAGE = 30


@router.get("/actions")
async def newest(
    request: Request, context: AppContext, visitor: SignedIn, before: Text | None = None
) -> Response:
    say = phrasebook(request)
    async with context.db.connection() as conn:
        rows = await action_rows.newest(conn, _PAGE + 1, before=before)
        cases = [await actions.case_of(conn, each.id) for each in rows[:_PAGE]]
    listed = [(each, in_words(say, each.action)) for each in cases]
    return render(request, "actions.html", listed=listed, has_more=len(rows) > _PAGE)


@router.get("/actions/{action_id}")
async def one_action(
    request: Request, context: AppContext, visitor: SignedIn, action_id: Text, done: str = ""
) -> Response:
    say = phrasebook(request)
    async with context.db.connection() as conn:
        if not await action_rows.newest(conn, 1, only=action_id):
            raise BadRequest(404, "not_found", "There is no such action.")
        case = await actions.case_of(conn, action_id)
        (panel,) = await panels_for(conn, context, visitor.person, say, [action_id])
        rows = await action_rows.history(conn, action_id, timeline.MOST_ENTRIES)
    events = [(each.at, line) for each in rows if (line := described(say, each))]
    return render(
        request, "action.html", case=case, panel=panel, events=events, done=what_was_done(say, done)
    )


@router.post("/actions/{action_id}")
async def decide(
    request: Request, context: AppContext, visitor: SignedIn, form: Form, action_id: Text
) -> Response:
    return await press_from_a_form(request, context, visitor, form, ActionSubject, action_id)


@router.get("/files/{file_id}")
async def download(context: AppContext, visitor: SignedIn, file_id: Text) -> Response:
    """For whoever asked for it, and for those who may sign its action."""
    person = visitor.person
    async with context.db.connection() as conn:
        if (file := await files.get(conn, file_id)) is None:
            raise BadRequest(404, "not_found", "There is no such file.")
        roles = await roles_held(conn, context.config(), person)
        if person.name not in file.made_for and not set(roles) & set(file.roles):
            raise BadRequest(403, "not_your_file", "It is for its requester and its signers.")
        await audit_log.record(conn, "file.downloaded", actor=person.name, file_id=file.id)
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
    return Response(
        file.content,
        media_type="application/octet-stream",
        headers={**SECURITY_HEADERS, **saved_as},
    )
