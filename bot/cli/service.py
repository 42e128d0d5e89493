import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import command, until_stopped

if TYPE_CHECKING:
    from bot.config.environment import Environment

log = logging.getLogger(__name__)

Host = Annotated[str, typer.Option(help="0.0.0.0 to listen on every address.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]


@command
async def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    worker: Annotated[bool, typer.Option(help="Run a worker in this process.")] = True,
    companies: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Serve each subfolder as a company, under /c/NAME/."),
    ] = None,
) -> None:
    """Run the service."""
    if companies:
        await _serve_companies(companies, host, port, has_worker=worker)
        return

    from bot.runtime.app import receiving
    from bot.runtime.server import address_of, listen
    from bot.runtime.services import open_services

    async with _observed() as env, AsyncExitStack() as stack:
        services = await stack.enter_async_context(open_services(env))
        if worker:
            from bot.runtime.worker import working

            await stack.enter_async_context(working(services))
        listener = stack.enter_context(listen(host, port))
        await stack.enter_async_context(receiving(services, listener))
        log.info("Serving on %s", address_of(listener))
        if services.hooks.ticket_webhook_secret is None:
            log.info("TICKET_WEBHOOK_SECRET is not set, so /webhooks/tickets is not served")
        await _settled_until_stopped()


async def _serve_companies(parent: Path, address: str, port: int, *, has_worker: bool) -> None:
    from bot.runtime.hosting import folders, host
    from bot.runtime.server import address_of, listen, serving

    folders.forget_what_libraries_would_read()
    companies = host.Host(parent, has_worker=has_worker)
    with listen(address, port) as listener, suppress(asyncio.CancelledError):
        async with _observed(), companies.running(), serving(companies, listener):
            log.info("Serving on %s", address_of(listener))
            await companies.has_started.wait()
            await _settled_until_stopped()


@command
async def worker(
    host: Host = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="For /metrics.")] = None,
) -> None:
    """Run one more worker."""
    from bot.runtime.services import open_services
    from bot.runtime.worker import working

    async with _observed() as env, AsyncExitStack() as stack:
        services = await stack.enter_async_context(open_services(env))
        await stack.enter_async_context(working(services))
        if port is not None:
            from bot.runtime.app import worker_app
            from bot.runtime.server import listen, serving

            await stack.enter_async_context(serving(worker_app(services), listen(host, port)))
        log.info("Working")
        await _settled_until_stopped()


@command
async def mcp(
    http: Annotated[bool, typer.Option("--http", help="At /mcp, and not on stdio.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8001,
) -> None:
    """Serve the agent's tools over MCP. On stdio, SUPPORTPILOT_TOKEN names the person."""
    from bot.runtime.agents import open_tools
    from bot.runtime.server import address_of, listen, serving
    from handlers.mcp import transports

    async with _observed() as env, open_tools(env) as context:
        if not http:
            await transports.serve_stdio(context, env.get("SUPPORTPILOT_TOKEN"))
            return
        with listen(host, port) as listener:
            async with transports.http_app(context) as app, serving(app, listener):
                log.info("Serving MCP on %s/mcp", address_of(listener))
                await until_stopped()


@asynccontextmanager
async def _observed() -> AsyncIterator["Environment"]:
    from bot.config.environment import environment
    from bot.observability import logs, tracing

    env = environment()
    logs.configure(env)
    with tracing.exporting(env):
        yield env


async def _settled_until_stopped() -> None:
    from bot.runtime.memory import settle

    settle()
    await until_stopped()
