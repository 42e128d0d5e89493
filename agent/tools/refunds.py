"""What the policy says about an invoice."""

from decimal import Decimal

from pydantic import BaseModel, Field

from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.facts import Claim
from agent.refunds.policy import Verdict, assess
from agent.tools.tool import Arguments, Scope, ToolError, tool


class OneInvoice(Arguments):
    invoice_id: str = Field(max_length=128)


class Ruling(BaseModel):
    invoice_id: str
    eligible: bool
    amount: Decimal
    reason: str


@tool()
async def check_refund(scope: Scope, arguments: OneInvoice) -> Ruling:
    """What the refund policy says about a whole invoice, order or package. It changes nothing."""
    verdict = verdict_on(scope.situation, arguments.invoice_id)
    return Ruling(
        invoice_id=verdict.charge.id,
        eligible=verdict.eligible,
        amount=Decimal(verdict.amount.figure),
        reason=explain.reason(scope.situation.voice.say, verdict),
    )


def verdict_on(situation: Situation, charge_id: str) -> Verdict:
    claim = Claim(is_vip=bool(situation.customer and situation.customer.is_vip))
    for charge in situation.charges:
        if charge_id.strip().lower() in map(str.lower, charge.names):
            return assess(charge, situation.charges, situation.config, situation.today, claim)
    raise ToolError(
        "That invoice does not exist. Take an id from list_invoices, list_orders or list_packages."
    )
