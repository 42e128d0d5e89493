"""Tickets, their messages, and the agent's turn on each message."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from psycopg import Rollback

from db import audit, queue, telemetry
from db.connection import Connection, Params, as_jsonb, insert, many, maybe, one, parsed, value
from db.records import (
    STAFF_SOURCES,
    Actor,
    Message,
    PastTicket,
    Platform,
    Thread,
    Ticket,
    Turn,
    Workings,
)

_MESSAGE = """
    SELECT id, ticket_id, body, received_at, email, verified, staff_name, staff_account, reissues
    FROM messages
"""
_TURN = """
    SELECT message_id, customer_id, category, outcome, language, reply, refund_id, offered,
           asked_on, summary
    FROM turns
"""


@dataclass(frozen=True, slots=True)
class Assignment:
    message: Message
    ticket: Ticket
    turn: Turn | None  # if an earlier attempt got that far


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
    # The upsert locks the ticket, so its jobs are queued in the order of its messages.
    ticket = """
        INSERT INTO tickets (source, external_id, subject, email, verified)
        SELECT %(source)s, %(external_id)s, %(subject)s, %(email)s, %(verified)s
        WHERE NOT EXISTS (SELECT FROM messages WHERE delivery_key = %(key)s)
        ON CONFLICT (source, external_id) DO UPDATE SET
            updated_at = now(), email = coalesce(tickets.email, excluded.email),
            verified = CASE WHEN lower(tickets.email) <> lower(excluded.email)
                            THEN tickets.verified ELSE excluded.verified END
        RETURNING id
    """
    given = {
        "source": source,
        "external_id": external_id,
        "subject": subject,
        "key": f"{source}:{delivery_id}",
        "body": body,
        "email": email or None,
        "verified": verified,
    }
    return await _append(conn, ticket, given) is not None


async def receive_from_staff(
    conn: Connection,
    ticket: Ticket | None,
    *,
    thread: Thread,
    delivery_id: str,
    body: str,
    staff: Actor,
    reissues: str | None = None,
) -> int | None:
    """Like `receive_from_customer`. Without a ticket, the thread begins one."""
    async with conn.transaction():
        ticket_id = await value(
            conn,
            "INSERT INTO tickets (source, external_id, thread) VALUES (%s, %s, %s)"
            " ON CONFLICT (source, external_id) DO UPDATE SET updated_at = now() RETURNING id",
            [
                ticket.source if ticket else thread.platform,
                ticket.external_id if ticket else thread.message_id,
                as_jsonb(thread),
            ],
        )
        if (
            ticket
            and ticket.thread
            and ticket.thread.chat_id == thread.chat_id
            and thread.reply_url
        ):
            await set_thread(conn, ticket_id, replace(thread, message_id=ticket.thread.message_id))
        await link(conn, ticket_id, thread.platform, thread.message_id, delivery_id)
        key = f"{thread.platform}:{delivery_id}"
        if message_id := await _append_from_staff(
            conn, ticket_id, key, body, staff, reissues=reissues
        ):
            return message_id
        raise Rollback
    return None


async def open_for_staff(conn: Connection, external_id: str, customer_id: str | None) -> Ticket:
    """One that begins over the API or MCP."""
    row = await insert(
        conn, "tickets", source="api", external_id=external_id, customer_id=customer_id
    )
    return Ticket(row["id"], "api", external_id, customer_id=customer_id)


async def receive_from_api(
    conn: Connection, ticket: Ticket, delivery_id: str, body: str, staff: Actor, run_id: str | None
) -> Message:
    message_id = await _append_from_staff(
        conn, ticket.id, f"api:{delivery_id}", body, staff, run_id=run_id
    )
    return await message(conn, message_id or 0)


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


async def _append_from_staff(
    conn: Connection, ticket_id: int, key: str, body: str, staff: Actor, **more: str | None
) -> int | None:
    ticket = "UPDATE tickets SET updated_at = now() WHERE id = %(ticket_id)s RETURNING id"
    given = {"ticket_id": ticket_id, "key": key, "body": body, "email": None, "verified": True}
    return await _append(
        conn, ticket, given | {"name": staff.name, "account": staff.account} | more
    )


async def _append(conn: Connection, ticket: str, given: Mapping[str, object]) -> int | None:
    """The message and its job, in one statement with the one that locks its ticket."""
    unless_given = {"name": None, "account": None, "reissues": None, "run_id": None}
    message_id: int | None = await value(
        conn,
        f"""
        WITH ticket AS ({ticket}),
        message AS (
            INSERT INTO messages (ticket_id, delivery_key, body, email, verified,
                                  staff_name, staff_account, reissues)
            SELECT id, %(key)s, %(body)s, %(email)s, %(verified)s,
                   %(name)s, %(account)s, %(reissues)s
            FROM ticket ON CONFLICT (delivery_key) DO NOTHING RETURNING id, ticket_id
        ),
        job AS (
            {queue.INSERT}
            SELECT '{queue.TICKETS}', 'run_ticket', 'ticket:' || ticket_id,
                   jsonb_build_object('message_id', id, 'run_id', %(run_id)s::text),
                   %(trace)s, now()
            FROM message
        )
        SELECT id FROM message
        """,
        {**unless_given, **given, "trace": telemetry.traceparent()},
    )
    return message_id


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


async def last_turn(conn: Connection, ticket_id: int) -> Turn | None:
    latest = "SELECT id FROM messages WHERE ticket_id = %s"
    return await maybe(
        conn, Turn, f"{_TURN} WHERE message_id IN ({latest}) ORDER BY 1 DESC LIMIT 1", [ticket_id]
    )


async def message(conn: Connection, message_id: int) -> Message:
    return await one(conn, Message, _MESSAGE + "WHERE id = %s", [message_id])


async def to_work_on(conn: Connection, message_id: int) -> Assignment:
    (found,) = await parsed(
        conn,
        Assignment,
        "SELECT to_json(messages) AS message, to_json(tickets) AS ticket, to_json(turns) AS turn"
        " FROM messages JOIN tickets ON tickets.id = ticket_id"
        " LEFT JOIN turns ON message_id = messages.id WHERE messages.id = %s",
        [message_id],
    )
    return found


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


async def in_the_hour_before(conn: Connection, message: Message, enough: int) -> tuple[int, int]:
    """How many messages customers wrote on its ticket, and its sender anywhere, up to `enough`."""
    earlier = """SELECT FROM messages WHERE id < %(id)s AND staff_name IS NULL
                 AND received_at BETWEEN %(at)s - interval '1 hour' AND %(at)s"""
    here, by_them = await value(
        conn,
        f"""SELECT ARRAY[(SELECT count(*) FROM ({earlier} AND ticket_id = %(ticket)s) here),
                         (SELECT count(*) FROM ({earlier} AND lower(email) = lower(%(email)s)
                                                LIMIT %(enough)s) theirs)]""",
        {
            "id": message.id,
            "at": message.received_at,
            "ticket": message.ticket_id,
            "email": message.email,
            "enough": enough,
        },
    )
    return here, by_them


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


async def record_turn(conn: Connection, ticket: Ticket, turn: Turn, workings: Workings) -> None:
    lists = {"steps": as_jsonb(workings.steps), "citations": list(workings.citations)}
    await insert(conn, "turns", **asdict(turn) | asdict(workings) | lists)
    # Staff may turn a thread of their own to another customer; a customer's ticket stays theirs.
    if turn.customer_id and (ticket.began_with_staff or ticket.customer_id is None):
        await conn.execute(
            "UPDATE tickets SET customer_id = %s WHERE id = %s", [turn.customer_id, ticket.id]
        )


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
    await audit.record(conn, action, actor=by.name, ticket_id=ticket_id, account=by.account)
