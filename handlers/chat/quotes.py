"""A message that quotes or forwards another, whose words the platform may not give us."""

from collections.abc import Sequence
from dataclasses import dataclass

from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets import tickets
from handlers.chat import mentions
from handlers.chat.events import Mention
from handlers.context import Context


@dataclass(frozen=True, slots=True)
class UnreadQuote:
    message_id: str  # of the message whose words are missing
    cause: str = ""  # if the platform gave one


async def is_wanted(context: Context, mention: Mention, known_as: Sequence[str]) -> bool:
    """Whether the quote matters: we serve this person, and it is not part of a ticket already."""
    config, thread = context.config(), mention.thread
    is_our_chat = mention.direct or config.has_group(thread.platform, thread.chat_id)
    if not is_our_chat or config.person(thread.platform, mention.user_id) is None:
        return False
    async with context.db.connection() as conn:
        return await tickets.linked_to(conn, thread.platform, list(known_as)) is None


async def receive_without(context: Context, mention: Mention, quote: UnreadQuote) -> None:
    """Say that the quote was not read, and go on with the person's own words, if there are any."""
    say, platform = context.config().say, mention.thread.platform
    text = "\n".join(filter(None, [say("notice.quote_unread"), quote.cause]))
    # Every reply in a thread quotes its first message, so that is owned up to only once.
    about = quote.message_id if mention.text else mention.message_id
    async with context.db.transaction() as conn:
        notice = Notice(text=text, to=mention.thread)
        await deliveries.add(conn, notice, cause=f"unread:{platform}:{about}", ticket_id=None)
    if mention.text or mention.attachments:
        await mentions.receive(context, mention)
