from datetime import datetime
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Header
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, model_validator

from agent.language.text import LONGEST_READ
from db.core.connection import Database
from db.tickets import runs as stored_runs
from db.tickets.runs import RunRequest, RunResult, StoredRun
from db.tickets.turns import Step
from handlers.api.plumbing import BoundedRoute, Staff
from handlers.context import AppContext
from handlers.http import runs
from handlers.http.bodies import RowId, Text

router = APIRouter(prefix="/runs", tags=["runs"], route_class=BoundedRoute)


class NewRun(BaseModel, extra="forbid"):
    text: Text = Field(min_length=1, max_length=LONGEST_READ)
    customer: Text | None = Field(
        None,
        max_length=320,
        description="An e-mail address, phone, customer id or charge id.",
    )
    ticket_id: RowId | None = Field(None, description="To answer an earlier run's question.")
    dry_run: bool = Field(False, description="Read it as that customer's ticket, and do nothing.")

    @model_validator(mode="after")
    def _one_way_to_begin(self) -> Self:
        if self.ticket_id and (self.customer or self.dry_run):
            raise ValueError("ticket_id goes with neither customer nor dry_run")
        return self


class Run(BaseModel):
    id: str
    status: Literal["queued", "running", "done"]
    ticket_id: int | None
    created_at: datetime
    steps: list[Step]
    result: RunResult | None


@router.post("", status_code=202)
async def start_run(
    context: AppContext,
    caller: Staff,
    body: NewRun,
    idempotency_key: Annotated[Text, Header(min_length=1, max_length=255)],
) -> Run:
    """Ask the agent, as a mention in the support group would. You become the requester of any
    refund that it proposes. The same key with the same body gives the same run."""
    request = RunRequest(**body.model_dump())
    run = await runs.start(context.db, caller.acting("api"), idempotency_key, request)
    return await _with_steps(context.db, run)


@router.get("/{run_id}")
async def read_run(context: AppContext, caller: Staff, run_id: Text) -> Run:
    """One of your own runs, with its steps so far and, once it is done, its result."""
    return await _with_steps(context.db, await runs.own_run(context.db, caller.person.name, run_id))


@router.get(
    "/{run_id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_run(
    context: AppContext,
    caller: Staff,
    run_id: Text,
    last_event_id: Annotated[int, Header(ge=0, le=10**6)] = 0,
) -> StreamingResponse:
    """Server-sent events: `step` as each happens, then `result`. If the stream ends before that,
    connect again with Last-Event-ID, to any replica. The run goes on either way."""
    await runs.own_run(context.db, caller.person.name, run_id)
    return runs.follow(context.db, run_id, last_event_id)


async def _with_steps(db: Database, run: StoredRun) -> Run:
    async with db.connection() as conn:
        steps = await stored_runs.steps(conn, run.id)
    return Run(
        id=run.id,
        status="done" if run.result else "running" if steps else "queued",
        ticket_id=run.ticket_id,
        created_at=run.created_at,
        steps=steps,
        result=run.result,
    )
