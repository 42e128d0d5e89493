"""Tells the customer and the support group what became of a refund, from its row alone."""

from collections.abc import Iterator, Mapping

from agent.conversation.voice import Voice, customer_line
from agent.settings import AgentConfig
from cards.wording import Phrasebook, excerpt
from db.core import telemetry
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.deliveries import Outgoing
from db.outbox.payloads import Handover, Notice, Payload, RefundPaid, Reply
from db.refunds import refunds
from db.refunds.records import (
    GONE_BACK,
    PASSING_HOLDS,
    SUPERSEDED,
    Case,
    Reason,
    Refund,
    RefundState,
)
from db.tickets.tickets import Ticket
from db.tickets.turns import Outcome

# The states worth reporting, and what the customer hears of each.
_FOR_THE_CUSTOMER: dict[RefundState, str] = {
    "paid": "paid",
    "withdrawn": "closed",
    "rejected": "refused",
    "cancelled": "refused",
    "expired": "delayed",
    "held": "delayed",
    "failed": "delayed",
}
_IF_UNVERIFIED = {
    "paid": "paid_unverified",
    "gone_back": "paid_unverified",
    "send_back": "send_back_unverified",
}


async def report(conn: Connection, config: AgentConfig, refund_id: str) -> Refund:
    """Safe to repeat: each change of state is reported once."""
    case = await refunds.case_of(conn, refund_id)
    refund = case.refund
    telemetry.link_to(refund.trace)
    earlier = await refunds.get(conn, refund.lowered_from) if refund.lowered_from else None
    tickets = [case.ticket, *await refunds.followers(conn, refund_id)]
    await deliveries.add_all(conn, list(_news(config, case, earlier, tickets)))
    return refund


def _news(
    config: AgentConfig, case: Case, earlier: Refund | None, tickets: list[Ticket]
) -> Iterator[Outgoing]:
    refund = case.refund
    for ticket in tickets:
        for payload in _of_lowering(config, case, earlier, ticket) if earlier else ():
            cause = f"refund:{refund.id}:lowered:{ticket.id}:{payload.kind}"
            yield Outgoing(payload, cause, ticket.id)
        for payload in _messages(config, case, ticket):
            yield Outgoing(payload, f"{cause_of(refund, ticket)}:{payload.kind}", ticket.id)
    for payload in _for_the_books(config, case):
        cause = f"refund:{refund.id}:{refund.revision}:books:{payload.kind}"
        yield Outgoing(payload, cause, refund.ticket_id)


def _of_lowering(
    config: AgentConfig, case: Case, earlier: Refund, ticket: Ticket
) -> Iterator[Payload]:
    """The approver's name and reason are for staff alone."""
    refund = case.refund
    terms = {"invoice": refund.charge_id, "was": earlier.amount, "amount": refund.amount}
    if not ticket.began_with_staff:
        voice = Voice(refund.language, case.customer, to_staff=False, charges=[case.charge])
        sentences = [voice("lowered" if ticket.verified else "lowered_unverified", **terms)]
        if refund.state == "pending":
            sentences.append(voice("lowered_waits"))
        text = voice.say("join.sentences").join(sentences)
        yield Reply(text=text, outcome="proposed", refund_state=refund.state)
    if ticket == case.ticket or ticket.began_with_staff:
        to_staff = Voice(config.language, case.customer, to_staff=True, charges=[case.charge])
        by = {"name": earlier.changed_by, "why": refund.lowered_why, "refund": refund.id}
        yield Notice(text=to_staff("lowered", **terms, **by), for_robots=ticket == case.ticket)


def _for_the_books(config: AgentConfig, case: Case) -> Iterator[Payload]:
    refund, charge = case.refund, case.charge
    if refund.state == "paid" or refund.reason is Reason.FAILED_LATE:
        yield RefundPaid(
            refund_id=refund.id,
            invoice_id=charge.id,
            charge_kind=charge.kind,
            lines={each.line_id: each.quantity for each in refund.units},
            subscription_id=charge.subscription_id,
            amount=refund.amount.figure,
            currency=refund.amount.currency,
            ends_subscription=refund.ends_subscription,
            reversed=refund.state != "paid",
        )
    if refund.state == "paid" and charge.tax_invoice:
        text = config.say(
            "notice.red_letter", refund=refund.id, amount=refund.amount, number=charge.tax_invoice
        )
        yield Notice(text=text, to="finance")


def cause_of(refund: Refund, ticket: Ticket) -> str:
    return f"refund:{refund.id}:{refund.revision}:{ticket.id}"


def _messages(config: AgentConfig, case: Case, ticket: Ticket) -> Iterator[Payload]:
    refund = case.refund
    # A hold that passes by itself, or a refund that another has replaced, is no outcome.
    is_passing = refund.reason in (*PASSING_HOLDS, *SUPERSEDED)
    if refund.state not in _FOR_THE_CUSTOMER or is_passing or refund.may_be_paid:
        return
    to_staff = Voice(config.language, case.customer, to_staff=True, charges=[case.charge])
    terms = {
        "refund": refund.id,
        "invoice": refund.charge_id,
        "amount": refund.amount,
    }
    saying, is_settled = _FOR_THE_CUSTOMER[refund.state], refund.state in ("paid", "withdrawn")
    if refund.state == "held" and refund.reason is Reason.AWAITING_RETURN:
        saying, is_settled = "send_back", True
    if refund.reason is Reason.FAILED_LATE:
        saying = "failed_late"
    elif refund.state == "cancelled" and refund.reason in GONE_BACK:
        saying = "gone_back"
    told = ""
    if not ticket.began_with_staff:
        to_customer = Voice(refund.language, case.customer, to_staff=False, charges=[case.charge])
        told = to_customer(
            saying if ticket.verified else _IF_UNVERIFIED.get(saying, saying), **terms
        )
        outcome: Outcome = "answered" if is_settled else "escalated"
        settles = is_settled and saying != "send_back"
        yield Reply(text=told, outcome=outcome, refund_state=refund.state, settles=settles)

    say = to_staff.say
    if ticket != case.ticket:
        if ticket.began_with_staff:
            yield Notice(text=to_staff("ended", state=say(f"refund_state.{refund.state}"), **terms))
    elif refund.state == "withdrawn" and refund.changed_by:
        yield Notice(text=to_staff("closed_by", name=refund.changed_by, **terms), for_robots=True)
    elif is_settled:
        yield Notice(text=to_staff(saying, **terms), for_robots=True)
    else:
        reason = say.in_each_language(lambda say: _why_handed_over(say, refund, terms))
        yield Handover(
            reason=reason[say.language],
            translations=(reason,),
            words=refund.customer_words,
            customer=customer_line(say, case.customer),
            told=told,
            warnings=tuple(refund.warnings),
            refund_state=refund.state,
        )


def _why_handed_over(say: Phrasebook, refund: Refund, terms: Mapping[str, object]) -> str:
    why = (
        say(f"objection.{refund.reason}")
        if refund.state == "held"
        else say.again("reject_reason", excerpt(refund.note or refund.reason or ""))
    )
    return say(f"handover.{refund.state}", name=refund.changed_by, why=why, **terms)
