"""MCP over stdio and over HTTP. A token is checked at every call, so revoking it works at once."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from psycopg import OperationalError
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from agent.context import Context
from agent.tools.tool import ToolError
from db.core.errors import SetupError
from handlers.http import access
from handlers.http.bodies import LARGEST_BODY, new_app
from handlers.http.errors import BadRequest, error_response, unavailable
from handlers.mcp import tools

Call = ServerRequestContext[Any, Any]


async def serve_stdio(context: Context, token: str | None) -> None:
    """Whoever can start this can read the database, so reading needs no token."""
    if token:
        try:
            await access.bearer_of(context.db, context.config(), token)
        except BadRequest as refusal:
            raise SetupError(f"Check SUPPORTPILOT_TOKEN. {refusal}") from None
    server = _server(context, lambda call: token)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


@asynccontextmanager
async def http_app(context: Context) -> AsyncIterator[FastAPI]:
    server = _server(context, lambda call: _bearer(call.request))
    sessions = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=LARGEST_BODY
    )
    async with sessions.run():
        app = new_app()
        app.router.routes.append(Route("/mcp", _Gate(context, sessions)))
        yield app


class _Gate:
    def __init__(self, context: Context, sessions: StreamableHTTPSessionManager) -> None:
        self._context = context
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await access.bearer_of(
                self._context.db, self._context.config(), _bearer(Request(scope))
            )
        except BadRequest as refusal:
            answer = error_response(refusal.status, refusal.code, str(refusal))
        except OperationalError:
            answer = unavailable()
        else:
            await self._sessions.handle_request(scope, receive, send)
            return
        await answer(scope, receive, send)


def _bearer(request: Request | None) -> str:
    return request.headers.get("authorization", "").partition(" ")[2].strip() if request else ""


def _server(context: Context, token_of: Callable[[Call], str | None]) -> Server[Any]:
    async def list_tools(call: Call, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools.listed(has_a_person=token_of(call) is not None))

    async def call_tool(call: Call, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            by = None
            if (token := token_of(call)) is not None:
                by = (await access.bearer_of(context.db, context.config(), token)).acting("mcp")
            result = await tools.call(context, by, params.name, params.arguments or {})
        except (ToolError, BadRequest) as error:
            return _failed(str(error))
        except OperationalError:
            return _failed("The database cannot be reached just now. Try again.")
        text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=result)

    return Server(
        "supportpilot",
        version=version("supportpilot"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _failed(why: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=why)], is_error=True)
