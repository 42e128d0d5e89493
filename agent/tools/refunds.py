"""Tools about refunds. Neither takes an amount: the policy gives it."""

from pydantic import Field

from agent.refunds import explain
from agent.refunds.choice import Chosen
from agent.refunds.policy import Verdict, assess
from agent.refunds.requests import answer_choice
from agent.run import Run
from agent.tools.tool import Arguments, Result, ToolError, tool


class OneInvoice(Arguments):
    invoice_id: str = Field(max_length=128)


@tool()
async def check_refund(run: Run, arguments: OneInvoice) -> Result:
    """What the refund policy says about one of the customer's invoices. It changes nothing."""
    verdict = _verdict_on(run, arguments.invoice_id)
    return {
        "invoice_id": verdict.invoice.id,
        "eligible": verdict.eligible,
        "amount": verdict.amount,
        "reason": explain.reason(run.situation.voice.say, verdict),
    }


@tool(level="propose")
async def propose_refund(run: Run, arguments: OneInvoice) -> Result:
    """Put the refund of one invoice to finance, if the customer has clearly asked for that one.
    The policy sets the amount, and we write the reply ourselves."""
    verdict = _verdict_on(run, arguments.invoice_id)
    run.settled = answer_choice(run.situation, Chosen(verdict), by_model=True)
    return {"outcome": run.settled.outcome}


def _verdict_on(run: Run, invoice_id: str) -> Verdict:
    situation = run.situation
    for invoice in situation.invoices:
        if invoice.id.lower() == invoice_id.strip().lower():
            return assess(invoice, situation.invoices, situation.config, situation.today)
    raise ToolError("That invoice does not exist. Take an id from list_invoices.")
