"""A gateway's notification that a payout has ended."""

import logging
from collections.abc import Callable, Mapping

from fastapi import APIRouter, Request

from db.core.connection import Database
from db.refunds import payouts
from handlers.http.bodies import read_body
from handlers.http.errors import BadRequest

log = logging.getLogger(__name__)

# Gives the key of the payout that it is about. Raises ValueError if it is not authentic.
Reader = Callable[[Mapping[str, str], bytes], str | None]


def router(db: Database, name: str, key_in: Reader) -> APIRouter:
    routes = APIRouter()

    @routes.post(f"/webhooks/gateways/{name}", status_code=204)
    async def receive(request: Request) -> None:
        try:
            key = key_in(request.headers, await read_body(request))
        except ValueError as error:
            log.warning("Refused a notification from %s: %s", name, error)
            raise BadRequest(401, "not_authentic", "The request could not be verified.") from None
        # They come late, twice and out of order, so one is only a reason to go and ask.
        if key:
            async with db.transaction() as conn:
                await payouts.ask_again(conn, key)

    return routes
