"""What the agent made of each message, and what later turns remember of that."""

from dataclasses import asdict, dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal

from db.core.connection import Connection, as_jsonb, many, maybe, one, value
from db.core.languages import Language
from db.core.writes import Write, inserting, write
from db.tickets.conversation import OpenQuestion, Subject
from db.tickets.messages import Message
from db.tickets.tickets import Ticket

Category = Literal[
    "refund", "order", "billing", "invoice", "bug", "account", "complaint", "chitchat", "other"
]


Outcome = Literal["answered", "proposed", "declined", "asked", "escalated"]


StepKind = Literal["recall", "triage", "search", "tool", "model", "guardrail", "cache"]


@dataclass(frozen=True, slots=True)
class Turn:
    message_id: int
    customer_id: str | None
    category: Category
    outcome: Outcome
    language: Language
    reply: str
    refund_id: str | None
    asked_on: date
    summary: str
    question: OpenQuestion | None = None
    subject: Subject = field(default_factory=Subject)
    asked: str = ""  # their question, where `question` is ours


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that the agent did on the way to an answer."""

    kind: StepKind
    detail: str
    ms: int = 0  # since the run began


@dataclass(frozen=True, slots=True)
class Workings:
    """How a turn's answer was reached."""

    steps: tuple[Step, ...] = ()
    citations: tuple[str, ...] = ()
    handover: str | None = None
    unanswered: bool = False
    model_calls: int = 0
    cost: Decimal = Decimal(0)


@dataclass(frozen=True, slots=True)
class PastTicket:
    opened_on: date
    category: Category
    outcome: Outcome
    first_message: str


@dataclass(frozen=True, slots=True)
class Assignment:
    message: Message
    ticket: Ticket
    turn: Turn | None  # if an earlier attempt got that far


async def last_turn(conn: Connection, ticket_id: int) -> Turn | None:
    latest = "SELECT id FROM messages WHERE ticket_id = %s"
    return await _first(conn, f"WHERE message_id IN ({latest}) ORDER BY 1 DESC", ticket_id)


async def question_to(conn: Connection, ticket_id: int, account: str, within: timedelta) -> str:
    """What we asked this colleague, if their last turn on the ticket left a question open."""
    asked: str | None = await value(
        conn,
        """
        SELECT CASE WHEN question IS NOT NULL AND received_at > now() - %s THEN reply END
        FROM messages JOIN turns ON message_id = id
        WHERE ticket_id = %s AND staff_account = %s ORDER BY id DESC LIMIT 1
        """,
        [within, ticket_id, account],
    )
    return asked or ""


async def to_work_on(conn: Connection, message_id: int) -> Assignment:
    return await one(
        conn,
        Assignment,
        "SELECT to_json(messages) AS message, to_json(tickets) AS ticket, to_json(turns) AS turn"
        " FROM messages JOIN tickets ON tickets.id = ticket_id"
        " LEFT JOIN turns ON message_id = messages.id WHERE messages.id = %s",
        [message_id],
    )


async def turn_on(conn: Connection, message_id: int) -> Turn | None:
    return await _first(conn, "WHERE message_id = %s", message_id)


async def _first(conn: Connection, where: str, key: int) -> Turn | None:
    return await maybe(conn, Turn, f"SELECT * FROM turns {where} LIMIT 1", [key])


async def ticket_with_people(conn: Connection, customer_id: str, within: timedelta) -> int | None:
    """The customer's latest ticket that was handed to a person."""
    found: int | None = await value(
        conn,
        """
        SELECT max(tickets.id) FROM tickets
        JOIN messages ON messages.ticket_id = tickets.id
            AND messages.verified AND staff_name IS NULL
        JOIN turns ON turns.message_id = messages.id
        WHERE tickets.customer_id = %s AND outcome = 'escalated' AND received_at > now() - %s
        """,
        [customer_id, within],
    )
    return found


async def history(conn: Connection, before: Message, limit: int) -> list[tuple[Message, Turn]]:
    """The ticket's latest exchanges before this message, oldest first."""
    messages = await many(
        conn,
        Message,
        "SELECT * FROM messages WHERE ticket_id = %s AND id < %s ORDER BY id DESC LIMIT %s",
        [before.ticket_id, before.id, limit],
    )
    if not messages:
        return []
    by_id = {each.id: each for each in messages}
    turns = await many(
        conn, Turn, "SELECT * FROM turns WHERE message_id = ANY(%s) ORDER BY 1", [list(by_id)]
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
        JOIN customers ON customers.id = tickets.customer_id AND NOT is_anonymous
        WHERE tickets.customer_id = %s AND tickets.id <> %s
        ORDER BY tickets.id DESC, messages.id LIMIT %s
        """,
        [customer_id, besides.id, limit],
    )


async def record_turn(conn: Connection, ticket: Ticket, turn: Turn, workings: Workings) -> None:
    writes = [inserting("turns", **_row(turn, workings))]
    # Staff may turn a thread of their own to another customer; a customer's ticket stays theirs.
    if turn.customer_id and (ticket.began_with_staff or ticket.customer_id is None):
        owned = "owned AS (UPDATE tickets SET customer_id = %(customer)s WHERE id = %(id)s)"
        writes.append(Write(owned, {"customer": turn.customer_id, "id": ticket.id}))
    await write(conn, *writes)


async def rewrite_turn(conn: Connection, turn: Turn, workings: Workings) -> None:
    row = _row(turn, workings)
    changes = ", ".join(f"{column} = %({column})s" for column in row)
    await conn.execute(f"UPDATE turns SET {changes} WHERE message_id = %(message_id)s", row)


def _row(turn: Turn, workings: Workings) -> dict[str, Any]:
    return {
        **asdict(turn),
        **asdict(workings),
        "question": turn.question and as_jsonb(turn.question),
        "subject": as_jsonb(turn.subject),
        "steps": as_jsonb(workings.steps),
        "citations": list(workings.citations),
    }
