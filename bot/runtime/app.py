"""The web app: the handlers' routes, the health checks and one shape for errors."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from socket import socket

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from psycopg import OperationalError
from starlette.exceptions import HTTPException

from bot.clients.chat.platform import Transports
from bot.clients.errors import CallFailed
from bot.observability import metrics
from bot.observability.tracing import Observed
from bot.runtime.server import serving
from bot.runtime.services import Services, open_transports
from db.reporting import health
from handlers import api, console
from handlers.http.bodies import new_app
from handlers.http.errors import BadRequest, error_response, faults_in, unavailable
from handlers.webhooks import gateways, tickets
from handlers.webhooks.billing import webhook as billing
from handlers.webhooks.helpdesks import webhook as helpdesks

log = logging.getLogger(__name__)


def create_app(services: Services, transports: Transports) -> FastAPI:
    app = new_app()
    for router in (*transports.routers, *_webhooks(services)):
        app.include_router(router)
    app.include_router(metrics.router(services.db))
    app.get("/healthz")(_healthz)

    @app.get("/readyz")
    async def readyz() -> JSONResponse:
        """Ready means able to take what comes in. The rest is for whoever is on call."""
        async with services.db.connection() as conn:
            pulse = await health.pulse(conn)
        services.config()
        connections = {each.name.lower(): each.is_open for each in transports.connections}
        is_ready = all(connections.values())
        report = {
            "status": "ready" if is_ready else "disconnected",
            "connections": connections,
            "workers_alive": pulse.workers > 0,
            "undelivered": pulse.undelivered,
            "config": "stale" if services.config.error else "ok",
        }
        return JSONResponse(report, 200 if is_ready else 503)

    app.state.context = services.context
    app.include_router(api.router)
    app.include_router(console.router)

    app.add_middleware(Observed)
    app.add_exception_handler(Exception, _answer_error)
    for expected in (
        BadRequest,
        RequestValidationError,
        HTTPException,
        OperationalError,
        CallFailed,
        TimeoutError,
    ):
        app.add_exception_handler(expected, _answer_error)
    return app


def _webhooks(services: Services) -> Iterator[APIRouter]:
    """Without its secret a service has no route. A helpdesk is then only polled."""
    if secret := services.hooks.ticket_webhook_secret:
        yield tickets.router(services.db, secret)
    if secret := services.hooks.billing_webhook_secret:
        yield billing.router(services.context, secret)
    for name, helpdesk in services.helpdesks.items():
        if secret := services.env.get(f"{name.upper()}_WEBHOOK_SECRET"):
            yield helpdesks.router(services.context, name, *helpdesk.webhook(secret))
    for name, gateway in services.gateways.items():
        if reader := gateway.notifications():
            yield gateways.router(services.db, name, reader)


def worker_app(services: Services) -> FastAPI:
    """For a worker that is to be watched, and takes no requests."""
    app = new_app()
    app.include_router(metrics.router(services.db))
    app.get("/healthz")(_healthz)
    return app


@asynccontextmanager
async def receiving(services: Services, listener: socket) -> AsyncIterator[None]:
    """Take requests on the socket, and events over the platforms' connections."""
    async with (
        open_transports(services.platforms.values()) as transports,
        serving(create_app(services, transports), listener),
    ):
        yield


async def _healthz() -> dict[str, str]:
    return {"status": "ok"}


async def _answer_error(request: Request, error: Exception) -> JSONResponse:
    match error:
        case BadRequest():
            return error_response(error.status, error.code, str(error))
        case RequestValidationError() if error.errors()[0]["type"] != "json_invalid":
            return error_response(422, "invalid", faults_in(error))
        case RequestValidationError() | HTTPException(status_code=400):
            return error_response(400, "not_json", "The body is not JSON.")
        case HTTPException(status_code=status):
            return error_response(
                status, HTTPStatus(status).name.lower(), error.detail, error.headers
            )
        case OperationalError() | CallFailed() | TimeoutError():
            log.warning("Answered %s with 503: %r", request.url.path, error)
            return unavailable()
        case _:
            return error_response(500, "internal", "Something went wrong. It is in our log.")
