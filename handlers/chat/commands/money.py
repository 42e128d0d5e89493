"""Commands about money itself: an exception to the policy, and the stop switch."""

import re
from dataclasses import replace

from agent.conversation.recall import recall
from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.lookup import verdicts_on
from agent.refunds.policy import Verdict
from agent.refunds.proposal import NeedsAPerson, propose
from agent.refunds.terms import Terms
from agent.staff.patterns import is_a_reason
from cards.wording import excerpt
from db.approvals import approvals
from db.billing import books, customers
from db.core.money import Money
from db.refunds import payouts, refunds
from db.refunds.records import Reason, Refund
from db.tickets import messages, tickets, turns
from db.tickets.messages import StaffRequest
from db.tickets.tickets import Ticket
from db.tickets.turns import Turn, Workings
from handlers.chat.commands.call import Call, NotACommand, Unclear
from handlers.webhooks.billing import values

_EXCEPTION = re.compile(r"(?s)([!-~]+)\s+([¥￥$]?[\d.,]+元?)\s+(\S.+)")


async def stop_payouts(call: Call) -> str:
    """Anyone with a role may stop them. Starting them again is for those who sign."""
    await payouts.set_stopped(call.conn, call.staff.name, stopped=True)
    return call.say("command.payouts_stopped")


async def resume_payouts(call: Call) -> str:
    config = call.config
    if not any(each.is_among([call.staff]) and config.is_approver(each) for each in config.people):
        raise Unclear("only_approvers")
    await payouts.set_stopped(call.conn, call.staff.name, stopped=False)
    return call.say("command.payouts_resumed")


async def make_exception(call: Call) -> str:
    """The one way to more than the policy gives. No model is anywhere near it."""
    conn, (invoice_id, amount, reason) = call.conn, _terms(call.argument)
    if call.writer is None and not is_a_reason(reason):  # on a button, they have said yes to it
        raise NotACommand
    owners = await books.owners_of(conn, [invoice_id])
    if not owners:
        raise NotACommand  # such as the end of an id
    invoice_id, customer_id = owners[0]
    await customers.lock_customer(conn, customer_id)
    earlier = next(
        (
            each
            for each in await refunds.of_customer(conn, customer_id)
            if each.charge_id == invoice_id and each.is_open
        ),
        None,
    )

    # Undone as a whole if it turns out that the exception cannot be proposed.
    async with conn.transaction():
        if earlier and not await refunds.withdraw(conn, earlier.id, call.staff, Reason.REPLACED):
            raise Unclear("already_approved")
        situation = await _situation(call, customer_id, earlier)
        (by_policy,) = [
            each async for each in verdicts_on(conn, [invoice_id], call.config, situation.today)
        ]
        refund = await _propose(call, situation, by_policy, amount, reason)
        if earlier:
            for follower in await refunds.followers(conn, earlier.id):
                await refunds.follow(conn, refund.id, follower.id)
    roles = call.say.listing(
        call.say.term("role", role) for role in (await approvals.get(conn, refund.id)).roles
    )
    return call.say(
        "command.exception_made",
        refund=refund.id,
        amount=refund.amount,
        roles=roles,
    )


def _terms(written: str) -> tuple[str, str, str]:
    """The charge, the sum as it was typed, and the reason."""
    found = _EXCEPTION.fullmatch(written.strip())
    try:
        if found and values.amount(found[2]):
            return found[1], found[2], found[3]
    except ValueError:
        pass
    raise NotACommand


async def _situation(call: Call, customer_id: str, earlier: Refund | None) -> Situation:
    """On the ticket of the refund that it replaces, or this thread's if it is that customer's."""
    conn, here = call.conn, call.thread_ticket
    ticket: Ticket | None = here if here and here.customer_id == customer_id else None
    if earlier:
        ticket = await tickets.ticket(conn, earlier.ticket_id)
    message = await messages.receive_from_staff(
        conn,
        ticket,
        thread=call.mention.thread,
        delivery_id=call.mention.message_id,
        body=call.mention.text,
        staff=call.staff,
        reissues=earlier.id if earlier else None,
        request=StaffRequest(customer_id, writer=call.writer),
    )
    assert message, "a command is carried out once"
    situation = await recall(
        conn, call.config, await tickets.ticket(conn, message.ticket_id), message, call.today
    )
    return replace(
        situation,
        customer=await customers.customer(conn, customer_id),
        refunds=await refunds.of_customer(conn, customer_id),
    )


async def _propose(
    call: Call, situation: Situation, by_policy: Verdict, typed: str, reason: str
) -> Refund:
    say, invoice = situation.tell_staff, by_policy.charge
    currency = invoice.amount.currency
    try:
        amount = Money.rounded(values.amount_in(currency, typed), currency)
    except ValueError:  # such as $99, of a charge in yuan
        raise Unclear("cannot_except", call.say("own_words.paid_in", currency=currency)) from None
    is_known = invoice.was_paid and bool(invoice.given_back) == invoice.has_refund
    if not is_known or amount > invoice.amount - invoice.given_back:
        raise Unclear("more_than_is_left")
    if not call.config.approval.covers(amount.currency):
        raise Unclear("other_currency")
    exceeds = amount > by_policy.amount
    try:
        terms = Terms(replace(by_policy, amount=amount), None, situation.today)
        proposal = propose(situation, terms, ["exception"], highest_tier=exceeds)
    except NeedsAPerson as obstacle:
        raise Unclear("cannot_except", str(obstacle)) from None

    grounds = say.in_each_language(lambda say: explain.grounds(say, by_policy))
    arithmetic = say.in_each_language(
        lambda say: say("arithmetic.exception", amount=amount, policy=by_policy.amount)
    )
    proposal = replace(
        proposal,
        rule="exception",
        units=(),  # it is of the payment, and of no goods in particular
        goods=Money.zero(amount.currency),
        awaits_return=bool(situation.reissues and situation.reissues.awaits_return),
        grounds=grounds[say.language],
        arithmetic=arithmetic[say.language],
        translations=(grounds, arithmetic),
        customer_words=excerpt(reason),
        ends_subscription=invoice.kind == "invoice"
        and proposal.twin_id is None
        and amount + invoice.given_back == invoice.amount,
    )
    policy = refunds.keeping_policy(call.config.policy_version, call.config.policy)
    refund = await refunds.propose(call.conn, proposal, policy, automatic=False)
    # With its turn recorded, the message's run goes straight to waiting on the refund.
    summary = say(
        "card.summary_line",
        words=excerpt(reason, 80),
        category=say("category.refund"),
        outcome=say("outcome.proposed"),
    )
    turn = Turn(
        situation.message.id,
        invoice.customer_id,
        "refund",
        "proposed",
        proposal.language,
        "",
        refund.id,
        situation.today,
        summary,
    )
    await turns.record_turn(call.conn, situation.ticket, turn, Workings())
    return refund
