"""A colleague's own words that ask for one of the company's actions."""

import json

from agent.actions import proposal
from agent.conversation.voice import customer_line
from db.actions import actions as stored
from db.approvals.interactions import Option
from db.billing import customers
from handlers.chat.commands import actions
from handlers.chat.commands.call import Call
from handlers.chat.own_words import cards
from handlers.chat.own_words.request import NotDone, Request
from handlers.chat.summaries import action_line


async def ask_for(request: Request) -> str:
    """Others still have to sign it, so a plain request for one customer needs no button."""
    call, reading, say = request.call, request.reading, request.call.say
    action, arguments = call.config.action_named(reading.ability), dict(reading.arguments)
    if action is None:
        raise NotDone(say("action.unknown", name=reading.ability))
    if not (found := await request.customers()):
        raise NotDone(say("action.which_customer", form=actions.form_of(call, action)))
    if fault := actions.fault_in(call, action, arguments):
        raise NotDone(fault)
    if reading.is_plain and len(found) == 1 and not request.named.is_loose:
        return await actions.propose(call, action, found[0], arguments)
    options = []
    for each in found:
        wish = proposal.of_declared(
            action, each.id, arguments, words="", language=say.language, earlier=()
        )
        terms = {"action": proposal.in_words(say, wish), "customer": customer_line(say, each)}
        options.append(
            Option(
                command="do",
                argument=json.dumps([action.name, each.id, arguments], ensure_ascii=False),
                effect=say("action.effect", **terms),
                label=f"{each.name[:20]} {each.id}",
            )
        )
    return await cards.offer(request, options)


async def show(request: Request) -> str:
    """Deciding one takes its card, and withdrawing one its id."""
    call, lines = request.call, []
    for customer in await request.customers():
        for each in await stored.of_customer(call.conn, customer.id, proposal.RECENTLY):
            if each.name == request.reading.ability:
                case = await stored.case_of(call.conn, each.id)
                lines.append(action_line(call.config, call.say, case))
    return "\n".join([*lines[-5:], call.say("action.only_shown" if lines else "action.none_found")])


async def confirmed(call: Call) -> str:
    name, customer_id, arguments = json.loads(call.argument)
    if (action := call.config.action_named(name)) is None:
        return call.say("action.unknown", name=name)
    customer = await customers.customer(call.conn, customer_id)
    return await actions.propose(call, action, customer, arguments)
