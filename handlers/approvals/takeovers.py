"""Taking a ticket, by a command or a button."""

from uuid import uuid4

from db.approvals import interactions
from db.audit.actors import Actor
from db.core.connection import Connection, lock_until_commit
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets import tickets
from handlers.settings import Config


async def take_over(conn: Connection, config: Config, ticket_id: int, by: Actor) -> str | None:
    """The colleague who had it, if any. Both of them are then told, in its thread."""
    await lock_until_commit(conn, f"take:{ticket_id}")
    before = (await tickets.ticket(conn, ticket_id)).taken_by
    await interactions.take_over(conn, ticket_id, by)
    if before is None or before == by.name:
        return None
    text = config.say("own_words.changed_hands", name=by.name, before=before)
    notice = Notice(text=text, calls_on=(before, by.name))
    await deliveries.add(conn, notice, cause=f"take:{uuid4()}", ticket_id=ticket_id)
    return before
