"""Reply to all: one text for an incident's tickets, previewed and then sent once to each."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import uuid4

from db.approvals import interactions
from db.audit import audit_log
from db.audit.actors import Actor
from db.bursts import bundles
from db.bursts.bundles import ARRIVALS, MAY_GET_A_MASS_REPLY
from db.core.connection import Connection, maybe, value
from db.outbox import deliveries
from db.outbox.payloads import BurstCard, Reply
from db.queue import jobs
from db.tickets import tickets
from db.tickets.tickets import Thread

PREFIX = "MR"
LONGEST_TEXT = 2000  # characters; any card can show this many whole
_BATCH = 50  # tickets that stay locked together


@dataclass(frozen=True, slots=True)
class MassReply:
    id: str
    bundle_id: str
    text: str
    ticket_ids: list[int]  # as they were at the preview
    customers: int
    written_by: str
    state: Literal["open", "sending", "sent", "discarded"]
    closed_by: str | None
    sent_to: int
    created_at: datetime

    @property
    def terms(self) -> list[str]:
        return [self.bundle_id, self.text, *map(str, self.ticket_ids)]


async def preview(
    conn: Connection, bundle_id: str, text: str, by: Actor, cause: str, to: Thread | None
) -> bool:
    """Posts the card that asks whether to send it. False if nobody is left to reply to."""
    reply_id = PREFIX + uuid4().hex[:12].upper()
    cursor = await conn.execute(
        f"""
        INSERT INTO mass_replies (id, bundle_id, text, written_by, ticket_ids, customers)
        SELECT %(id)s, %(bundle)s, %(text)s, %(by)s, array_agg(DISTINCT tickets.id),
               count(DISTINCT coalesce(customer_id, lower(email), label))
        FROM {ARRIVALS} WHERE bundle_id = %(bundle)s AND {MAY_GET_A_MASS_REPLY} HAVING count(*) > 0
        """,
        {"id": reply_id, "bundle": bundle_id, "text": text, "by": by.name},
    )
    if not cursor.rowcount:
        return False
    await audit_log.record(conn, "mass_reply.previewed", actor=by.name, id=reply_id)
    card = BurstCard(subject_id=reply_id, to=to)
    await deliveries.add(conn, card, cause=cause, ticket_id=None)
    return True


async def get(conn: Connection, reply_id: str, *, lock: bool = False) -> MassReply | None:
    sql = "SELECT * FROM mass_replies WHERE id = %s" + " FOR UPDATE" * lock
    return await maybe(conn, MassReply, sql, [reply_id])


async def confirm(conn: Connection, reply: MassReply, by: Actor) -> None:
    """A job sends it, since a click has to be answered within three seconds."""
    await _close(conn, reply, "sending", by)
    await jobs.send_mass_reply(conn, reply.id)


async def discard(conn: Connection, reply: MassReply, by: Actor) -> None:
    await _close(conn, reply, "discarded", by)
    await bundles.show_card(conn, reply.id)


async def send_some(conn: Connection, reply_id: str) -> bool:
    """Whether there may be more to send. Call it in a transaction."""
    reply = await get(conn, reply_id, lock=True)
    if reply is None or reply.state != "sending":
        return False
    # Locking a ticket checks it again, so a colleague who has just got there first keeps it.
    batch = await value(
        conn,
        f"""SELECT ARRAY(SELECT tickets.id FROM {ARRIVALS}
                         WHERE bundle_id = %s AND tickets.id = ANY(%s) AND {MAY_GET_A_MASS_REPLY}
                         ORDER BY tickets.id LIMIT {_BATCH} FOR NO KEY UPDATE OF tickets)""",
        [reply.bundle_id, reply.ticket_ids],
    )
    ticket_ids = sorted(set(batch))
    for ticket_id in ticket_ids:
        await _send_to(conn, reply, ticket_id)
    await conn.execute(
        "UPDATE mass_replies SET sent_to = sent_to + %s, state = %s WHERE id = %s",
        [len(ticket_ids), "sending" if ticket_ids else "sent", reply.id],
    )
    if not ticket_ids:
        await bundles.show_card(conn, reply.id)
        await bundles.show_card(conn, reply.bundle_id)
    return bool(ticket_ids)


async def _send_to(conn: Connection, reply: MassReply, ticket_id: int) -> None:
    by = Actor(reply.closed_by or reply.written_by, "")
    outgoing = Reply(
        text=reply.text, outcome="answered", sent_by=by.name, incident_id=reply.bundle_id
    )
    await deliveries.add(conn, outgoing, cause=f"{reply.id}:{ticket_id}", ticket_id=ticket_id)
    await audit_log.record(
        conn, "ticket.replied", actor=by.name, ticket_id=ticket_id, mass_reply=reply.id
    )
    await tickets.set_answered(conn, ticket_id)
    answered = await _cards_answered(conn, reply.bundle_id, ticket_id)
    for card in await interactions.still_open(conn, ticket_id, lock=True):
        if card.id in answered:
            is_a_draft = isinstance(card.content, Reply)
            await interactions.close(conn, card, "overtaken" if is_a_draft else "answered", by)


async def _cards_answered(conn: Connection, bundle_id: str, ticket_id: int) -> list[str]:
    """Those in the incident. A hand-over stays if the customer has since written more."""
    sql = """SELECT ARRAY(
        SELECT interaction_id FROM arrivals JOIN interactions ON interactions.id = interaction_id
        WHERE bundle_id = %(bundle)s AND arrivals.ticket_id = %(ticket)s
          AND (content ->> 'kind' = 'reply' OR message_id = (
               SELECT max(id) FROM messages
               WHERE ticket_id = %(ticket)s AND staff_name IS NULL)))"""
    found: list[str] = await value(conn, sql, {"bundle": bundle_id, "ticket": ticket_id})
    return found


async def _close(conn: Connection, reply: MassReply, state: str, by: Actor) -> None:
    sql = "UPDATE mass_replies SET state = %s, closed_by = %s WHERE id = %s"
    await conn.execute(sql, [state, by.name, reply.id])
    await audit_log.record(
        conn, f"mass_reply.{state}", actor=by.name, id=reply.id, tickets=len(reply.ticket_ids)
    )
