"""Whether events have overtaken a message that failed, so that sending it now would mislead.

A card is never outdated, since it is drawn as it leaves. Nor is what a colleague wrote,
except a reply to all.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from db.core.connection import Connection, many, maybe, value
from db.outbox.payloads import (
    Handover,
    HelpdeskNote,
    Notice,
    Payload,
    RefundPaid,
    Reply,
    RobotNotice,
    SignInLink,
)
from db.tickets.tickets import Thread

# How long a reminder, a sign-in link or the answer to a command is worth having.
_A_MOMENT = timedelta(hours=1)
_FINAL_STATES = ("paid", "rejected", "expired", "withdrawn", "cancelled")

# What a cause says of where its message came from.
_REFUND_NEWS = re.compile(r"refund:(?P<id>\w+):(?:(?P<revision>\d+):|proposed|lowered)")
_TURN = re.compile(r"turn:(?P<message_id>\d+):")
_COPY = re.compile(r"(?!reminder:)\w+:(?P<key>[0-9a-f]{8}-[0-9a-f-]{27})$")
_TROUBLE = re.compile(r"(?:undeliverable|delayed):(?P<id>\d+)$")


@dataclass(frozen=True, slots=True)
class _Message:
    id: int
    cause: str
    ticket_id: int | None
    payload: Payload
    queued_at: datetime


@dataclass(frozen=True, slots=True)
class _Refund:
    id: str
    state: str
    revision: int


async def is_outdated(conn: Connection, outbox_id: int) -> bool:
    message = await maybe(conn, _Message, "SELECT * FROM outbox WHERE id = %s", [outbox_id])
    if message is None:
        return False
    is_text = isinstance(message.payload, Notice | HelpdeskNote | RobotNotice)
    if is_text and (copy := _COPY.match(message.cause)):
        return await is_outdated(conn, await _original(conn, message, copy["key"]))
    if trouble := _TROUBLE.match(message.cause):
        sql = "SELECT state = 'sent' FROM outbox WHERE id = %s"
        return bool(await value(conn, sql, [int(trouble["id"])]))
    if not isinstance(message.payload, RefundPaid) and await _refund_has_moved(conn, message):
        return True
    return await _is_overtaken(conn, message)


async def _original(conn: Connection, copy: _Message, key: str) -> int:
    sql = "SELECT coalesce(max(id), 0) FROM outbox WHERE id < %s AND key = %s"
    return int(await value(conn, sql, [copy.id, key]))


async def _refund_has_moved(conn: Connection, message: _Message) -> bool:
    """Since this message reported on it, or said that it had been proposed."""
    if news := _REFUND_NEWS.match(message.cause):
        refund = await maybe(conn, _Refund, "SELECT * FROM refunds WHERE id = %s", [news["id"]])
        if refund and news["revision"]:
            return refund.revision > int(news["revision"])
    else:
        refund = await _proposed_by(conn, message)
    return refund is not None and refund.state != "pending"


async def _proposed_by(conn: Connection, message: _Message) -> _Refund | None:
    turn = _TURN.match(message.cause)
    if turn is None or not isinstance(message.payload, Reply | Notice):
        return None
    sql = "SELECT * FROM refunds WHERE id = (SELECT refund_id FROM turns WHERE message_id = %s)"
    return await maybe(conn, _Refund, sql, [int(turn["message_id"])])


async def _is_overtaken(conn: Connection, message: _Message) -> bool:
    """By a later message, by a colleague, or by time."""
    later = await _later(conn, message)
    replies = [each for each in later if isinstance(each, Reply)]
    match message.payload:
        case Reply(refund_state=str(state)):
            if await _names_its_refund(conn, message, state):
                return False  # which has not moved, whatever became of the ticket's other refunds
            news = {each.refund_state for each in replies if each.refund_state}
            # Only a late failure undoes an outcome.
            return "failed" in news if state in _FINAL_STATES else bool(news)
        case Reply(sent_by=None, outcome=outcome):
            is_an_old_question = outcome == "asked" and bool(replies)
            return is_an_old_question or await _a_colleague_replied(conn, message, replies)
        case Reply(incident_id=str()):
            return await _a_colleague_replied(conn, message, replies)
        case Handover() if _TURN.match(message.cause):
            is_taken = await _since(conn, message, "ticket.taken_over")
            return is_taken or await _a_colleague_replied(conn, message, replies)
        case HelpdeskNote(text=""):
            return any(isinstance(each, HelpdeskNote) and each.moves for each in later)
        case RefundPaid(refund_id=refund_id):
            return any(
                isinstance(each, RefundPaid) and each.refund_id == refund_id for each in later
            )
        case Notice() if message.cause.startswith("remark:"):
            return False  # finance's question, or support's answer
        case SignInLink() | Notice(to=Thread()):
            return datetime.now(UTC) - message.queued_at > _A_MOMENT
        case Notice() if message.cause.startswith("reminder:"):
            return datetime.now(UTC) - message.queued_at > _A_MOMENT
        case _:
            return False


async def _names_its_refund(conn: Connection, reply: _Message, state: str) -> bool:
    if _REFUND_NEWS.match(reply.cause):
        return state != "pending"  # or it is of the refund that replaced the one in its cause
    return await _proposed_by(conn, reply) is not None


async def _later(conn: Connection, message: _Message) -> list[Payload]:
    sql = "SELECT * FROM outbox WHERE ticket_id = %s AND id > %s AND dropped IS NULL"
    found = await many(conn, _Message, sql, [message.ticket_id, message.id])
    return [each.payload for each in found]


async def _a_colleague_replied(conn: Connection, message: _Message, later: list[Reply]) -> bool:
    """Through us or on the helpdesk. Releasing "a colleague will reply" answers nothing."""
    is_through_us = any(each.sent_by and each.outcome != "escalated" for each in later)
    return is_through_us or await _since(conn, message, "ticket.agent_replied")


async def _since(conn: Connection, message: _Message, action: str) -> bool:
    """Whether this has happened on its ticket since it was queued."""
    sql = "SELECT true FROM audit_log WHERE ticket_id = %s AND at > %s AND action = %s LIMIT 1"
    return bool(await value(conn, sql, [message.ticket_id, message.queued_at, action]))
