"""What every route of the API shares: a bounded body, the caller, and the shape of an error."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel
from starlette.types import Message

from handlers.context import AppContext
from handlers.http import access
from handlers.http.access import Caller
from handlers.http.bodies import read_body
from handlers.http.errors import BadRequest


class Fault(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Fault


ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": codes}
    for status, codes in {
        400: "not_json",
        401: "unauthenticated",
        403: "forbidden, or why a decision is not this person's to make",
        404: "not_found, unknown_customer",
        409: "idempotency_conflict, already_decided, expired, cannot_retry",
        413: "too_large",
        422: "invalid, no_reason",
        503: "unavailable",
    }.items()
}


class BoundedRoute(APIRoute):
    """FastAPI's own limit answers in plain text, and not in our shape of error."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            body = await read_body(request)

            async def replay() -> Message:
                return {"type": "http.request", "body": body}

            return await handle(Request(request.scope, replay))

        return bounded


async def _caller(
    context: AppContext,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Caller:
    return await access.bearer_of(
        context.db, context.config(), bearer.credentials if bearer else ""
    )


async def _approver(context: AppContext, caller: "Staff") -> Caller:
    if not context.config().is_approver(caller.person):
        raise BadRequest(403, "forbidden", "This is for people whose role signs refunds.")
    return caller


Staff = Annotated[Caller, Depends(_caller)]
Approver = Annotated[Caller, Depends(_approver)]
