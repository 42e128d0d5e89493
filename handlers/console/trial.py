"""Try a ticket as a dry run, and watch its steps."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from agent.language.text import LONGEST_READ
from db.reporting import health
from db.tickets import runs as stored_runs
from db.tickets.runs import RunRequest
from handlers.console.rendering import PageRoute, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext
from handlers.http import runs
from handlers.http.bodies import Text

router = APIRouter(prefix="/try", route_class=PageRoute)


@router.get("")
async def box(request: Request, context: AppContext, visitor: SignedIn, run: Text = "") -> Response:
    found = await runs.own_run(context.db, visitor.person.name, run) if run else None
    async with context.db.connection() as conn:
        steps = await stored_runs.steps(conn, run)
        has_a_worker = (await health.pulse(conn)).workers > 0
    return render(
        request,
        "trial.html",
        run=found,
        steps=steps,
        longest=LONGEST_READ,
        has_a_worker=has_a_worker,
    )


@router.post("")
async def start(context: AppContext, visitor: SignedIn, form: Form) -> Response:
    text, customer = form.get("text", "")[:LONGEST_READ], form.get("customer", "").strip()
    request = RunRequest(text, customer[:320] or None, ticket_id=None, dry_run=True)
    run = await runs.start(context.db, visitor.acting("console"), secrets.token_hex(16), request)
    return see_other(f"/console/try?run={run.id}")


@router.get("/{run_id}/events")
async def follow(
    context: AppContext,
    visitor: SignedIn,
    run_id: Text,
    last_event_id: Annotated[int, Header(ge=0, le=10**6)] = 0,
) -> Response:
    await runs.own_run(context.db, visitor.person.name, run_id)
    return runs.follow(context.db, run_id, last_event_id)
