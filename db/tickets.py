"""Tickets, their messages, and the agent's turn on each message."""

from collections.abc import Sequence
from dataclasses import asdict

from psycopg import Rollback
from psycopg.types.json import Jsonb

from db import queue
from db.connection import Connection, insert, many, maybe, one, value
from db.records import Actor, Message, PastTicket, Step, Thread, Ticket, Turn

_TICKET = """
    SELECT id, source, external_id, subject, email, verified, customer_id,
           thread_platform, thread_chat_id, thread_message_id
    FROM tickets
"""
_MESSAGE = """
    SELECT id, ticket_id, body, received_at, email, verified, staff_name, staff_account
    FROM messages
"""
_TURN = """
    SELECT message_id, customer_id, category, outcome, language, reply, refund_id, offered,
           asked_on, summary
    FROM turns
"""


async def receive_from_customer(
    conn: Connection,
    *,
    source: str,
    delivery_id: str,
    external_id: str,
    subject: str,
    body: str,
    email: str | None,
    verified: bool,
) -> bool:
    """Commit a message with its job. False if this delivery was seen before."""
    async with conn.transaction():
        # The upsert locks the ticket, so its jobs are queued in the order of its messages.
        ticket_id = await value(
            conn,
            "INSERT INTO tickets (source, external_id, subject, email, verified)"
            " VALUES (%s, %s, %s, %s, %s) ON CONFLICT (source, external_id) DO UPDATE SET"
            " updated_at = now(), email = coalesce(tickets.email, excluded.email),"
            " verified = CASE WHEN lower(tickets.email) <> lower(excluded.email)"
            " THEN tickets.verified ELSE excluded.verified END RETURNING id",
            [source, external_id, subject, email or None, verified],
        )
        await _append(conn, ticket_id, f"{source}:{delivery_id}", body, email, verified, None)
        return True
    return False


async def receive_from_staff(
    conn: Connection, *, thread: Thread, delivery_id: str, body: str, staff: Actor
) -> bool:
    """Like `receive_from_customer`. A thread that has no ticket yet begins one."""
    async with conn.transaction():
        ticket_id = await value(
            conn,
            "UPDATE tickets SET updated_at = now()"
            " WHERE thread_platform = %(platform)s AND thread_message_id = %(message_id)s"
            " RETURNING id",
            asdict(thread),
        ) or await value(
            conn,
            "INSERT INTO tickets"
            " (source, external_id, thread_platform, thread_chat_id, thread_message_id)"
            " VALUES (%(platform)s, %(message_id)s, %(platform)s, %(chat_id)s, %(message_id)s)"
            " ON CONFLICT (source, external_id) DO UPDATE SET updated_at = now() RETURNING id",
            asdict(thread),
        )
        await _append(conn, ticket_id, f"{thread.platform}:{delivery_id}", body, None, True, staff)
        return True
    return False


async def _append(
    conn: Connection,
    ticket_id: int,
    delivery_key: str,
    body: str,
    email: str | None,
    verified: bool,
    staff: Actor | None,
) -> None:
    message_id = await value(
        conn,
        "INSERT INTO messages"
        " (ticket_id, delivery_key, body, email, verified, staff_name, staff_account)"
        " VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT (delivery_key) DO NOTHING RETURNING id",
        [
            ticket_id,
            delivery_key,
            body,
            email,
            verified,
            staff and staff.name,
            staff and staff.account,
        ],
    )
    if message_id is None:
        raise Rollback
    await queue.run_ticket(conn, ticket_id, message_id)


async def ticket(conn: Connection, ticket_id: int) -> Ticket:
    return await one(conn, Ticket, _TICKET + "WHERE id = %s", [ticket_id])


async def message(conn: Connection, message_id: int) -> Message:
    return await one(conn, Message, _MESSAGE + "WHERE id = %s", [message_id])


async def turn_on(conn: Connection, message_id: int) -> Turn | None:
    return await maybe(conn, Turn, _TURN + "WHERE message_id = %s", [message_id])


async def history(conn: Connection, before: Message, limit: int) -> list[tuple[Message, Turn]]:
    """The ticket's latest exchanges before this message, oldest first."""
    messages = await many(
        conn,
        Message,
        _MESSAGE + "WHERE ticket_id = %s AND id < %s ORDER BY id DESC LIMIT %s",
        [before.ticket_id, before.id, limit],
    )
    if not messages:
        return []
    by_id = {each.id: each for each in messages}
    turns = await many(
        conn, Turn, _TURN + "WHERE message_id = ANY(%s) ORDER BY message_id", [list(by_id)]
    )
    return [(by_id[turn.message_id], turn) for turn in turns]


async def past_tickets(
    conn: Connection, customer_id: str, besides: Ticket, limit: int
) -> list[PastTicket]:
    """Newest first. Only what the customer is known to have written: not staff, nor a stranger."""
    return await many(
        conn,
        PastTicket,
        """
        SELECT DISTINCT ON (tickets.id) received_at::date AS opened_on, category, outcome,
               left(body, 1000) AS first_message
        FROM tickets
        JOIN messages ON messages.ticket_id = tickets.id
            AND messages.verified AND staff_name IS NULL
        JOIN turns ON turns.message_id = messages.id AND turns.customer_id = tickets.customer_id
        WHERE tickets.customer_id = %s AND tickets.id <> %s
        ORDER BY tickets.id DESC, messages.id LIMIT %s
        """,
        [customer_id, besides.id, limit],
    )


async def record_turn(conn: Connection, ticket: Ticket, turn: Turn, steps: Sequence[Step]) -> None:
    await insert(conn, "turns", **asdict(turn), steps=Jsonb([asdict(step) for step in steps]))
    # Staff may turn a thread of their own to another customer; a customer's ticket stays theirs.
    if turn.customer_id and (ticket.began_in_chat or ticket.customer_id is None):
        await conn.execute(
            "UPDATE tickets SET customer_id = %s WHERE id = %s", [turn.customer_id, ticket.id]
        )


async def set_thread(conn: Connection, ticket_id: int, thread: Thread) -> None:
    await conn.execute(
        "UPDATE tickets SET thread_platform = %(platform)s, thread_chat_id = %(chat_id)s,"
        " thread_message_id = %(message_id)s WHERE id = %(id)s",
        {**asdict(thread), "id": ticket_id},
    )
