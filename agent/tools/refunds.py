"""Tools about refunds. Neither takes an amount: the policy gives it."""

from decimal import Decimal

from pydantic import BaseModel, Field

from agent.refunds import explain
from agent.refunds.choice import Chosen
from agent.refunds.policy import Verdict, assess
from agent.refunds.requests import answer_choice
from agent.run import Run
from agent.tools.tool import Arguments, ToolError, tool
from db.records import Outcome


class OneInvoice(Arguments):
    invoice_id: str = Field(max_length=128)


class Ruling(BaseModel):
    invoice_id: str
    eligible: bool
    amount: Decimal
    reason: str


class Settled(BaseModel):
    outcome: Outcome


@tool()
async def check_refund(run: Run, arguments: OneInvoice) -> Ruling:
    """What the refund policy says about one of the customer's invoices. It changes nothing."""
    verdict = _verdict_on(run, arguments.invoice_id)
    return Ruling(
        invoice_id=verdict.invoice.id,
        eligible=verdict.eligible,
        amount=verdict.amount,
        reason=explain.reason(run.situation.voice.say, verdict),
    )


@tool(level="propose")
async def propose_refund(run: Run, arguments: OneInvoice) -> Settled:
    """Put the refund of one invoice to finance, if the customer has clearly asked for that one.
    The policy sets the amount, and we write the reply ourselves."""
    verdict = _verdict_on(run, arguments.invoice_id)
    run.settled = answer_choice(run.situation, Chosen(verdict), by_model=True)
    return Settled(outcome=run.settled.outcome)


def _verdict_on(run: Run, invoice_id: str) -> Verdict:
    situation = run.situation
    for invoice in situation.invoices:
        if invoice.id.lower() == invoice_id.strip().lower():
            return assess(invoice, situation.invoices, situation.config, situation.today)
    raise ToolError("That invoice does not exist. Take an id from list_invoices.")
