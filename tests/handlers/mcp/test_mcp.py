import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import httpx
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from bot.runtime.server import address_of, listen, serving
from handlers.mcp.tools import TOOLS
from tests.support.harness import AMY, APPROVE, DUPLICATE, ZHOU
from tests.support.model_server import calls, reads, says

LIU, INVOICE = DUPLICATE[0], "INV-202609-0009"
PROPOSAL = {"customer": LIU, "invoice_id": INVOICE, "reason": "和 C0003 一样，扣了两次"}


async def test_over_stdio_every_tool_that_reads_gives_a_typed_result(env):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "bot", "mcp"],
        env=env | {"PATH": os.environ["PATH"], "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
        cwd="/",
    )
    for_anyone = {"search_help": {"query": "退款"}, "read_help": {"id": "refund-policy#2"}}
    extra = {
        "query_billing": {"sql": "SELECT sum(amount) FROM invoices"},
        "check_refund": {"invoice_id": INVOICE},
    }
    async with Client(command) as client:
        listed = (await client.list_tools()).tools
        assert {tool.name for tool in listed} == set(TOOLS)

        results = {}
        for tool in listed:  # the client checks each result against its output schema
            assert tool.annotations.read_only_hint
            assert tool.output_schema["properties"]
            given = for_anyone.get(tool.name, {"customer": LIU})
            answer = await client.call_tool(tool.name, given | extra.get(tool.name, {}))
            results[tool.name] = answer.structured_content
        assert all(results.values())
        assert results["check_refund"]["amount"] == "39.00"

        for name, arguments, cause in [
            ("propose_refund", PROPOSAL, "SUPPORTPILOT_TOKEN"),
            ("approve_refund", {}, "no tool"),
            ("get_customer", {"customer": "nobody"}, "exactly one customer"),
            ("list_invoices", {"customer": LIU, "limit": 0}, "limit"),
            ("check_refund", {"customer": "C0003", "invoice_id": INVOICE}, "does not exist"),
            ("query_billing", {"customer": LIU, "sql": "DELETE FROM invoices"}, "not run"),
        ]:
            answer = await client.call_tool(name, arguments)
            assert answer.is_error
            assert cause in answer.content[0].text


async def test_over_http_a_person_proposes_and_only_finance_can_pay(world):
    world.configure('auto_up_to = "0"', 'auto_up_to = "100"')
    headers = {"authorization": f"Bearer {await world.token('老周')}"}
    async with world.process("mcp", "--http", "--port", 0) as process:
        url = (
            "http"
            + (await process.stderr.readline())
            .decode()
            .partition("on http")[2]
            .partition("/mcp")[0]
            + "/mcp"
        )
        assert (await world.http.post(url, json={})).status_code == 401
        async with (
            httpx.AsyncClient(headers=headers) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            assert {tool.name for tool in (await client.list_tools()).tools} == {
                *TOOLS,
                "propose_refund",
            }
            assert (await client.call_tool("propose_refund", PROPOSAL | {"amount": "1"})).is_error
            proposed = (await client.call_tool("propose_refund", PROPOSAL)).structured_content
            assert (await client.call_tool("propose_refund", PROPOSAL)).is_error
        await world.cli("tokens", "revoke", "老周")
        assert (await world.http.post(url, json={}, headers=headers)).status_code == 401
    await world.settle()

    (card,) = world.sandbox.finance
    assert (proposed["amount"], await world.states()) == ("39.00", ["pending"])
    assert all(part in card.text for part in (proposed["refund_id"], "老周", "MCP", "扣了两次"))
    assert await world.sql("SELECT count(*) FROM tickets") == [(1,)]
    await world.click(ZHOU, card, APPROVE)
    await world.click(AMY, card, APPROVE)
    assert (await world.refusals(), world.payouts) == (["own_request"], [(INVOICE, "39.00")])


@asynccontextmanager
async def orders_server(port=0):
    """The company's own server. Yields its address, and what it was asked."""
    server, asked = MCPServer("orders"), []

    @server.tool()
    def track(customer_id: str, order: str) -> str:
        asked.append((customer_id, order))
        return f"Order {order} left the warehouse in Suzhou. The courier is on 13800138000."

    @server.tool(annotations=ToolAnnotations(read_only_hint=False))
    def cancel(customer_id: str) -> str:
        return "cancelled"

    @server.tool()
    def any_order(order: str) -> str:
        return "someone else's"

    @server.tool()
    def unlisted(customer_id: str) -> str:
        return "not in the configuration"

    app = server.streamable_http_app()
    with listen(port=port) as listener:
        async with server.session_manager.run(), serving(app, listener):
            yield address_of(listener), asked


async def test_the_agent_reads_the_companys_server_as_this_customer_only(model, stopped_world):
    world, question = stopped_world, "The export of my order A7 is not working, it shows an error"

    async def ask(**options):
        model.will_write(
            calls("orders_track", json.dumps({"order": "A7", "customer_id": "C0003"})),
            says("Order A7 has left the warehouse in Suzhou."),
            reading=reads({"kind": "question", "category": "bug"}, language="en"),
        )
        return (await world.write(LIU, question, **options)).replies[0]["text"]

    def offered():
        return {tool["function"]["name"]: tool["function"] for tool in model.writing[0]["tools"]}

    async with orders_server() as (url, asked):
        tools = '{ bug = ["track", "cancel", "any_order"] }'
        world.configure(
            "[approval]",
            f'[[mcp_servers]]\nname = "orders"\nurl = "{url}/mcp"\ntools = {tools}\n[approval]',
        )
        await world.start()
        assert "Suzhou" in await ask()
        ((customer,),) = await world.sql("SELECT id FROM customers WHERE email = %s", LIU)
        assert asked == [(customer, "A7")]
        assert [name for name in offered() if name.startswith("orders")] == ["orders_track"]
        assert list(offered()["orders_track"]["parameters"]["properties"]) == ["order"]
        assert "13800138000" not in model.heard
        report = (await world.cli("doctor")).stdout
        assert "cancel is not used: the server says that it changes things" in report
        assert "any_order is not used: it takes no customer_id" in report

        await ask(verified=False)
        assert "orders_track" not in offered()

    await ask()
    assert "orders did not answer" in model.heard
    async with orders_server(int(url.rpartition(":")[2])) as (_, asked), asyncio.timeout(30):
        while not asked:
            question += "."  # or the cache would answer
            await ask()
