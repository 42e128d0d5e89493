"""A colleague's message that is for a skill."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from agent.actions import outcome, proposal
from agent.actions.proposal import Unsignable
from agent.skills import running
from agent.skills.desk import GuardedDesk
from agent.skills.hosting import Host
from agent.skills.loading import intent_named
from cards.wording import Phrasebook
from db.actions import actions, files, skill_memory
from db.actions.actions import AlreadyOpen
from db.billing.customers import Customer
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.payloads import FileMessage
from db.tickets.attachments import Downloaded, NotDownloaded
from handlers.chat import threads
from handlers.chat.events import Mention
from handlers.chat.own_words.request import NotDone, Request
from supportpilot.skills import Asker, File, Proposal, Reply

# A chat has no end, so "it" must not mean what they asked about yesterday.
MEMORY_LIFE = timedelta(hours=2)
_SLOW_SECONDS = 10

Download = Callable[[Mention], Awaitable[Sequence[Downloaded | NotDownloaded]]]  # its files
Act = Callable[[Request], Awaitable[str]]


def conversation_of(mention: Mention) -> str:
    return f"{mention.account}:{mention.thread.chat_id}"


async def customer_meant(request: Request) -> Customer | None:
    """Only if there is no doubt who it is, since a skill may judge them."""
    found, named = await request.customers(), request.named
    return found[0] if len(found) == 1 and not (named.unknown or named.is_loose) else None


async def consult(
    request: Request, customer: Customer | None, host: Host, download: Download
) -> Act:
    """Runs the skill, with no connection held. What it returns makes the reply real."""
    call, person, mention = request.call, request.person, request.call.mention
    found = intent_named(call.config, request.reading.ability, person.roles)
    if found is None:
        raise NotDone(call.say("skill.not_allowed"))
    skill, intent = found
    desk = host.desk(skill, Asker(person.name, person.roles), call.say.language, customer=customer)
    desk.text, desk.quoted = mention.text, mention.quoted
    for each in await download(mention) if intent.files else ():
        if isinstance(each, NotDownloaded):
            why = call.say(f"skill.file_{each.why}", most=running.LARGEST_FILE >> 20)
            raise NotDone(call.say("skill.no_file", why=why))
        desk.files = [*desk.files, File(each.name, each.content)]
    desk.remember(request.setting.skill_memory)
    saying_so = asyncio.create_task(_say_that_it_is_slow(host.db, mention, call.say))
    try:
        reply = await running.answer(desk, intent)
    except running.Broken:
        raise NotDone(call.say("skill.broken", skill=skill.name)) from None
    finally:
        saying_so.cancel()

    async def act(request: Request) -> str:
        await skill_memory.keep(request.call.conn, host.memory_of(desk, conversation_of(mention)))
        lines = [reply.text, reply.hand_over]
        if reply.proposal:
            lines.append(await _propose(request, desk, reply, reply.proposal))
        else:
            await _send_files(request, desk, reply)
        return "\n".join(filter(None, lines))

    return act


async def _say_that_it_is_slow(db: Database, mention: Mention, say: Phrasebook) -> None:
    await asyncio.sleep(_SLOW_SECONDS)
    async with db.connection() as conn:
        await threads.answer(conn, mention, say("skill.working"), f"working:{mention.key}")


async def _propose(request: Request, desk: GuardedDesk, reply: Reply, wanted: Proposal) -> str:
    call, say = request.call, request.call.say
    wish, roles = proposal.of_a_skill(call.config, desk, wanted)
    try:
        to_sign = proposal.signers_for(call.config, roles, [call.staff])
        wish = replace(wish, asked_in=call.mention.thread)
        made = await proposal.submit(call.conn, wish, to_sign, reply.files)
    except Unsignable as why:
        await _send_files(request, desk, reply)
        return say("action.unsignable", roles=why.roles_in(say))
    except AlreadyOpen as again:
        await _send_files(request, desk, reply)
        return say("action.already_open", id=again.action.id)
    case = await actions.case_of(call.conn, made.id)
    return say("action.proposed", action=outcome.summary(say, case))


async def _send_files(request: Request, desk: GuardedDesk, reply: Reply) -> None:
    call, customer_id = request.call, desk.customer.id if desk.customer else None
    for each in reply.files:
        stored = await files.add(
            call.conn, each.name, each.content, made_for=[call.staff.name], customer_id=customer_id
        )
        message = FileMessage(file_id=stored.id, to=call.mention.thread, language=desk.language)
        await deliveries.add(call.conn, message, cause=f"file:{stored.id}", ticket_id=None)
