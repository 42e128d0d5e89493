"""The web app: the handlers' routes, the health checks and one shape for errors."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from socket import socket

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from psycopg import OperationalError
from starlette.exceptions import HTTPException

from bot.clients.errors import CallFailed
from bot.clients.gateways.gateway import Notifies
from bot.config.environment import WebhookSettings
from bot.observability import metrics
from bot.observability.tracing import Observed
from bot.runtime import helpdesks
from bot.runtime.gateways import notifications
from bot.runtime.server import serving
from bot.runtime.services import Services
from bot.runtime.transports import Transports, open_transports
from db.reporting import health
from handlers import api, console
from handlers.http.bodies import new_app
from handlers.http.errors import BadRequest, faults_in
from handlers.webhooks import tickets
from handlers.webhooks.billing import webhook as billing

log = logging.getLogger(__name__)


def create_app(services: Services, transports: Transports) -> FastAPI:
    app = new_app()
    for router in (*transports.routers, *helpdesks.webhooks(services.env, services.for_handlers)):
        app.include_router(router)
    if services.ticket_secret:
        app.include_router(tickets.router(services.db, services.ticket_secret))

    if secret := WebhookSettings.of(services.env).billing_webhook_secret:
        app.include_router(billing.router(services.for_handlers, secret))

    for name, gateway in services.gateways.items():
        if isinstance(gateway, Notifies) and (
            name != "stripe" or "STRIPE_WEBHOOK_SECRET" in services.env
        ):
            app.include_router(notifications(services.db, name, gateway))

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

    app.state.context = services.for_handlers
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
        open_transports(services) as transports,
        serving(create_app(services, transports), listener),
    ):
        yield


async def _healthz() -> dict[str, str]:
    return {"status": "ok"}


async def _answer_error(request: Request, error: Exception) -> JSONResponse:
    headers: dict[str, str] = {}
    match error:
        case BadRequest():
            status, code, message = error.status, error.code, str(error)
            if code == "unauthenticated":
                headers = {"WWW-Authenticate": "Bearer"}
        case RequestValidationError() if error.errors()[0]["type"] != "json_invalid":
            status, code, message = 422, "invalid", faults_in(error)
        case RequestValidationError() | HTTPException(status_code=400):
            status, code, message = 400, "not_json", "The body is not JSON."
        case HTTPException():
            status, message, headers = error.status_code, error.detail, dict(error.headers or {})
            code = HTTPStatus(status).name.lower()
        case OperationalError() | CallFailed() | TimeoutError():
            log.warning("Answered %s with 503: %r", request.url.path, error)
            status, code, message = 503, "unavailable", "Not available just now. Try again."
            headers = {"Retry-After": "5"}
        case _:
            status, code, message = 500, "internal", "Something went wrong. It is in our log."
    return JSONResponse({"error": {"code": code, "message": message}}, status, headers)
