"""A message to the bot, from any platform."""

from cards.wording import Phrasebook
from db import outbox, tickets
from db.outgoing import Notice
from db.records import Actor
from handlers.context import Context
from handlers.events import Mention


async def receive(context: Context, mention: Mention) -> None:
    config, thread = context.config(), mention.thread
    say = Phrasebook(config.language)
    person = config.person(thread.platform, mention.user_id)

    async with context.db.transaction() as conn:
        if not mention.direct and not config.has_group(thread.platform, thread.chat_id):
            text = say("notice.unknown_group", id=thread.chat_id)
        elif person is None:
            text = say("notice.stranger", id=mention.user_id)
        elif not mention.text:
            text = say("notice.no_text")
        else:
            staff = Actor(person.name, f"{thread.platform}:{mention.user_id}")
            await tickets.receive_from_staff(
                conn, thread=thread, delivery_id=mention.message_id, body=mention.text, staff=staff
            )
            return
        cause = f"{thread.platform}:{mention.message_id}"
        await outbox.add(conn, Notice(text=text, to=thread), cause=cause, ticket_id=None)
