"""The company's other systems: its helpdesks, and a CRM whose tool is run over MCP."""

import asyncio
import time
from contextlib import asynccontextmanager

from fastapi import FastAPI
from mcp.server.mcpserver import MCPServer

from tests.chaos.checker import ActionCall
from tests.support.helpdesks.chatwoot import Chatwoot
from tests.support.helpdesks.zammad import Zammad
from tests.support.helpdesks.zendesk import Zendesk

HELPDESKS = (Zendesk, Chatwoot, Zammad)


@asynccontextmanager
async def running_helpdesk(kind, sandbox, network, send_later):
    """`send_later` takes a webhook's sending, since a helpdesk does not wait for its webhooks."""

    class Queueing(kind):
        async def add(self, case, entry):
            send_later(lambda: self.announce(case, entry), entry.id)
            return await super().add(case, entry)

    url = f"{sandbox.product_url}/webhooks/{kind.name}"
    desk, app = Queueing(sandbox.tickets.http, url, sends_webhooks=False), FastAPI()
    desk.add_routes(app)
    async with network.leading_to(app, kind.name) as desk.url:
        yield desk


class Crm:
    """Its tool knows no idempotency key, so every call that arrives is carried out."""

    def __init__(self, calls):
        self.calls, self.url = calls, ""
        self.answers_to_lose = 0

    async def extend(self, customer_id: str, days: int) -> str:
        self.calls.append(ActionCall(time.monotonic(), "MCP", customer_id, len(self.calls)))
        if self.answers_to_lose:
            self.answers_to_lose -= 1
            await asyncio.sleep(8)
        return f"extended by {days} days"

    @asynccontextmanager
    async def running(self, network):
        server = MCPServer("crm", log_level="CRITICAL")
        server.tool()(self.extend)
        app = server.streamable_http_app()
        async with server.session_manager.run(), network.leading_to(app, "the CRM") as self.url:
            yield self
