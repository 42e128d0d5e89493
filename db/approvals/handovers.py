"""A ticket's one open hand-over card, and the reply that is sent from it."""

from uuid import UUID

from db.approvals import interactions
from db.approvals.interactions import Interaction
from db.audit.actors import Actor
from db.core.connection import Connection, value
from db.outbox import deliveries
from db.outbox.payloads import Handover, Reply
from db.queue import jobs

_MOST_EARLIER_REASONS = 3


async def open_card(conn: Connection, key: UUID, ticket_id: int, handover: Handover) -> str:
    """Once for each key. It replaces the ticket's open card, as an update would alert nobody."""
    if await interactions.get(conn, interactions.id_for(key)) is None:
        for older in reversed(await interactions.open_handovers(conn, ticket_id)):
            assert isinstance(older.content, Handover)
            was_answered = await is_answered_since(conn, older)
            handover = _after(older.content, handover, was_answered=was_answered)
            await interactions.close(conn, older, "replaced", None)
    return await interactions.open_once(conn, key, ticket_id, handover)


def _after(older: Handover, newer: Handover, *, was_answered: bool) -> Handover:
    """A call for news must not hide why the ticket was handed over, or what might answer it."""
    reasons = dict.fromkeys((*older.earlier_reasons, older.reason, *newer.earlier_reasons))
    kept: dict[str, object] = {
        "earlier_reasons": [each for each in reasons if each != newer.reason][
            :_MOST_EARLIER_REASONS
        ],
        "refund_state": newer.refund_state or (None if was_answered else older.refund_state),
    }
    if not newer.is_a_question:
        kept["tried"] = tuple(dict.fromkeys(older.tried + newer.tried))[:6]
        kept["suggested_reply"] = "" if was_answered else older.suggested_reply
    return Handover.model_validate(newer.model_dump() | kept)


async def is_answered_since(conn: Connection, card: Interaction) -> bool:
    """Whether a colleague has written to the customer since. It locks the ticket."""
    sql = """SELECT answered_at > interactions.created_at
             FROM interactions JOIN tickets ON tickets.id = ticket_id
             WHERE interactions.id = %s FOR NO KEY UPDATE OF tickets"""
    return bool(await value(conn, sql, [card.id]))


async def send_reply(
    conn: Connection, card: Interaction, handover: Handover, by: Actor, edited: str | None
) -> None:
    assert card.ticket_id, "a hand-over has a ticket"
    reply = Reply(text=edited or handover.suggested_reply, outcome="answered", sent_by=by.name)
    await deliveries.add(conn, reply, cause=f"sent:{card.id}", ticket_id=card.ticket_id)
    await interactions.close(conn, card, "sent", by, edited)
    await interactions.mark_answered(conn, card.ticket_id, by)
    if edited:  # the suggestion is in the help centre already
        await jobs.offer_reply(conn, card.ticket_id, edited)
