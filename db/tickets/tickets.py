"""Tickets: finding one, its thread in the support group, and who has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, as_jsonb, maybe, one
from db.core.writes import Write, write

# Where a ticket began. Its `source` says on which platform or helpdesk.
Origin = Literal["webhook", "helpdesk", "chat", "api"]
STAFF_ORIGINS = ["chat", "api"]  # of tickets with no customer to reply to

# How a ticket has ended so far. The last two are final, and "person" outranks the other.
Resolution = Literal["no_answer", "resolved", "asked_again", "person"]


@dataclass(frozen=True, slots=True)
class Thread:
    platform: str
    chat_id: str  # `user:ID` for a direct chat that has no id of its own
    message_id: str = ""  # of its first message; without one, just the chat
    reply_url: str | None = None  # DingTalk's temporary address for answering
    reply_until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Ticket:
    id: int
    origin: Origin
    source: str = ""
    external_id: str = ""
    label: str = ""  # what staff call it
    subject: str = ""
    email: str | None = None
    verified: bool = True
    customer_id: str | None = None
    thread: Thread | None = None
    taken_by: str | None = None
    resolution: Resolution = "no_answer"

    @property
    def began_with_staff(self) -> bool:
        return self.origin in STAFF_ORIGINS

    @property
    def is_on_a_helpdesk(self) -> bool:
        return self.origin == "helpdesk"

    @property
    def is_for_a_program(self) -> bool:
        """Which reads its answers for itself, and may pass on anyone's words."""
        return self.origin == "api"


async def open_for_staff(conn: Connection, external_id: str, customer_id: str | None) -> Ticket:
    """One that begins over the API or MCP."""
    sql = """INSERT INTO tickets (origin, source, external_id, customer_id)
             VALUES ('api', 'api', %s, %s) RETURNING *"""
    return await one(conn, Ticket, sql, [external_id, customer_id])


async def of_helpdesk(
    conn: Connection, helpdesk: str, external_id: str, subject: str, email: str | None
) -> Ticket:
    """The ticket, made if it is new, and locked until we commit."""
    return await one(
        conn,
        Ticket,
        "INSERT INTO tickets (origin, source, external_id, subject, email, verified)"
        " VALUES ('helpdesk', %s, %s, %s, %s, false) ON CONFLICT (source, external_id)"
        " DO UPDATE SET email = coalesce(tickets.email, excluded.email) RETURNING *",
        [helpdesk, external_id, subject, email],
    )


async def ticket(conn: Connection, ticket_id: int) -> Ticket:
    return await one(conn, Ticket, "SELECT * FROM tickets WHERE id = %s", [ticket_id])


async def find(conn: Connection, ticket_id: int) -> Ticket | None:
    return await maybe(conn, Ticket, "SELECT * FROM tickets WHERE id = %s", [ticket_id])


async def labelled(conn: Connection, label: str) -> Ticket | None:
    sql = "SELECT * FROM tickets WHERE lower(label) = lower(%s) ORDER BY label = %s DESC"
    return await maybe(conn, Ticket, sql, [label, label])


async def linked_to(conn: Connection, platform: str, message_ids: Sequence[str]) -> Ticket | None:
    return await maybe(
        conn,
        Ticket,
        "SELECT tickets.* FROM chat_messages JOIN tickets ON tickets.id = ticket_id"
        " WHERE platform = %s AND message_id = ANY(%s) ORDER BY array_position(%s, message_id)",
        [platform, list(message_ids), list(message_ids)],
    )


async def latest_of(conn: Connection, customer_id: str) -> Ticket | None:
    """Of those that the customer opened."""
    sql = "SELECT * FROM tickets WHERE customer_id = %s AND origin <> ALL(%s) ORDER BY id DESC"
    return await maybe(conn, Ticket, f"{sql} LIMIT 1", [customer_id, STAFF_ORIGINS])


async def change_requester(conn: Connection, ticket_id: int, email: str) -> None:
    sql = "UPDATE tickets SET email = %s, verified = false, customer_id = NULL WHERE id = %s"
    await conn.execute(sql, [email, ticket_id])


async def set_thread(conn: Connection, ticket_id: int, thread: Thread) -> None:
    await conn.execute(
        "UPDATE tickets SET thread = %s WHERE id = %s", [as_jsonb(thread), ticket_id]
    )


async def link(conn: Connection, ticket_id: int, platform: str, *message_ids: str) -> None:
    await conn.execute(
        "INSERT INTO chat_messages SELECT %s, unnest(%s::text[]), %s ON CONFLICT DO NOTHING",
        [platform, [each for each in message_ids if each], ticket_id],
    )


async def set_taken(conn: Connection, ticket_id: int, by: Actor, *, taken: bool) -> None:
    await conn.execute(
        "UPDATE tickets SET taken_by = %s WHERE id = %s", [by.name if taken else None, ticket_id]
    )
    if taken:
        await set_resolution(conn, ticket_id, "person")
    action = "ticket.taken_over" if taken else "ticket.handed_back"
    await audit_log.record(conn, action, actor=by.name, ticket_id=ticket_id, account=by.account)


async def set_answered(conn: Connection, ticket_id: int) -> None:
    """A colleague has written to the customer."""
    sql = "UPDATE tickets SET answered_at = now(), resolution = 'person' WHERE id = %s"
    await conn.execute(sql, [ticket_id])


async def set_resolution(conn: Connection, ticket_id: int, resolution: Resolution) -> None:
    await write(conn, setting_resolution(ticket_id, resolution))


def setting_resolution(ticket_id: int, resolution: Resolution) -> Write:
    return Write(
        """resolved AS (UPDATE tickets SET resolution = %(new)s WHERE id = %(id)s
                        AND resolution NOT IN (%(new)s, 'person')
                        AND (resolution <> 'asked_again' OR %(new)s = 'person'))""",
        {"id": ticket_id, "new": resolution},
    )
