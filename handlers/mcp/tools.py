"""The registry's tools, with the customer as an argument, since no ticket says who is meant."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from mcp import types
from pydantic import BaseModel, Field, ValidationError, create_model
from pydantic_core import to_jsonable_python

from agent.commit import Overtaken, commit
from agent.context import Context
from agent.run import Run
from agent.situation import recall
from agent.tools import TOOLS
from agent.tools.tool import Result, Tool, ToolError
from agent.tools.toolbox import Toolbox, masked
from db import audit, billing, messages, refunds, tickets
from db.connection import Connection
from db.records import Actor, Message, Ticket
from handlers.wire import Text, faults_in

_HOW_TO_PROPOSE = """\
Put the refund of one invoice to finance, in your person's name. The policy sets the amount.
This sends the usual approval card: it approves nothing and pays nothing."""


class _Whose(BaseModel):
    customer: Text = Field(max_length=320, description="E-mail address, customer id or invoice id.")


class _Why(_Whose):
    reason: Text = Field(min_length=1, max_length=1000, description="Shown to finance.")


class Proposed(BaseModel):
    refund_id: str
    ticket_id: int
    invoice_id: str
    amount: Decimal
    currency: str
    roles: list[str] = Field(description="Who has to sign it, in order.")


def listed(*, has_a_person: bool) -> list[types.Tool]:
    return [
        _described(tool.name) for tool in TOOLS.values() if has_a_person or tool.level == "read"
    ]


async def call(context: Context, by: Actor | None, name: str, arguments: dict[str, Any]) -> Result:
    """Raises ToolError. Without a person, only the tools that read can be called."""
    if (tool := TOOLS.get(name)) is None:
        raise ToolError(f"There is no tool {name[:80]}.")
    try:
        given = _arguments_of(name).model_validate(arguments).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise ToolError(f"{faults_in(error)}.") from None
    customer, reason = given.pop("customer", None), given.pop("reason", "")
    context = replace(context, is_dry=True)  # what is to be stored, we store here
    if tool.level == "read":
        result = masked(await _read(context, by, tool, customer, given))
    elif by:
        result = (await _propose(context, by, tool, customer, reason, given)).model_dump()
    else:
        raise ToolError(
            "A refund is proposed in a person's name. Set SUPPORTPILOT_TOKEN to theirs."
        )
    answer: Result = to_jsonable_python(result)
    return answer


async def _read(
    context: Context, by: Actor | None, tool: Tool, customer: str | None, arguments: dict[str, Any]
) -> Result:
    by = by or Actor("command line", "stdio")
    async with context.db.connection() as conn:
        customer_id = None if customer is None else await _identify(conn, customer)
        message = Message(0, 0, "", datetime.now(UTC), None, True, by.name, by.account)
        run = await _run_on(conn, context, Ticket(0, "api", "", customer_id=customer_id), message)
        await audit.record(
            conn, "tool.used", actor=by.name, via="mcp", tool=tool.name, customer_id=customer_id
        )
    return await Toolbox(run, TOOLS).use(tool.name, arguments)


async def _propose(
    context: Context, by: Actor, tool: Tool, customer: str, reason: str, arguments: dict[str, Any]
) -> Proposed:
    """Nothing is kept of a call that proposes nothing."""
    async with context.db.transaction() as conn:
        key = f"mcp_{secrets.token_hex(12)}"
        ticket = await tickets.open_for_staff(conn, key, await _identify(conn, customer))
        message = await messages.receive_from_api(conn, ticket, key, reason, by, run_id=None)
        run = await _run_on(conn, context, ticket, message)
        await Toolbox(run, TOOLS).use(tool.name, arguments)
        answer = run.settled
        if answer is None or answer.proposal is None:
            raise ToolError((answer.handover or answer.text) if answer else "Nothing was proposed.")
        # A warning also keeps it from being approved automatically.
        proposal = replace(answer.proposal, warnings=["by_mcp"])
        try:
            turn = await commit(
                conn, run.situation, "refund", replace(answer, proposal=proposal), run
            )
        except Overtaken:
            raise ToolError("The invoice changed just now. Check it, and try again.") from None
        refund = await refunds.get(conn, turn.refund_id or "")
    return Proposed(
        refund_id=refund.id,
        ticket_id=ticket.id,
        invoice_id=refund.invoice_id,
        amount=refund.amount,
        currency=refund.currency,
        roles=refund.roles,
    )


async def _identify(conn: Connection, customer: str) -> str:
    found = await billing.customers_named(conn, [customer.strip().lower()])
    if len(found) != 1:
        raise ToolError("`customer` does not name exactly one customer.")
    return found[0].id


async def _run_on(conn: Connection, context: Context, ticket: Ticket, message: Message) -> Run:
    return Run(context, await recall(conn, context.config(), ticket, message, context.today))


@cache
def _arguments_of(name: str) -> type[BaseModel]:
    tool = TOOLS[name]
    if not tool.reads_account:
        return tool.arguments
    return create_model(name, __base__=(tool.arguments, _Whose if tool.level == "read" else _Why))


@cache
def _described(name: str) -> types.Tool:
    tool = TOOLS[name]
    only_reads = tool.level == "read"
    return types.Tool(
        name=name,
        description=tool.description if only_reads else _HOW_TO_PROPOSE,
        input_schema=_arguments_of(name).model_json_schema(),
        output_schema=(tool.result if only_reads else Proposed).model_json_schema(
            mode="serialization"
        ),
        annotations=types.ToolAnnotations(read_only_hint=only_reads, destructive_hint=False),
    )
