"""A message to the bot, from any platform: a command, or work for the staff's reader."""

from agent.language.text import clauses, language_of, normalise
from agent.staff.names import named_in
from agent.staff.patterns import is_plain_stop
from cards.wording import Phrasebook
from db.core.connection import Connection
from db.queue import jobs
from db.tickets import mentions
from handlers.chat import commands, threads
from handlers.chat.commands import money
from handlers.chat.events import AS_JSON, Mention
from handlers.chat.listening import ListeningContext
from handlers.context import Context


async def receive(context: Context, mention: Mention) -> None:
    if isinstance(context, ListeningContext):
        context.heard.put_nowait(mention)
        return
    async with context.db.transaction() as conn:
        if await mentions.add(conn, mention.key, mention.thread_key, mention.account):
            await threads.answer(conn, mention, await _answer(conn, context, mention))


async def _answer(conn: Connection, context: Context, mention: Mention) -> str:
    """What to say at once. Empty if a job will answer."""
    config = context.config()
    say, thread = config.say, mention.thread
    person = config.person(thread.platform, mention.user_id)
    if not mention.user_id:
        return say("notice.no_staff_id", chat=thread.chat_id)
    if answer := commands.for_anyone(config, mention, person):
        return answer
    if not mention.direct and not config.has_group(thread.platform, thread.chat_id):
        return say("notice.unknown_group", id=thread.chat_id)
    if person is None:
        return say("notice.stranger", id=mention.user_id)
    if not (mention.text or mention.quoted or mention.attachments):
        return say("notice.no_text")

    ticket = await threads.ticket_of(conn, mention)
    answer = await commands.for_staff(conn, context, mention, person, ticket)
    if answer is not None:
        return _without_pictures(answer, mention, say)
    # A stop waits for no worker and no model.
    is_plain = is_plain_stop(mention.text, in_a_tickets_thread=bool(ticket or mention.quoted))
    if is_plain and (await named_in(conn, mention.text)).is_empty:
        call = commands.call_for(conn, context, mention, person, ticket)
        answer = await commands.carry_out(money.stop_payouts, call, person)
        has_more = len(clauses(normalise(mention.text))) > 1
        return f"{answer}\n{call.say('own_words.nothing_else')}" if has_more else answer
    # It is read after whatever it may be answering: on its ticket, or else from its writer.
    lane = f"ticket:{ticket.id}" if ticket else f"mentions:{mention.account}"
    await jobs.read_mention(conn, lane, AS_JSON.dump_json(mention).decode())
    return ""


def _without_pictures(answer: str, mention: Mention, say: Phrasebook) -> str:
    """A command is carried out at once, and a reply to a customer takes no picture along."""
    if not any(each.kind == "picture" and not each.is_quoted for each in mention.attachments):
        return answer
    say = Phrasebook(language_of(answer[:300], han_weight=2) or say.language)
    return f"{answer}\n{say('picture.beside_a_command')}".lstrip()
