"""The job for a colleague's message: it says what is in their pictures, then answers the words."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from hashlib import sha256

from agent.language.text import language_of
from bot.jobs.pictures.reader import PictureReader
from cards.pictures import of_a_colleague
from cards.wording import Phrasebook
from db.outbox import deliveries
from db.tickets import mentions
from db.tickets.attachments import Attachment
from handlers.chat import threads
from handlers.chat.events import AS_JSON, Mention


async def read_mention(
    reader: PictureReader,
    answer: Callable[[int, str], Awaitable[None]],
    earlier_attempts: int,
    mention: str,
) -> None:
    written = AS_JSON.validate_json(mention)
    attached = [each for each in written.attachments if each.kind == "picture"]
    if not attached:
        return await answer(earlier_attempts, mention)

    cause = _cause_of(written, attached)
    async with reader.db.transaction() as conn:
        is_new = await deliveries.is_first(conn, cause)
    if is_new:
        written = await _say_what_they_show(reader, written, attached, cause, earlier_attempts)
    has_files = len(attached) < len(written.attachments)
    if written.text or written.quoted or written.pictures_show or has_files:
        return await answer(earlier_attempts, AS_JSON.dump_json(written).decode())
    async with reader.db.connection() as conn:
        await mentions.claim(conn, written.key)
    return None


async def _say_what_they_show(
    reader: PictureReader,
    mention: Mention,
    attached: Sequence[Attachment],
    cause: str,
    earlier_attempts: int,
) -> Mention:
    language = language_of(mention.text[:300], han_weight=2) or reader.config().language
    async with reader.db.connection() as conn:
        ticket = await threads.ticket_of(conn, mention)
    pictures = await reader.read(
        mention.thread.platform,
        attached,
        language,
        ticket_id=ticket.id if ticket else None,
        earlier_attempts=earlier_attempts,
    )
    async with reader.db.transaction() as conn:
        await threads.answer(conn, mention, of_a_colleague(Phrasebook(language), pictures), cause)
    return replace(mention, pictures_show=" ".join(each.gist for each in pictures if each.text))


def _cause_of(mention: Mention, attached: Sequence[Attachment]) -> str:
    """Every reply in a thread quotes its first message, whose pictures are read only once.

    A bare mention asks for them again.
    """
    same = repr([each.handle for each in attached]) if mention.text else mention.key
    return f"pictures:{sha256(same.encode()).hexdigest()}"
