"""Starting a run in a person's name and following it, for the API and the console."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import replace

from fastapi.responses import StreamingResponse
from pydantic_core import to_jsonable_python

from db.audit.actors import Actor
from db.billing import customers
from db.core.connection import Connection, Database
from db.queue import jobs
from db.tickets import messages, runs, tickets
from db.tickets.runs import RunRequest, StoredRun
from db.tickets.tickets import Ticket
from handlers.http.errors import BadRequest

_LOOK_EVERY_SECONDS = 0.1
# After which the client connects again, and its token is checked again.
_LONGEST_STREAM_SECONDS = 25


async def start(db: Database, by: Actor, key: str, request: RunRequest) -> StoredRun:
    async with db.transaction() as conn:
        run, is_new = await runs.claim(conn, by.name, key, request)
        if run.request != request:
            message = "This Idempotency-Key was used with another body."
            raise BadRequest(409, "idempotency_conflict", message)
        if not is_new:
            return run
        if request.dry_run:
            await jobs.dry_run(conn, run.id)
            return run
        ticket = await _ticket_for(conn, run)
        await runs.set_ticket(conn, run.id, ticket.id)
        await messages.receive_from_api(conn, ticket, run.id, request.text, by, run.id)
        return replace(run, ticket_id=ticket.id)


async def own_run(db: Database, person: str, run_id: str) -> StoredRun:
    async with db.connection() as conn:
        run = await runs.get(conn, run_id)
    if run is None or run.person != person:
        raise BadRequest(404, "not_found", "You have no such run.")
    return run


def follow(db: Database, run_id: str, after: int) -> StreamingResponse:
    """A `step` event for each step after this many, and then the `result`."""
    headers = {"cache-control": "no-store", "x-accel-buffering": "no"}
    return StreamingResponse(_events(db, run_id, after), 200, headers, "text/event-stream")


async def _events(db: Database, run_id: str, sent: int) -> AsyncIterator[str]:
    yield "retry: 500\n\n"
    for _ in range(int(_LONGEST_STREAM_SECONDS / _LOOK_EVERY_SECONDS)):
        async with db.connection() as conn:
            # The run first: once it has its result, all of its steps are stored.
            run, steps = await runs.get(conn, run_id), await runs.steps(conn, run_id, sent)
        for step in steps:
            sent += 1
            yield _event("step", sent, step)
        if run is None or run.result:
            yield _event("result", sent, run and run.result)
            return
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


def _event(name: str, number: int, data: object) -> str:
    return f"event: {name}\nid: {number}\ndata: {json.dumps(to_jsonable_python(data))}\n\n"


async def _ticket_for(conn: Connection, run: StoredRun) -> Ticket:
    request = run.request
    if request.ticket_id:
        ticket = await tickets.find(conn, request.ticket_id)
        if ticket is None or not ticket.is_for_a_program:
            raise BadRequest(404, "not_found", "No ticket of that id began over the API.")
        return ticket
    found = await customers.customers_named(conn, [(request.customer or "").lower()])
    if request.customer and len(found) != 1:
        raise BadRequest(404, "unknown_customer", "`customer` does not name exactly one customer.")
    return await tickets.open_for_staff(conn, run.id, found[0].id if request.customer else None)
