"""The route of one helpdesk's webhook."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from fastapi import APIRouter, Request
from pydantic import ValidationError

from db.queue import jobs
from db.tickets import helpdesks
from handlers.context import Context
from handlers.http.bodies import json_body, read_body
from handlers.http.errors import BadRequest, faults_in
from handlers.webhooks.helpdesks.intake import Verdict, take_in
from handlers.webhooks.helpdesks.posts import Conversation, Cue

log = logging.getLogger(__name__)

Verifier = Callable[[Mapping[str, str], bytes], bool]
Reader = Callable[[dict[str, Any]], Conversation | Cue | None]


def router(context: Context, name: str, is_authentic: Verifier, read: Reader) -> APIRouter:
    routes = APIRouter()

    @routes.post(f"/webhooks/{name}", status_code=202)
    async def receive(request: Request) -> dict[str, Verdict]:
        body = await read_body(request)
        if not is_authentic(request.headers, body):
            log.warning("Refused a webhook: check %s_WEBHOOK_SECRET and the clock", name.upper())
            raise BadRequest(401, "bad_signature", "The request could not be verified.")
        try:
            event = read(json_body(body))
        except ValidationError as error:
            raise BadRequest(422, "invalid", faults_in(error)) from None
        return {"status": await _commit(context, name, event) if event else "ignored"}

    return routes


async def _commit(context: Context, name: str, event: Conversation | Cue) -> Verdict:
    async with context.db.transaction() as conn:
        if isinstance(event, Cue):
            if event.post_id and await helpdesks.has_seen(conn, name, [event.post_id]):
                return "duplicate"
        elif not event.other_posts or await helpdesks.has_seen(conn, name, list(event.other_posts)):
            return await take_in(conn, context.config(), name, event)
        # There is more to know, such as whether a person has replied.
        await helpdesks.connection(conn, name)  # which dates from now, however late the worker is
        await jobs.read_conversation(
            conn, name, event.ticket_id if isinstance(event, Cue) else event.id
        )
        return "accepted"
