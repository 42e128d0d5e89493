"""Tickets: finding one, its thread in the support group, and who has it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, Params, as_jsonb, insert, parsed

Platform = Literal["feishu", "dingtalk"]


STAFF_SOURCES = (*get_args(Platform), "api")  # of tickets with no customer to reply to


HelpdeskName = Literal["zendesk", "chatwoot", "zammad"]


@dataclass(frozen=True, slots=True)
class Thread:
    platform: Platform
    chat_id: str  # `user:ID` for a direct chat that has no id of its own
    message_id: str = ""  # of its first message; without one, just the chat
    reply_url: str | None = None  # DingTalk's temporary address for answering
    reply_until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Ticket:
    id: int
    source: str
    external_id: str
    subject: str = ""
    email: str | None = None
    verified: bool = True
    customer_id: str | None = None
    thread: Thread | None = None
    taken_by: str | None = None

    @property
    def began_with_staff(self) -> bool:
        return self.source in STAFF_SOURCES

    @property
    def helpdesk(self) -> HelpdeskName | None:
        return next((name for name in get_args(HelpdeskName) if name == self.source), None)

    @property
    def label(self) -> str:
        """What staff call it. A platform's message id is too long to read out."""
        if self.helpdesk:  # each of them counts from one
            return f"{self.source}-{self.external_id}"
        return f"G{self.id}" if self.began_with_staff else self.external_id


async def open_for_staff(conn: Connection, external_id: str, customer_id: str | None) -> Ticket:
    """One that begins over the API or MCP."""
    row = await insert(
        conn, "tickets", source="api", external_id=external_id, customer_id=customer_id
    )
    return Ticket(row["id"], "api", external_id, customer_id=customer_id)


async def of_helpdesk(
    conn: Connection, helpdesk: str, external_id: str, subject: str, email: str | None
) -> Ticket:
    """The ticket, made if it is new, and locked until we commit."""
    (found,) = await parsed(
        conn,
        Ticket,
        "INSERT INTO tickets (source, external_id, subject, email, verified)"
        " VALUES (%s, %s, %s, %s, false) ON CONFLICT (source, external_id)"
        " DO UPDATE SET email = coalesce(tickets.email, excluded.email) RETURNING *",
        [helpdesk, external_id, subject, email],
    )
    return found


async def ticket(conn: Connection, ticket_id: int) -> Ticket:
    (found,) = await parsed(conn, Ticket, "SELECT * FROM tickets WHERE id = %s", [ticket_id])
    return found


async def find(conn: Connection, ticket_id: int) -> Ticket | None:
    return await _first(conn, "SELECT * FROM tickets WHERE id = %s", [ticket_id])


async def labelled(conn: Connection, label: str) -> Ticket | None:
    number = int(label[1:]) if re.fullmatch(r"[Gg][0-9]{1,15}", label) else None
    helpdesk, _, its_id = label.lower().partition("-")
    return await _first(
        conn,
        "SELECT * FROM tickets WHERE source = 'webhook' AND lower(external_id) = lower(%s)"
        " OR id = %s AND source = ANY(%s) OR (source, external_id) = (%s, %s)"
        " ORDER BY external_id = %s DESC",
        [label, number, list(STAFF_SOURCES), helpdesk, its_id, label],
    )


async def linked_to(
    conn: Connection, platform: Platform, message_ids: Sequence[str]
) -> Ticket | None:
    return await _first(
        conn,
        "SELECT tickets.* FROM chat_messages JOIN tickets ON tickets.id = ticket_id"
        " WHERE platform = %s AND message_id = ANY(%s)",
        [platform, list(message_ids)],
    )


async def last_asked_of(conn: Connection, staff: Actor) -> Ticket | None:
    """The ticket of this person's latest message, if we answered with a question just now."""
    return await _first(
        conn,
        """
        SELECT tickets.*
        FROM (SELECT * FROM messages WHERE staff_account = %s ORDER BY id DESC LIMIT 1) latest
        JOIN tickets ON tickets.id = latest.ticket_id
        JOIN turns ON turns.message_id = latest.id
        WHERE received_at > now() - interval '30 minutes' AND outcome = 'asked'
        """,
        [staff.account],
    )


async def _first(conn: Connection, sql: str, params: Params) -> Ticket | None:
    return next(iter(await parsed(conn, Ticket, f"{sql} LIMIT 1", params)), None)


async def change_requester(conn: Connection, ticket_id: int, email: str) -> None:
    sql = "UPDATE tickets SET email = %s, verified = false, customer_id = NULL WHERE id = %s"
    await conn.execute(sql, [email, ticket_id])


async def set_thread(conn: Connection, ticket_id: int, thread: Thread) -> None:
    await conn.execute(
        "UPDATE tickets SET thread = %s WHERE id = %s", [as_jsonb(thread), ticket_id]
    )


async def link(conn: Connection, ticket_id: int, platform: Platform, *message_ids: str) -> None:
    await conn.execute(
        "INSERT INTO chat_messages SELECT %s, unnest(%s::text[]), %s ON CONFLICT DO NOTHING",
        [platform, [each for each in message_ids if each], ticket_id],
    )


async def set_taken(conn: Connection, ticket_id: int, by: Actor, *, taken: bool) -> None:
    await conn.execute(
        "UPDATE tickets SET taken_by = %s WHERE id = %s", [by.name if taken else None, ticket_id]
    )
    action = "ticket.taken_over" if taken else "ticket.handed_back"
    await audit_log.record(conn, action, actor=by.name, ticket_id=ticket_id, account=by.account)
