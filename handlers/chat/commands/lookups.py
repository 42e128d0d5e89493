"""Commands that only look."""

from datetime import datetime

from agent.conversation.memory import subscription_line
from agent.conversation.voice import customer_line
from agent.refunds import explain
from agent.refunds.lookup import verdicts_on
from cards.wording.phrasebook import Phrasebook
from db.actions import actions
from db.approvals import interactions
from db.billing import books, customers, invoices
from db.billing.charges import Charge
from db.outbox.payloads import Reply
from db.refunds import payouts
from db.tickets import mentions, tickets, turns
from handlers.chat.commands.call import Call, NotACommand, Unclear
from handlers.chat.commands.finance import action_lines, waiting_refunds
from handlers.chat.summaries import action_line, digest_text, refund_line

_MOST_LINES = 15


async def pending(call: Call) -> str:
    conn, say = call.conn, call.say
    lines, asking = await waiting_refunds(call), await interactions.still_open(conn)
    lines += action_lines(call, await actions.waiting_on_people(conn))
    asking = [each for each in asking if each.content.kind != "offer"]  # no customer waits for one
    for interaction in sorted(asking, key=lambda each: each.content.kind != "reply")[:_MOST_LINES]:
        label = (await tickets.ticket(conn, interaction.ticket_id or 0)).label
        kind = "draft" if isinstance(interaction.content, Reply) else interaction.content.kind
        lines.append(say(f"command.open_{kind}", ticket=label))
    if await payouts.is_stopped(conn):
        return "\n".join([say("command.payouts_stopped"), *lines])
    if more := len(asking[_MOST_LINES:]):
        lines.append(say("command.and_more", count=more))
    return "\n".join(lines) or say("command.nothing_pending")


async def digest(call: Call) -> str:
    return await digest_text(call.conn, call.config, call.say, datetime.now(call.config.timezone))


async def status(call: Call) -> str:
    if action := await actions.lock(call.conn, call.argument.upper()):
        return action_line(call.config, call.say, await actions.case_of(call.conn, action.id))
    conn, say, ticket = call.conn, call.say, await call.ticket()
    customer = await customers.customer(conn, ticket.customer_id) if ticket.customer_id else None
    lines = [
        say(
            "notice.about_ticket",
            ticket=ticket.label,
            text=customer_line(say, customer, ticket.email),
        )
    ]
    if ticket.taken_by:
        lines.append(say("command.taken_by", name=ticket.taken_by))
    if turn := await turns.last_turn(conn, ticket.id):
        lines.append(turn.summary)
    lines += [
        await refund_line(conn, call.config, say, refund.id) for refund in await call.refunds()
    ]
    for each in await actions.of_ticket(conn, ticket.id):
        lines.append(action_line(call.config, say, await actions.case_of(conn, each.id)))
    return "\n".join(lines)


async def customer(call: Call) -> str:
    conn, say = call.conn, call.say
    found = await customers.customers_named(conn, _spellings(call.argument))
    if not found:
        try:
            return await status(call)
        except Unclear:
            raise NotACommand from None  # such as a name, or the end of an id
    if len(found) == 1:
        await mentions.set_customer(conn, call.mention.key, found[0].id)
    lines = []
    for each in found[:3]:
        lines.append(customer_line(say, each) + " · VIP" * each.is_vip)
        lines += [
            subscription_line(say, subscription)
            for subscription in await invoices.subscriptions_of(conn, each.id)
        ]
        recent = (await books.of_customer(conn, each.id))[-5:]
        lines += [_charge_line(say, charge) for charge in recent]
    return "\n".join(lines)


async def refundable(call: Call) -> str:
    config, say = call.config, call.say
    today = call.today or datetime.now(config.timezone).date()
    async for verdict in verdicts_on(call.conn, _spellings(call.argument), config, today):
        reason = explain.reason(say, verdict)
        return say.about(verdict.charge)(
            f"command.{verdict.decision}_verdict", invoice=verdict.charge.id, reason=reason
        )
    raise NotACommand  # such as a customer's address, which the staff's reader can look into


def _spellings(name: str) -> list[str]:
    """A command drops the # before an id, but Shopify's ids begin with one."""
    return [name.lower(), f"#{name.lower()}"]


def _charge_line(say: Phrasebook, charge: Charge) -> str:
    state = "given_back" if charge.given_back else charge.status
    return say(
        "to_customer.invoice",
        day=charge.day,
        invoice=" · ".join(charge.names),
        plan=say.term("plan", charge.title),
        amount=charge.amount,
        status=say(f"invoice_status.{state}", amount=charge.given_back),
    )
