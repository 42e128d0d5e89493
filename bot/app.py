"""The web app: the handlers' routes, the health checks and one shape for errors."""

import asyncio
import logging

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from psycopg import OperationalError

from bot.clients.errors import CallFailed
from bot.services import Services
from db import health
from handlers import tickets
from handlers.context import Context
from handlers.feishu import webhook as feishu
from handlers.wire import BadRequest

log = logging.getLogger(__name__)


def create_app(services: Services) -> FastAPI:
    app = FastAPI(openapi_url=None)
    context = Context(services.db, services.config, services.signer, services.payout_method)

    async def own_id() -> str:
        async with asyncio.timeout(2):  # Feishu waits 3 s, and sends the event again after a 503
            return await services.feishu.own_id()

    app.include_router(feishu.router(context, services.feishu_keys, own_id))
    if services.ticket_secret:
        app.include_router(tickets.router(services.db, services.ticket_secret))

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    async def readyz() -> dict[str, object]:
        """Ready means able to commit what comes in. The rest is for whoever is on call."""
        async with services.db.connection() as conn:
            pulse = await health.pulse(conn)
        services.config()
        return {
            "status": "ready",
            "workers_alive": pulse.workers_alive,
            "undelivered": pulse.undelivered,
            "config": "stale" if services.config.error else "ok",
        }

    app.add_exception_handler(Exception, _answer_error)
    for expected in (BadRequest, OperationalError, CallFailed, TimeoutError):
        app.add_exception_handler(expected, _answer_error)
    return app


async def _answer_error(request: Request, error: Exception) -> JSONResponse:
    headers = {}
    match error:
        case BadRequest():
            status, code, message = error.status, error.code, str(error)
        case OperationalError() | CallFailed() | TimeoutError():
            log.warning("Answered %s with 503: %r", request.url.path, error)
            status, code, message = 503, "unavailable", "Not available just now. Try again."
            headers = {"Retry-After": "5"}
        case _:
            status, code, message = 500, "internal", "Something went wrong. It is in our log."
    return JSONResponse({"error": {"code": code, "message": message}}, status, headers)
