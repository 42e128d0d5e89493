"""The company's own MCP servers. Their tools are offered with the customer's id filled in by us."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, ConfigDict

from agent.settings import AgentConfig, McpServer
from agent.tools.tool import Scope, Tool, ToolError
from db.core.tasks import cancel_and_wait
from db.queue import slots
from db.tickets.turns import Category

log = logging.getLogger(__name__)

_FIRST_WAIT_SECONDS = 10
_CHECK_EVERY_SECONDS = 60


class Answered(BaseModel):
    items: list[Any]  # a list, so that a long answer can be cut to size


class _Unanswered(ToolError):
    pass


class ToolServer:
    def __init__(self, settings: McpServer, env: Mapping[str, str]) -> None:
        self.settings = settings
        self.error: str | None = "it has not answered yet"
        self._env = env
        self._client: Client | None = None
        self._listed: dict[str, types.Tool] = {}
        self._has_tried = asyncio.Event()
        self._is_in_doubt = asyncio.Event()

    @asynccontextmanager
    async def kept_open(self) -> AsyncIterator[None]:
        # A task of its own, since the SDK has to be left by the task that entered it.
        task = asyncio.create_task(self._keep_open())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_tried.wait(), _FIRST_WAIT_SECONDS)
            yield
        finally:
            await cancel_and_wait(task)

    def tools_for(self, category: Category, config: AgentConfig) -> dict[str, Tool]:
        """By the configuration as it is now, so that taking a tool away needs no restart."""
        current = (each for each in config.mcp_servers if each.name == self.settings.name)
        names = (name for each in current for name in each.tools.get(category, ()))
        tools = (self._tool(self._listed[name]) for name in names if not self.objection_to(name))
        return {tool.name: tool for tool in tools}

    def has(self, name: str) -> bool:
        return name in self._listed

    async def change(self, name: str, arguments: dict[str, Any]) -> None:
        """For a signed action. Raises ToolError if it refused, or ConnectionError if unanswered."""
        try:
            async with slots.waiting(), asyncio.timeout(self.settings.seconds):
                await self._call(name, arguments)
        except (_Unanswered, TimeoutError):
            self._is_in_doubt.set()
            raise ConnectionError(f"{self.settings.name} did not answer") from None

    def objection_to(self, name: str) -> str | None:
        if (listed := self._listed.get(name)) is None:
            return "the server has no such tool"
        hints = listed.annotations or types.ToolAnnotations()
        if hints.read_only_hint is False or (hints.destructive_hint and not hints.read_only_hint):
            return "the server says that it changes things"
        if self.settings.customer_argument not in listed.input_schema.get("properties", {}):
            return f"it takes no {self.settings.customer_argument}, so it could read anyone's data"
        return None

    def _tool(self, listed: types.Tool) -> Tool:
        ours, theirs = self.settings.customer_argument, listed.input_schema
        offered = {name: each for name, each in theirs["properties"].items() if name != ours}
        required = [name for name in theirs.get("required", ()) if name != ours]

        class Given(BaseModel):
            model_config = ConfigDict(
                extra="allow",
                json_schema_extra=theirs | {"properties": offered, "required": required},
            )

        async def call(scope: Scope, given: Given) -> Answered:
            arguments = {name: each for name, each in given.model_dump().items() if name in offered}
            return await self._call(listed.name, arguments | {ours: scope.customer.id})

        name = re.sub(r"[^\w-]", "_", f"{self.settings.name}_{listed.name}", flags=re.ASCII)[:64]
        description = (listed.description or "")[:1000]
        return Tool(
            name, description, Given, Answered, call, seconds=self.settings.seconds, is_remote=True
        )

    async def _call(self, name: str, arguments: dict[str, Any]) -> Answered:
        try:
            if self._client is None:
                raise ConnectionError
            result = await self._client.call_tool(name, arguments)
        except Exception:
            self._is_in_doubt.set()
            raise _Unanswered(f"{self.settings.name} did not answer. Go on without it.") from None
        texts = [each.text for each in result.content if isinstance(each, types.TextContent)]
        if result.is_error:
            raise ToolError(" ".join(texts)[:300])
        return Answered(items=texts or [result.structured_content])

    async def _keep_open(self) -> None:
        failures = 0
        while True:
            try:
                async with self._connected() as client:
                    while True:
                        async with asyncio.timeout(self.settings.seconds):
                            self._listed = {tool.name: tool async for tool in _listed_by(client)}
                        self._client, self.error, failures = client, None, 0
                        self._has_tried.set()
                        self._is_in_doubt.clear()
                        with suppress(TimeoutError):
                            await asyncio.wait_for(self._is_in_doubt.wait(), _CHECK_EVERY_SECONDS)
            except Exception as error:
                self._client, self.error = None, _cause_of(error)
                log.warning("MCP server %s is out of reach: %s", self.settings.name, self.error)
            self._has_tried.set()
            await asyncio.sleep(min(0.25 * 2**failures, 30))
            failures = min(failures + 1, 10)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        settings, env = self.settings, self._env
        async with AsyncExitStack() as stack:
            if settings.url:
                token = env.get(settings.token_env or "")
                headers = {"authorization": f"Bearer {token}"} if token else {}
                http = httpx2.AsyncClient(headers=headers, timeout=settings.seconds)
                await stack.enter_async_context(http)
                client = Client(streamable_http_client(str(settings.url), http_client=http))
            else:
                program, *arguments = settings.command
                given = {name: env[name] for name in settings.pass_env if name in env}
                folder = env.get("SUPPORTPILOT_FOLDER")  # that of one company among many
                client = Client(
                    StdioServerParameters(command=program, args=arguments, env=given, cwd=folder)
                )
            yield await stack.enter_async_context(client)


async def _listed_by(client: Client) -> AsyncIterator[types.Tool]:
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor, cache_mode="bypass")
        for tool in page.tools:
            yield tool
        if (cursor := page.next_cursor) is None:
            return


def _cause_of(error: BaseException) -> str:
    """Only its kind, since its text may hold an address with a secret in it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return type(error).__name__
