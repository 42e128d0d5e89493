"""The job for a ticket's message: its pictures, then the agent, and then their links for staff."""

from dataclasses import replace

from agent.conversation.recall import excess_of
from agent.language.text import language_of
from agent.runner import Agent
from bot.clients.helpdesks.helpdesk import Helpdesk
from bot.jobs import tickets as ticket_jobs
from bot.jobs.pictures.reader import PictureReader
from cards.pictures import of_a_customer
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets import messages, tickets, turns
from db.tickets.messages import Message
from db.tickets.pictures import Picture


async def run_ticket(
    reader: PictureReader,
    agent: Agent,
    earlier_attempts: int,
    message_id: int,
    run_id: str | None = None,
) -> None:
    async with reader.db.connection() as conn:
        message = await messages.get(conn, message_id)
    if any(each.to_fetch for each in message.pictures):
        message = await _read(reader, message, earlier_attempts)
    await ticket_jobs.run(reader.db, agent, earlier_attempts, message_id, run_id)
    if message.pictures:
        await _show_to_staff(reader, message)


async def _read(reader: PictureReader, message: Message, earlier_attempts: int) -> Message:
    """What is read is stored, so a run that is repeated pays for no second description."""
    attachments = [each.to_fetch for each in message.pictures if each.to_fetch]
    async with reader.db.connection() as conn:
        ticket = await tickets.ticket(conn, message.ticket_id)
        # A flood costs no tokens, and nor does a ticket that a person has.
        is_left = ticket.taken_by or await excess_of(conn, reader.config(), ticket, message)
    pictures = [Picture() for _ in attachments]
    if not is_left:
        language = language_of(message.body[:500]) or reader.config().language
        pictures = await reader.read(
            ticket.source,
            attachments,
            language,
            ticket_id=ticket.id,
            earlier_attempts=earlier_attempts,
        )
    if isinstance(helpdesk := reader.downloads.sources.get(ticket.source), Helpdesk):
        links = map(helpdesk.link_to, attachments)
        pictures = [replace(each, link=link) for each, link in zip(pictures, links, strict=True)]
    async with reader.db.connection() as conn:
        await messages.set_pictures(conn, message.id, pictures)
    return replace(message, pictures=tuple(pictures))


async def _show_to_staff(reader: PictureReader, message: Message) -> None:
    """If one was not read, or a person has something to decide."""
    config = reader.config()
    async with reader.db.transaction() as conn:
        ticket = await tickets.ticket(conn, message.ticket_id)
        if await excess_of(conn, config, ticket, message) in ("ticket_again", "sender"):
            return
        if ticket.taken_by and not config.person_named(ticket.taken_by):
            return  # they work in the helpdesk, and see it there
        turn = await turns.turn_on(conn, message.id)
        is_for_a_person = turn is not None and turn.outcome in ("escalated", "proposed")
        if is_for_a_person or any(
            each.claims_a_payment or not each.text for each in message.pictures
        ):
            # A copy is routine, and so is folded when many customers send one at once.
            notice = Notice(text=of_a_customer(config.say, message.pictures), is_a_copy=True)
            await deliveries.add(conn, notice, cause=f"pictures:{message.id}", ticket_id=ticket.id)
