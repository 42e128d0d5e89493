"""Messages coming in. Each is committed together with the job that will answer it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from db.audit.actors import Actor
from db.core import telemetry
from db.core.connection import Connection, as_jsonb, columns, many, maybe, one, value
from db.queue import jobs
from db.tickets import tickets
from db.tickets.pictures import Picture
from db.tickets.tickets import Thread, Ticket


@dataclass(frozen=True, slots=True)
class StaffRequest:
    """What the staff's reader has settled of a colleague's message, before the agent gets it."""

    customer_id: str | None = None
    charge_id: str | None = None
    demands_refund: bool = False
    writer: Actor | None = None  # of words that the message's sender confirmed on a button


@dataclass(frozen=True, slots=True)
class Message:
    id: int
    ticket_id: int
    body: str
    received_at: datetime
    email: str | None = None
    verified: bool = True
    staff_name: str | None = None
    staff_account: str | None = None
    reissues: str | None = None
    request: StaffRequest | None = None
    pictures: tuple[Picture, ...] = ()

    @property
    def staff(self) -> Actor | None:
        name, account = self.staff_name, self.staff_account
        return Actor(name, account) if name and account else None


@dataclass(frozen=True, slots=True, kw_only=True)
class FromCustomer:
    source: str
    delivery_id: str
    external_id: str
    subject: str
    body: str
    email: str | None
    verified: bool
    goes_first: bool = False
    pictures: Sequence[Picture] = ()
    trace: str | None = field(default_factory=telemetry.traceparent)


# The upsert locks each ticket, so its jobs are queued in the order of its messages.
# A helpdesk's ticket exists by now, so only the webhook's can be new.
_FROM_CUSTOMERS = f"""
    WITH given AS (
        SELECT *, source || ':' || delivery_id AS key, nullif(email, '') AS address
        FROM jsonb_to_recordset(%s) given (
            source text, delivery_id text, external_id text, subject text, body text,
            email text, verified boolean, goes_first boolean, pictures jsonb, trace text)
    ),
    ticket AS (
        INSERT INTO tickets (origin, source, external_id, subject, email, verified)
        SELECT 'webhook', source, external_id, subject, address, verified FROM given
        WHERE (SELECT true FROM messages WHERE delivery_key = key) IS NULL ORDER BY external_id
        ON CONFLICT (source, external_id) DO UPDATE SET
            updated_at = now(), email = coalesce(tickets.email, excluded.email),
            verified = CASE WHEN lower(tickets.email) <> lower(excluded.email)
                            THEN tickets.verified ELSE excluded.verified END
        RETURNING id, source, external_id
    ),
    message AS (
        INSERT INTO messages (ticket_id, delivery_key, body, email, verified, pictures)
        SELECT id, key, body, address, verified, pictures
        FROM ticket JOIN given USING (source, external_id)
        ON CONFLICT (delivery_key) DO NOTHING RETURNING id, ticket_id, delivery_key AS key
    ),
    job AS (
        {jobs.INSERT}
        SELECT DISTINCT ON (id) '{jobs.TICKETS}', 'run_ticket', 'ticket:' || ticket_id,
               jsonb_build_object('message_id', id, 'run_id', NULL), trace,
               now() - CASE WHEN goes_first THEN %s ELSE interval '0' END, false
        FROM message JOIN given USING (key) ORDER BY id
    )
    SELECT ARRAY(SELECT key FROM message)
"""


async def receive_from_customers(conn: Connection, given: list[FromCustomer]) -> list[bool]:
    """Commit each, on a ticket of its own, with its job. False for one that was seen before."""
    new = await value(conn, _FROM_CUSTOMERS, [as_jsonb(given), jobs.HEAD_START])
    return [f"{each.source}:{each.delivery_id}" in new for each in given]


async def receive_from_staff(
    conn: Connection,
    ticket: Ticket | None,
    *,
    thread: Thread,
    delivery_id: str,
    body: str,
    staff: Actor,
    reissues: str | None = None,
    request: StaffRequest | None = None,
) -> Message | None:
    """Commit a message with its job. Without a ticket, the thread begins one."""
    # A fresh address for answering replaces the thread's old one.
    is_here = ticket and ticket.thread and ticket.thread.chat_id == thread.chat_id
    renewed = {"reply_url": thread.reply_url, "reply_until": thread.reply_until}
    upsert = """
        INSERT INTO tickets (origin, source, external_id, thread)
        SELECT 'chat', %(source)s, %(external_id)s, %(thread)s
        WHERE NOT EXISTS (SELECT FROM messages WHERE delivery_key = %(key)s)
        ON CONFLICT (source, external_id)
        DO UPDATE SET updated_at = now(), thread = tickets.thread || %(renewed)s
        RETURNING id
    """
    given = {
        "source": ticket.source if ticket else thread.platform,
        "external_id": ticket.external_id if ticket else thread.message_id,
        "thread": as_jsonb(thread),
        "renewed": as_jsonb(renewed if is_here and thread.reply_url else {}),
        "key": f"{thread.platform}:{delivery_id}",
        "reissues": reissues,
        "request": request and as_jsonb(request),
    }
    if message := await _append(conn, upsert, given | _written_by(staff, body)):
        await tickets.link(conn, message.ticket_id, thread.platform, thread.message_id, delivery_id)
        await jobs.hurry(conn, f"ticket:{message.ticket_id}")
    return message


async def receive_from_api(
    conn: Connection, ticket: Ticket, delivery_id: str, body: str, staff: Actor, run_id: str | None
) -> Message:
    touch = "UPDATE tickets SET updated_at = now() WHERE id = %(ticket_id)s RETURNING id"
    given = {"ticket_id": ticket.id, "key": f"api:{delivery_id}", "run_id": run_id}
    message = await _append(conn, touch, given | _written_by(staff, body))
    assert message, "a run's id is new"
    return message


def _written_by(staff: Actor, body: str) -> dict[str, object]:
    return {"body": body, "name": staff.name, "account": staff.account}


async def _append(conn: Connection, ticket: str, given: Mapping[str, object]) -> Message | None:
    """The message and its job, in one statement with the one that locks its ticket."""
    unless_given = dict.fromkeys(("reissues", "request", "run_id"))
    return await maybe(
        conn,
        Message,
        f"""
        WITH ticket AS ({ticket}),
        message AS (
            INSERT INTO messages (ticket_id, delivery_key, body, verified,
                                  staff_name, staff_account, reissues, request)
            SELECT id, %(key)s, %(body)s, true, %(name)s, %(account)s, %(reissues)s, %(request)s
            FROM ticket ON CONFLICT (delivery_key) DO NOTHING RETURNING *
        ),
        job AS (
            {jobs.INSERT}
            SELECT '{jobs.TICKETS}', 'run_ticket', 'ticket:' || ticket_id,
                   jsonb_build_object('message_id', id, 'run_id', %(run_id)s::text),
                   %(trace)s, now(), true
            FROM message
        )
        SELECT {columns(Message)} FROM message
        """,
        {**unless_given, **given, "trace": telemetry.traceparent()},
    )


async def get(conn: Connection, message_id: int) -> Message:
    return await one(conn, Message, "SELECT * FROM messages WHERE id = %s", [message_id])


async def set_pictures(conn: Connection, message_id: int, pictures: Sequence[Picture]) -> None:
    sql = "UPDATE messages SET pictures = %s WHERE id = %s AND pictures <> '[]'"  # unless erased
    await conn.execute(sql, [as_jsonb(pictures), message_id])


async def of_customers(conn: Connection, ticket_id: int) -> list[Message]:
    """The latest on a ticket that no colleague wrote."""
    sql = "SELECT * FROM messages WHERE ticket_id = %s AND staff_name IS NULL"
    return await many(conn, Message, f"{sql} ORDER BY id DESC LIMIT 20", [ticket_id])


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
