"""The job that reads a colleague's message, and answers it exactly once."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from agent.context import Context as AgentContext
from agent.conversation.situation import QUESTION_LIFE
from agent.llm.session import ModelSession
from agent.settings import AgentConfig, Person
from agent.staff import parts, readers
from agent.staff.meaning import Kind, Reading
from agent.staff.names import Named, add_partly_named, named_in
from agent.staff.readers import Setting
from agent.trace import Trace
from agent.understanding.abilities import open_to
from cards.wording import excerpt
from db.actions import skill_memory
from db.billing import customers
from db.core.connection import Connection
from db.tickets import mentions, turns
from db.tickets.tickets import Ticket
from handlers.chat import commands, threads
from handlers.chat.events import AS_JSON, Mention
from handlers.chat.own_words import actions, looking, offering, reports, skills, writing
from handlers.chat.own_words.pictures import with_pictures
from handlers.chat.own_words.request import NotDone, Request
from handlers.chat.own_words.skills import Download
from handlers.context import Context

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_HEADING = re.compile(r"[^\n]* · (\S+?)(?: · VIP)?$", re.MULTILINE)  # of a customer's look-up

_AT_ONCE: dict[Kind, Callable[[Request], Awaitable[str]]] = {
    Kind.PENDING: looking.pending,
    Kind.STATUS: looking.status,
    Kind.CHECK: looking.check,
    Kind.REPORT: reports.report,
    Kind.TEACH: offering.teach,
    Kind.STOP_PAYOUTS: offering.stop_payouts,
    Kind.RESUME_PAYOUTS: offering.resume_payouts,
    Kind.REFUND: offering.refund,
    Kind.EXCEPTION: offering.exception,
    Kind.WITHDRAW: offering.withdraw,
    Kind.REISSUE: offering.reissue,
    Kind.CLAIM: offering.claim,
    Kind.HAND_BACK: offering.hand_back,
    Kind.REPLY: offering.reply,
    Kind.ACTION: actions.ask_for,
    Kind.ACTION_STATUS: actions.show,
    Kind.PASS_ON: offering.pass_on,
    Kind.ANSWER: offering.pass_on,
}
# These may wait for a model, which is never done inside a transaction.
_WRITTEN = {
    Kind.LOOK_UP: writing.look_up,
    Kind.ASK_HELP_CENTRE: writing.help_centre,
    Kind.SUMMARISE: writing.summary,
    Kind.DRAFT_REPLY: writing.draft,
}


async def answer(
    context: Context, agent: AgentContext, download: Download, earlier_attempts: int, mention: str
) -> None:
    written = AS_JSON.validate_json(mention)
    person = context.config().person(written.thread.platform, written.user_id)
    if person is None or earlier_attempts >= _ATTEMPTS:
        log.error("Message %s could not be answered", written.key)
        async with context.db.transaction() as conn:
            if await mentions.claim(conn, written.key):
                await threads.answer(conn, written, context.config().say("own_words.failed"))
        return

    async with context.db.connection() as conn:
        setting, asking = await _setting_of(conn, written)
        setting = await _with_abilities(conn, context.config(), person, written, setting)
        named = await _named_in(conn, written.text, setting)
    model = ModelSession(agent.models, agent.db, agent.config(), Trace(), None, is_for_staff=True)
    reading = with_pictures(await readers.read(written.text, named, setting, model), written)
    left_out = await asyncio.to_thread(parts.left_out, written.text, named, reading)
    if left_out:
        written = replace(written, text=parts.without(left_out, written.text))
        reading = replace(reading, is_plain=False)
        async with context.db.connection() as conn:
            own = await _named_in(conn, written.text, setting)
        # In "look up 吴磊, then refund him", the part that is left out has the name.
        named = replace(named, text=own.text) if own.is_empty else own

    async def claim(conn: Connection) -> bool:
        """False if an earlier attempt has answered it."""
        is_first = await mentions.claim(conn, written.key)
        if is_first and setting.skill_memory:
            await skill_memory.move_on(conn, skills.conversation_of(written))
        return is_first

    async def request_on(conn: Connection) -> Request:
        call = commands.call_for(conn, context, written, person, setting.ticket)
        subject = await _subject_of(conn, written, reading, named, setting)
        return Request(call, person, reading, subject, setting, asking)

    async def finish(conn: Connection, text: str) -> None:
        if left_out:
            say = commands.call_for(conn, context, written, person, None).say
            quoted = (say("own_words.part", words=excerpt(each, 60)) for each in left_out)
            text = f"{text}\n{say('own_words.left_out', parts=say.listing(quoted))}".lstrip()
        await threads.answer(conn, written, text)

    act = _AT_ONCE.get(reading.kind, looking.say_so)
    try:
        if prepare := _WRITTEN.get(reading.kind):
            async with context.db.connection() as conn:
                write = await prepare(_checked(await request_on(conn)))
            act = await write(agent, model)
        elif reading.kind is Kind.SKILL:
            async with context.db.connection() as conn:
                request = await request_on(conn)
                customer = await skills.customer_meant(request)
            act = await skills.consult(request, customer, agent.skill_host, download)
        async with context.db.transaction() as conn:
            if await claim(conn):
                await finish(conn, await act(_checked(await request_on(conn))))
    except NotDone as why:
        async with context.db.transaction() as conn:
            if await claim(conn):
                await finish(conn, str(why))


def _checked(request: Request) -> Request:
    """An id that is nobody's must not fall on the thread's own ticket or customer."""
    has_no_subject = (Kind.NOTHING, Kind.TEACH, Kind.ASK_HELP_CENTRE, Kind.STOP_PAYOUTS)
    is_for_the_agent = request.reading.kind in (Kind.PASS_ON, Kind.ANSWER, Kind.SKILL)
    if request.named.unknown and not (is_for_the_agent or request.reading.kind in has_no_subject):
        raise request.not_done("not_found", name=excerpt(request.named.unknown[0], 40))
    return request


async def _named_in(conn: Connection, text: str, setting: Setting) -> Named:
    named = await named_in(conn, text)
    if named.is_empty and not (setting.ticket and setting.customer_id):
        await add_partly_named(conn, named)
    return named


async def _subject_of(
    conn: Connection, mention: Mention, reading: Reading, named: Named, setting: Setting
) -> Named:
    """Of all that it names, what the reading is about."""
    if reading.about is not None:
        about = await _named_in(conn, reading.about, setting)
        if reading.kind is Kind.REPLY:
            return about
        # A model may pick between two of a kind. It may not drop the charge beside a name.
        is_a_choice = len(named.words) > len(set(named.words.values()))
        if is_a_choice and not about.is_empty:
            return replace(about, text=named.text, is_loose=True)
    if named.is_empty and mention.quoted and reading.kind is not Kind.REPLY:
        return replace(await named_in(conn, mention.quoted), text=named.text)
    return named


async def _setting_of(conn: Connection, mention: Mention) -> tuple[Setting, Ticket | None]:
    """And the ticket on which a question of ours is open."""
    ticket = asking = await threads.ticket_of(conn, mention)
    if not (ticket or mention.is_threaded or mention.quoted or mention.replies_to):
        # With no thread to go by, only their very next message can answer our question.
        asking = await mentions.ticket_that_asked(conn, mention.key)
    if not (asking and asking.thread and asking.thread.chat_id == mention.thread.chat_id):
        asking = None
    question = asking and await turns.question_to(conn, asking.id, mention.account, QUESTION_LIFE)
    customer_id = ticket.customer_id if ticket else await _customer_looked_up(conn, mention)
    setting = Setting(ticket, customer_id, question or "", mention.quoted)
    return setting, asking if question else None


async def _with_abilities(
    conn: Connection, config: AgentConfig, person: Person, mention: Mention, setting: Setting
) -> Setting:
    conversation = skills.conversation_of(mention)
    kept = (
        await skill_memory.recall(conn, conversation, skills.MEMORY_LIFE) if config.skills else []
    )
    return replace(
        setting,
        abilities=open_to(config, person.roles),
        skill_memory=kept,
        file_names=[each.name for each in mention.attachments if each.kind == "file"],
    )


async def _customer_looked_up(conn: Connection, mention: Mention) -> str | None:
    """In this thread, or in the answer of ours that it quotes."""
    if len(ids := _HEADING.findall(mention.bots_words.partition("\n")[0])) == 1:
        found = await customers.customers_at(conn, f"id:{ids[0]}")
        return found[0].id if found else None
    quoted = (f"{mention.thread.platform}:{each}" for each in mention.replies_to)
    return await mentions.customer_in(conn, [mention.thread_key, *quoted])
