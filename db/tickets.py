"""Tickets, their messages, and the agent's turn on each message."""

from dataclasses import asdict

from psycopg import Rollback

from db import queue
from db.connection import Connection, many, maybe, one, value
from db.records import Actor, Message, Thread, Ticket, Turn

_TICKET = """
    SELECT id, source, external_id, subject, customer_id,
           thread_platform, thread_chat_id, thread_message_id
    FROM tickets
"""
_MESSAGE = """
    SELECT id, ticket_id, body, received_at, email, verified, staff_name, staff_account
    FROM messages
"""
_TURN = """
    SELECT message_id, customer_id, category, outcome, language, reply, refund_id, offered, asked_on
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
            "INSERT INTO tickets (source, external_id, subject) VALUES (%s, %s, %s)"
            " ON CONFLICT (source, external_id) DO UPDATE SET updated_at = now() RETURNING id",
            [source, external_id, subject],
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


async def record_turn(conn: Connection, ticket: Ticket, turn: Turn) -> None:
    await conn.execute(
        "INSERT INTO turns (message_id, customer_id, category, outcome, language, reply,"
        " refund_id, offered, asked_on) VALUES (%(message_id)s, %(customer_id)s, %(category)s,"
        " %(outcome)s, %(language)s, %(reply)s, %(refund_id)s, %(offered)s, %(asked_on)s)",
        asdict(turn),
    )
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
