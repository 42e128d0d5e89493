import logging
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from bot.cli.running import command, until_stopped

log = logging.getLogger(__name__)


@command
async def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 to listen on every address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    worker: Annotated[bool, typer.Option(help="Run a worker in this process.")] = True,
) -> None:
    """Run the service."""
    from bot import logs
    from bot.app import receiving
    from bot.server import address_of, listen
    from bot.services import open_services
    from bot.settings import environment

    logs.configure(logging.INFO)
    async with AsyncExitStack() as stack:
        services = await stack.enter_async_context(open_services(environment()))
        if worker:
            from bot.worker import working

            await stack.enter_async_context(working(services))
        listener = stack.enter_context(listen(host, port))
        await stack.enter_async_context(receiving(services, listener))
        log.info("Serving on %s", address_of(listener))
        if services.ticket_secret is None:
            log.info("TICKET_WEBHOOK_SECRET is not set, so /webhooks/tickets is not served")
        await until_stopped()


@command
async def worker() -> None:
    """Run one more worker."""
    from bot import logs
    from bot.services import open_services
    from bot.settings import environment
    from bot.worker import working

    logs.configure(logging.INFO)
    async with open_services(environment()) as services, working(services):
        log.info("Working")
        await until_stopped()


@command
async def mcp(
    http: Annotated[bool, typer.Option("--http", help="At /mcp, and not on stdio.")] = False,
    host: Annotated[str, typer.Option(help="With --http.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --http.")] = 8001,
) -> None:
    """Serve the agent's tools over MCP. On stdio, SUPPORTPILOT_TOKEN names the person."""
    from bot import logs
    from bot.agents import open_tools
    from bot.server import address_of, listen, serving
    from bot.settings import environment
    from handlers.mcp import transports

    logs.configure(logging.INFO)
    env = environment()
    async with open_tools(env) as context:
        if not http:
            await transports.serve_stdio(context, env.get("SUPPORTPILOT_TOKEN"))
            return
        with listen(host, port) as listener:
            async with transports.http_app(context) as app, serving(app, listener):
                log.info("Serving MCP on %s/mcp", address_of(listener))
                await until_stopped()
