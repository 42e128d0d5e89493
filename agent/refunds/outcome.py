"""Tells the customer and the support group what became of a refund, from its row alone."""

from agent.settings import AgentConfig
from agent.voice import Voice, customer_line
from cards.wording import excerpt, money
from db import outbox, refunds
from db.connection import Connection
from db.outgoing import Handover, Notice, Outgoing, Reply
from db.records import Case, Refund, RefundState

# The states that a person has to take up, and what the customer hears meanwhile.
_NEEDS_A_PERSON: dict[RefundState, str] = {
    "rejected": "refused",
    "cancelled": "refused",
    "expired": "delayed",
    "held": "delayed",
    "failed": "delayed",
}


async def report(conn: Connection, config: AgentConfig, refund_id: str) -> Refund:
    """Safe to repeat: each change of state is reported once."""
    refund = await refunds.get(conn, refund_id)
    case = await refunds.case_of(conn, refund)
    for payload in _messages(config, case):
        if not (isinstance(payload, Reply) and case.ticket.began_in_chat):
            cause = f"refund:{refund.id}:{refund.revision}:{payload.kind}"
            await outbox.add(conn, payload, cause=cause, ticket_id=refund.ticket_id)
    return refund


def _messages(config: AgentConfig, case: Case) -> list[Outgoing]:
    refund = case.refund
    to_customer = Voice(refund.language, case.customer, to_staff=False)
    to_staff = Voice(config.language, case.customer, to_staff=True)
    terms = {
        "refund": refund.id,
        "invoice": refund.invoice_id,
        "amount": money(refund.amount, refund.currency),
    }
    if refund.state == "withdrawn":  # the turn that withdrew it has told the customer
        return [Notice(text=to_staff("closed", **terms))]
    if refund.state == "paid":
        text = to_customer(
            "paid_unverified" if "unverified" in refund.warnings else "paid", **terms
        )
        reply = Reply(text=text, outcome="answered", refund_state="paid")
        return [reply, Notice(text=to_staff("paid", **terms))]
    if refund.state not in _NEEDS_A_PERSON:
        return []

    say, text = to_staff.say, to_customer(_NEEDS_A_PERSON[refund.state])
    note = refund.note or ""
    why = say.term("objection", note) if refund.state == "held" else excerpt(note)
    return [
        Reply(text=text, outcome="escalated", refund_state=refund.state),
        Handover(
            reason=say(f"handover.{refund.state}", name=refund.changed_by, why=why, **terms),
            words=refund.customer_words,
            customer=customer_line(say, case.customer),
            told="" if case.ticket.began_in_chat else text,
        ),
    ]
