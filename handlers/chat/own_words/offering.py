"""Readings that would change something. Each waits on a button, but for a plain refund."""

from datetime import datetime

from agent.conversation.voice import customer_line, name_of
from agent.refunds.lookup import verdicts_on
from cards.confirmation import LONGEST_TEXT
from db.approvals.interactions import Option
from db.billing import books, customers
from db.billing.charges import Charge
from db.core.money import Money
from db.refunds.records import RefundState
from db.tickets.messages import StaffRequest
from db.tickets.tickets import Ticket
from handlers.chat.commands import changes
from handlers.chat.own_words import cards
from handlers.chat.own_words.request import NotDone, Request


async def stop_payouts(request: Request) -> str:
    """A plain one was obeyed as it arrived, and has not come here."""
    return await _offer_switch(request, "stop_payouts")


async def resume_payouts(request: Request) -> str:
    return await _offer_switch(request, "resume_payouts")


async def claim(request: Request) -> str:
    found = await request.tickets()
    return await cards.offer(request, [await _on_ticket(request, "take_over", t) for t in found])


async def hand_back(request: Request) -> str:
    found = await request.tickets()
    return await cards.offer(request, [await _on_ticket(request, "hand_back", t) for t in found])


async def withdraw(request: Request) -> str:
    return await _offer_on_refunds(request, "withdraw", "pending")


async def reissue(request: Request) -> str:
    return await _offer_on_refunds(request, "reissue", "expired")


async def reply(request: Request) -> str:
    say, text = request.call.say, request.reading.text
    if not text:
        raise request.not_done("what_to_reply")
    if len(text) > LONGEST_TEXT:
        raise request.not_done("reply_too_long", most=LONGEST_TEXT)
    found = [each for each in await request.tickets() if not each.began_with_staff]
    if not found:
        raise NotDone(say("command.no_customer_here"))
    return await cards.offer(request, [await _on_ticket(request, "reply", t) for t in found], text)


async def teach(request: Request) -> str:
    """That command brings a card of its own."""
    return await request.run(changes.remember, request.reading.text)


async def refund(request: Request) -> str:
    """Finance still has to sign it, so a plain request for one customer needs no button."""
    found, named, say = await request.customers(), request.named, request.call.say
    for ticket in filter(None, [request.setting.ticket, *named.tickets]):
        is_anothers = found and ticket.customer_id not in [each.id for each in found]
        if is_anothers and not ticket.began_with_staff:
            raise NotDone(say("to_staff.other_customer"))
    if await _is_more_than_the_policy_gives(request):
        return await exception(request)
    is_certain = len(found) <= 1 and len(named.charges) <= 1 and not named.is_loose
    if request.reading.is_plain and is_certain:
        customer_id = found[0].id if found else None
        demand = StaffRequest(customer_id, next(iter(named.charges), None), demands_refund=True)
        return await changes.pass_to_agent(request.call, _ticket_for(request, customer_id), demand)
    if not found:
        raise request.not_done("which_customer")
    options = [
        Option(
            command="refund_charge",
            argument=charge.id,
            effect=say("effect.refund_charge", **await _terms_of(request, charge)),
            label=charge.id,
        )
        for charge in await _charges_named(request)
    ]
    return await cards.offer(
        request, options or [cards.for_customer(request, "refund", each) for each in found]
    )


async def exception(request: Request) -> str:
    call, reading, found = request.call, request.reading, await request.customers()
    if not found:
        raise request.not_done("which_customer")
    charges = await _charges_named(request)
    if not request.named.charges:
        for customer in found:
            charges += [c for c in await books.of_customer(call.conn, customer.id) if c.was_paid][
                -3:
            ]
    if not (charges and (reading.amount or reading.share)):
        raise request.not_done("how_much")
    options = []
    for charge in reversed(charges):
        left = charge.amount - charge.given_back
        figure = reading.amount or left.value * (reading.share or 1)
        amount = Money.rounded(figure, left.currency)
        if amount and not amount > left:
            effect = call.say("effect.exception", amount=amount, **await _terms_of(request, charge))
            argument = f"{charge.id} {amount.figure}"
            options.append(
                Option(command="exception", argument=argument, effect=effect, label=charge.id)
            )
    if not options:
        raise NotDone(call.say("command.cannot_except", why=call.say("command.more_than_is_left")))
    return await cards.offer(request, options)


async def pass_on(request: Request) -> str:
    """A customer's own words, or the answer to a question of the agent's, are for it to read."""
    found = request.named.customers
    customer_id = found[0].id if len(found) == 1 and request.asking else None
    if len(found) > 1 and request.asking:
        names = request.call.say.listing(f"{each.name} {each.id}" for each in found[:8])
        raise request.not_done("too_many", names=names)
    ticket = request.asking or request.setting.ticket
    return await changes.pass_to_agent(request.call, ticket, StaffRequest(customer_id))


async def _is_more_than_the_policy_gives(request: Request) -> bool:
    """Whoever names a charge and such a sum is asking for an exception, in whatever words."""
    call, wanted, ids = request.call, request.reading.amount, list(request.named.charges)
    if not (wanted and len(ids) == 1):
        return False
    today = call.today or datetime.now(call.config.timezone).date()
    (verdict,) = [each async for each in verdicts_on(call.conn, ids, call.config, today)]
    charge = verdict.charge
    is_open_to_it = verdict.decision != "person" and not charge.being_refunded
    return is_open_to_it and verdict.amount.value < wanted <= charge.amount.value


def _ticket_for(request: Request, customer_id: str | None) -> Ticket | None:
    """Our last question's ticket is carried on only if this is about the same customer."""
    if request.named.tickets:
        return request.named.tickets[0]
    asking = request.asking
    is_the_same = asking and customer_id in (None, asking.customer_id)
    return request.setting.ticket or (asking if is_the_same else None)


async def _offer_switch(request: Request, command: str) -> str:
    effect = request.call.say(f"effect.{command}")
    return await cards.offer(request, [Option(command=command, effect=effect)])


async def _on_ticket(request: Request, command: str, ticket: Ticket) -> Option:
    conn, say = request.call.conn, request.call.say
    customer = await customers.customer(conn, ticket.customer_id) if ticket.customer_id else None
    who = customer_line(say, customer, ticket.email)
    effect = say(f"effect.{command}", ticket=ticket.label, customer=who)
    if ticket.taken_by and ticket.taken_by != request.person.name:
        effect = f"{effect} {say('effect.is_taken', name=ticket.taken_by)}"
    return Option(command=command, argument=ticket.label, effect=effect, label=ticket.label)


async def _offer_on_refunds(request: Request, command: str, state: RefundState) -> str:
    conn, say = request.call.conn, request.call.say
    options = []
    for each in await request.refunds():
        if each.state == state:
            who = name_of(say, await customers.customer(conn, each.customer_id))
            terms = {"refund": each.id, "amount": each.amount, "invoice": each.charge_id}
            effect = say(f"effect.{command}", customer=who, **terms)
            options.append(Option(command=command, argument=each.id, effect=effect, label=each.id))
    if options:
        return await cards.offer(request, options)
    if request.named.is_empty and not (request.setting.ticket or request.setting.customer_id):
        raise request.not_done("which_ticket")
    raise NotDone(say(f"command.nothing_{state}_here"))


async def _charges_named(request: Request) -> list[Charge]:
    return [
        charge
        for charge_id, customer_id in request.named.charges.items()
        for charge in await books.of_customer(request.call.conn, customer_id, [charge_id])
        if charge.id == charge_id
    ]


async def _terms_of(request: Request, charge: Charge) -> dict[str, object]:
    customer = await customers.customer(request.call.conn, charge.customer_id)
    who = name_of(request.call.say, customer)
    return {"customer": who, "invoice": charge.id, "paid": charge.amount}
