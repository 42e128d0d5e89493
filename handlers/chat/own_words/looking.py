"""Readings that only look, and so are simply done."""

from agent.conversation.voice import customer_line
from agent.staff.meaning import Kind
from agent.staff.patterns import has
from db.billing import books
from handlers.chat import threads
from handlers.chat.commands import lookups
from handlers.chat.own_words import cards
from handlers.chat.own_words.request import Request

_MOST = 3  # answers to one message


async def pending(request: Request) -> str:
    return await request.run(lookups.pending)


async def status(request: Request) -> str:
    named = request.named
    is_of_a_ticket = named.tickets or (named.is_empty and request.setting.ticket)
    if not is_of_a_ticket and (found := await request.refunds()):
        ids = [each.id for each in reversed(found)]
    elif named.charges or (named.customers and has("refund", named.text)):
        names = request.call.say.listing(each.name for each in await request.customers())
        return request.call.say("own_words.no_refund", names=names)
    else:
        ids = [each.label for each in await request.tickets()]
    answers = [await request.run(lookups.status, each) for each in ids[:_MOST]]
    return "\n\n".join([*answers, *_not_shown(request, ids)])


async def check(request: Request) -> str:
    say, charge_ids = request.call.say, list(request.named.charges)
    if charge_ids:
        verdicts = [await request.run(lookups.refundable, each) for each in charge_ids[:_MOST]]
        return "\n".join(
            [*verdicts, *_not_shown(request, charge_ids), say("own_words.only_checked")]
        )
    found = await request.customers()
    if not found:
        raise request.not_done("which_customer")
    lines = []
    for customer in found[:_MOST]:
        paid = [c for c in await books.of_customer(request.call.conn, customer.id) if c.was_paid]
        lines.append(customer_line(say, customer))
        lines += [await request.run(lookups.refundable, each.id) for each in paid[-_MOST:]]
    lines += _not_shown(request, [each.name for each in found])
    return "\n".join([*lines, say("own_words.only_checked")])


def _not_shown(request: Request, names: list[str]) -> list[str]:
    say, rest = request.call.say, names[_MOST:]
    return [say("own_words.not_shown", names=say.listing(rest[:12]))] if rest else []


async def look_up(request: Request) -> str:
    found = await request.customers()
    if len(found) > 1:
        return await cards.offer(
            request, [cards.for_customer(request, "look_up", c) for c in found]
        )
    return await request.run(lookups.customer, found[0].id)


async def say_so(request: Request) -> str:
    """For what has to be asked in a form of its own, and for what asks for nothing."""
    call, kind, ticket = request.call, request.reading.kind, request.setting.ticket
    if kind is Kind.HELP:
        return call.say("command.help")
    if kind is not Kind.NOTHING:
        return call.say(f"own_words.form_{kind}")
    if request.setting.file_names and not call.mention.text:
        return call.say("notice.no_text")
    if ticket is None:
        return call.say("own_words.nothing")
    await threads.tie(call.conn, call.mention, ticket)
    text = request.named.text
    is_about_a_pause = has("halt", text) and has("refund", text)
    return call.say("own_words.nothing_stopped" if is_about_a_pause else "own_words.nothing")
