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

from agent.commit import Decision, Overtaken, commit
from agent.composing import turn_of
from agent.context import Context
from agent.conversation.recall import recall
from agent.conversation.situation import Situation
from agent.refunds.consent import Consent
from agent.refunds.requests import submit
from agent.refunds.states import turn_down
from agent.refunds.terms import Terms
from agent.tools import registry
from agent.tools.refunds import OneInvoice, verdict_on
from agent.tools.tool import Result, Scope, Tool, ToolError
from agent.tools.toolbox import Toolbox, masked
from agent.trace import Trace
from db.audit import audit_log
from db.audit.actors import Actor
from db.billing import books, customers
from db.billing.charges import ChargeKind
from db.core.connection import Connection
from db.refunds import refunds
from db.tickets import messages, tickets
from db.tickets.messages import Message
from db.tickets.tickets import Ticket
from db.tickets.turns import Workings
from handlers.http.bodies import Text
from handlers.http.errors import faults_in

# An assistant has a calculator of its own.
TOOLS = {name: tool for name, tool in registry.TOOLS.items() if name != "calculate"}
_PROPOSE = "propose_refund"
_HOW_TO_PROPOSE = """\
Put the refund of one invoice, order or package to finance, in your person's name.
Of an order, that is all the goods that are left: it cannot refund only some.
The policy sets the amount. This sends the usual approval card: it approves and pays nothing."""


class _Whose(BaseModel):
    customer: Text = Field(
        max_length=320, description="E-mail address, phone, or any id of theirs."
    )


class _Proposal(OneInvoice, _Whose):
    reason: Text = Field(min_length=1, max_length=1000, description="Shown to finance.")


class Proposed(BaseModel):
    refund_id: str
    ticket_id: int
    invoice_id: str
    charge_id: str
    kind: ChargeKind
    amount: Decimal
    currency: str
    roles: list[str] = Field(description="Who has to sign it, in order.")


def listed(*, has_a_person: bool) -> list[types.Tool]:
    return [_described(name) for name in (*TOOLS, *[_PROPOSE] * has_a_person)]


async def call(context: Context, by: Actor | None, name: str, arguments: dict[str, Any]) -> Result:
    """Raises ToolError. Without a person, only the tools that read can be called."""
    if name not in (*TOOLS, _PROPOSE):
        raise ToolError(f"There is no tool {name[:80]}.")
    try:
        given = _arguments_of(name).model_validate(arguments)
    except ValidationError as error:
        raise ToolError(f"{faults_in(error)}.") from None
    if not isinstance(given, _Proposal):
        result = masked(await _read(context, by, TOOLS[name], given.model_dump(exclude_unset=True)))
    elif by:
        result = (await _propose(context, by, given)).model_dump()
    else:
        raise ToolError(
            "A refund is proposed in a person's name. Set SUPPORTPILOT_TOKEN to theirs."
        )
    answer: Result = to_jsonable_python(result)
    return answer


async def _read(context: Context, by: Actor | None, tool: Tool, given: dict[str, Any]) -> Result:
    by, customer = by or Actor("command line", "stdio"), given.pop("customer", None)
    async with context.db.connection() as conn:
        customer_id = None if customer is None else await _identify(conn, customer)
        message = Message(
            0, 0, given.get("invoice_id", ""), datetime.now(UTC), None, True, by.name, by.account
        )
        ticket = Ticket(0, "api", customer_id=customer_id)
        situation = await recall(conn, context.config(), ticket, message, context.today)
        await audit_log.record(
            conn, "tool.used", actor=by.name, via="mcp", tool=tool.name, customer_id=customer_id
        )
    scope = Scope(context.db, context.library, situation)
    return await Toolbox(scope, TOOLS, Trace()).use(tool.name, given)


async def _propose(context: Context, by: Actor, given: _Proposal) -> Proposed:
    """Nothing is kept of a call that proposes nothing."""
    async with context.db.transaction() as conn:
        key = f"mcp_{secrets.token_hex(12)}"
        ticket = await tickets.open_for_staff(conn, key, await _identify(conn, given.customer))
        message = await messages.receive_from_api(conn, ticket, key, given.reason, by, run_id=None)
        situation = await recall(conn, context.config(), ticket, message, context.today)
        charges = await books.of_customer(conn, ticket.customer_id or "", [given.invoice_id])
        situation = replace(situation, charges=charges)
        try:
            proposed = await commit(conn, situation, _decide(situation, given.invoice_id))
        except Overtaken:
            raise ToolError("The invoice changed just now. Check it, and try again.") from None
        case = await refunds.case_of(conn, proposed["refund_id"])
    refund = case.refund
    return Proposed(
        refund_id=refund.id,
        ticket_id=ticket.id,
        invoice_id=refund.charge_id,
        charge_id=refund.charge_id,
        kind=refund.kind,
        amount=refund.amount.value,
        currency=refund.amount.currency,
        roles=case.approval.roles,
    )


def _decide(situation: Situation, invoice_id: str) -> Decision:
    verdict = verdict_on(situation, invoice_id)
    if verdict.eligible:
        answer = submit(situation, Terms(verdict, None, situation.today), Consent.ENOUGH_TO_PROPOSE)
    else:
        answer = turn_down(situation, verdict)
    if answer.effect.proposal is None:
        raise ToolError(answer.handover or answer.text)
    proposal = replace(answer.effect.proposal, warnings=["by_mcp"])
    answer = replace(answer, effect=replace(answer.effect, proposal=proposal))
    trace = Trace()
    trace.note("tool", f"{_PROPOSE} {verdict.charge.id}")
    return Decision(answer, turn_of(situation, "refund", answer), Workings(tuple(trace.steps)))


async def _identify(conn: Connection, customer: str) -> str:
    found = await customers.customers_named(conn, [customer.strip().lower()])
    if len(found) != 1:
        raise ToolError("`customer` does not name exactly one customer.")
    return found[0].id


@cache
def _arguments_of(name: str) -> type[BaseModel]:
    if name == _PROPOSE:
        return _Proposal
    tool = TOOLS[name]
    return (
        create_model(name, __base__=(tool.arguments, _Whose))
        if tool.reads_account
        else tool.arguments
    )


@cache
def _described(name: str) -> types.Tool:
    tool = TOOLS.get(name)
    return types.Tool(
        name=name,
        description=tool.description if tool else _HOW_TO_PROPOSE,
        input_schema=_arguments_of(name).model_json_schema(),
        output_schema=(tool.result if tool else Proposed).model_json_schema(mode="serialization"),
        annotations=types.ToolAnnotations(read_only_hint=bool(tool), destructive_hint=False),
    )
