"""Messages waiting to leave, each with the job that will deliver it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID, uuid4

from db.audit import audit_log
from db.core import telemetry
from db.core.connection import Connection, as_jsonb, lock_until_commit, many, value
from db.core.writes import Write, write
from db.outbox.outdated import is_outdated
from db.outbox.payloads import (
    ActionCard,
    BurstCard,
    FileMessage,
    Handover,
    HelpdeskNote,
    InteractionCard,
    Notice,
    Payload,
    RefundCard,
    RefundPaid,
    Reply,
    RobotNotice,
    SignInLink,
)
from db.queue import jobs
from db.tickets import tickets
from db.tickets.tickets import Thread, Ticket

# A delay counts from this statement, and not from the start of a click that had to wait.
_WITH_THEIR_JOBS = f"""
    given AS (SELECT * FROM ROWS FROM (jsonb_to_recordset(%(rows)s) AS (
                  key uuid, cause text, ticket_id bigint, payload jsonb, lane text, is_urgent bool
              )) WITH ORDINALITY {{unless}}),
    added AS (INSERT INTO outbox (key, cause, ticket_id, payload)
              SELECT key, cause, ticket_id, payload FROM given ORDER BY ordinality
              ON CONFLICT (cause) DO NOTHING RETURNING id, key),
    their_jobs AS ({jobs.INSERT}
        SELECT '{jobs.DELIVERIES}', 'deliver', lane, jsonb_build_object('outbox_id', id),
               %(trace)s, clock_timestamp() + %(delay)s, is_urgent
        FROM added JOIN given USING (key) ORDER BY id)
"""
_ADD = _WITH_THEIR_JOBS.format(unless="")
_REDRAW = """
    waiting AS (UPDATE jobs SET due_at = greatest(due_at, clock_timestamp() + %(delay)s)
                WHERE id = (SELECT max(id) FROM jobs WHERE lane = %(lane)s) AND attempts = 0
                RETURNING id),
""" + _WITH_THEIR_JOBS.format(unless="WHERE NOT EXISTS (TABLE waiting)")


@dataclass(frozen=True, slots=True)
class Outgoing:
    payload: Payload
    cause: str  # which produces one message, however often it is given
    ticket_id: int | None
    key: UUID = field(default_factory=uuid4)

    @property
    def lane(self) -> str:
        return _lane(self.key, self.ticket_id, self.payload)


@dataclass(frozen=True, slots=True)
class Delivery:
    id: int
    key: UUID
    ticket_id: int | None
    payload: Payload
    state: Literal["waiting", "sent", "failed"]
    attempts: int
    last_error: str | None
    queued_at: datetime


@dataclass(frozen=True, slots=True)
class Retried:
    queued: int
    outdated: int


@dataclass(frozen=True, slots=True)
class _Addressed:
    delivery: Delivery
    ticket: Ticket | None


async def add(
    conn: Connection,
    payload: Payload,
    *,
    cause: str,
    ticket_id: int | None,
    delay: timedelta | None = None,
    key: UUID | None = None,
) -> None:
    """Queue a message, unless this cause has produced one already."""
    await add_all(conn, [Outgoing(payload, cause, ticket_id, key or uuid4())], delay=delay)


async def add_all(
    conn: Connection, messages: Sequence[Outgoing], *writes: Write, delay: timedelta | None = None
) -> None:
    """In their order, and in one statement with these other writes."""
    await write(conn, Write(_ADD, _params(messages, delay)), *writes)
    for each in messages:
        if each.ticket_id and is_urgent(each.payload):
            await jobs.hurry(conn, each.lane)


def redrawing(
    card: RefundCard | ActionCard, ticket_id: int | None, delay: timedelta | None
) -> Write:
    """A card is drawn as it leaves, so an update that no worker has begun will do for this too.

    We lock that update's job until we commit, and so it cannot be drawn before then.
    """
    update = Outgoing(card, f"card:{uuid4()}", ticket_id)
    return Write(_REDRAW, _params([update], delay) | {"lane": update.lane})


async def with_their_tickets(
    conn: Connection, outbox_ids: list[int]
) -> list[tuple[Delivery, Ticket | None]]:
    sql = """SELECT (SELECT to_json(outbox) FROM outbox WHERE id = wanted) AS delivery,
                    (SELECT to_json(tickets) FROM tickets
                     WHERE id = (SELECT ticket_id FROM outbox WHERE id = wanted)) AS ticket
             FROM unnest((SELECT %s::bigint[])) wanted"""
    found = await many(conn, _Addressed, sql, [outbox_ids])
    return [(each.delivery, each.ticket) for each in found]


async def is_first(conn: Connection, cause: str) -> bool:
    """Whether this cause has yet to produce a message. Racers for it wait until we commit."""
    await lock_until_commit(conn, cause)
    return not await value(conn, "SELECT true FROM outbox WHERE cause = %s", [cause])


async def waiting_for_robot(conn: Connection, robot: str) -> list[Delivery]:
    return await _read(
        conn,
        "SELECT * FROM outbox WHERE state = 'waiting' AND payload ->> 'robot' = %s"
        " ORDER BY id LIMIT 100",
        robot,
    )


async def unsent(conn: Connection) -> list[Delivery]:
    return await _read(conn, "SELECT * FROM outbox WHERE state <> 'sent' ORDER BY id")


async def mark_sent(conn: Connection, outbox_ids: list[int]) -> list[int]:
    await conn.execute(
        "UPDATE outbox SET state = 'sent', sent_at = now(), attempts = attempts + 1"
        " WHERE id = ANY((SELECT %s::bigint[])::bigint[])",
        [outbox_ids],
    )
    return outbox_ids


async def mark_reached(conn: Connection, reply: Reply, ticket: Ticket) -> None:
    """The customer has it. A reply that became a draft is "sent" too, and has not come here."""
    if reply.resolution and ticket.resolution != "person":  # which is final
        await tickets.set_resolution(conn, ticket.id, reply.resolution)


async def mark_attempt(conn: Connection, delivery: Delivery, error: str, *, final: bool) -> None:
    await conn.execute(
        "UPDATE outbox SET state = %s, last_error = %s, attempts = attempts + 1 WHERE id = %s",
        ["failed" if final else "waiting", error, delivery.id],
    )


async def in_trouble(conn: Connection, limit: int) -> list[Delivery]:
    """Those that have failed, and then those that are being tried again."""
    return await _read(
        conn,
        "SELECT * FROM outbox WHERE state <> 'sent' AND last_error IS NOT NULL"
        " ORDER BY state, id LIMIT %s",
        limit,
    )


async def retry_failed(conn: Connection, actor: str, only: int | None = None) -> Retried:
    """Queue again what has failed, in its order, and drop what events have overtaken."""
    failed = await _lock_failed(conn, only)
    outdated = {each.id for each in failed if await is_outdated(conn, each.id)}
    for each in failed:
        if each.id in outdated:
            await _drop(conn, each, "outdated", actor)
        else:
            await _queue_again(conn, each, actor)
    return Retried(len(failed) - len(outdated), len(outdated))


async def dismiss(conn: Connection, actor: str, outbox_id: int) -> bool:
    """Give up on it for good. False unless it had failed."""
    failed = await _lock_failed(conn, outbox_id)
    for each in failed:
        await _drop(conn, each, "dismissed", actor)
    return bool(failed)


async def _lock_failed(conn: Connection, only: int | None) -> list[Delivery]:
    sql = "SELECT * FROM outbox WHERE state = 'failed' AND id = coalesce(%s, id) ORDER BY id"
    return await _read(conn, f"{sql} FOR UPDATE", only)


async def _queue_again(conn: Connection, failed: Delivery, actor: str) -> None:
    sql = "UPDATE outbox SET state = 'waiting', attempts = 0, queued_at = now() WHERE id = %s"
    await conn.execute(sql, [failed.id])
    lane = _lane(failed.key, failed.ticket_id, failed.payload)
    await jobs.deliver(conn, failed.id, lane)
    if is_urgent(failed.payload):
        await jobs.hurry(conn, lane)
    await audit_log.record(
        conn, "delivery.retried", actor=actor, ticket_id=failed.ticket_id, id=failed.id
    )


async def _drop(
    conn: Connection, failed: Delivery, why: Literal["outdated", "dismissed"], actor: str
) -> None:
    sql = "UPDATE outbox SET state = 'sent', sent_at = now(), dropped = %s WHERE id = %s"
    await conn.execute(sql, [why, failed.id])
    await audit_log.record(
        conn, f"delivery.{why}", actor=actor, ticket_id=failed.ticket_id, id=failed.id
    )


def _params(messages: Sequence[Outgoing], delay: timedelta | None) -> dict[str, object]:
    rows = [
        {
            "key": each.key,
            "cause": each.cause,
            "ticket_id": each.ticket_id,
            "payload": each.payload,
            "lane": each.lane,
            "is_urgent": is_urgent(each.payload),
        }
        for each in messages
    ]
    return {
        "rows": as_jsonb(rows),
        "trace": telemetry.traceparent(),
        "delay": delay or timedelta(0),
    }


def is_urgent(payload: Payload) -> bool:
    """An approval that waits, what a colleague said or asked for, or a burst's card."""
    match payload:
        case RefundCard() | ActionCard() | BurstCard() | FileMessage() | SignInLink():
            return True
        case Notice() | Reply() | Handover():
            return payload.is_urgent
        case InteractionCard():
            return payload.is_asked_for or payload.to is not None
    return False


def _lane(key: UUID, ticket_id: int | None, payload: Payload) -> str:
    """Messages in one lane leave in order, and one that is backing off holds up no other lane."""
    match payload:
        case RefundCard() | ActionCard() | BurstCard():
            return f"card:{payload.subject_id}"
        case InteractionCard() if ticket_id is None:
            return f"card:{payload.subject_id}"
        case RefundPaid():
            return f"billing:{payload.refund_id}"
        case RobotNotice():
            return f"robot:{payload.robot}"
        case Reply() | HelpdeskNote():
            return f"customer:{ticket_id}"
        case SignInLink() | FileMessage() | Notice(to=str() | Thread()):
            return f"alone:{key}"
        case _:
            return f"thread:{ticket_id}"


async def _read(conn: Connection, sql: str, *params: object) -> list[Delivery]:
    return await many(conn, Delivery, sql, params)
