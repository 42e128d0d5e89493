"""What the agent made of each message, and what later turns remember of that."""

from dataclasses import asdict, dataclass

from db.connection import Connection, as_jsonb, insert, many, maybe, parsed
from db.messages import MESSAGES
from db.records import (
    Message,
    PastTicket,
    Ticket,
    Turn,
    Workings,
)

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


async def last_turn(conn: Connection, ticket_id: int) -> Turn | None:
    latest = "SELECT id FROM messages WHERE ticket_id = %s"
    return await maybe(
        conn, Turn, f"{_TURN} WHERE message_id IN ({latest}) ORDER BY 1 DESC LIMIT 1", [ticket_id]
    )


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
        MESSAGES + "WHERE ticket_id = %s AND id < %s ORDER BY id DESC LIMIT %s",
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


async def record_turn(conn: Connection, ticket: Ticket, turn: Turn, workings: Workings) -> None:
    lists = {"steps": as_jsonb(workings.steps), "citations": list(workings.citations)}
    await insert(conn, "turns", **asdict(turn) | asdict(workings) | lists)
    # Staff may turn a thread of their own to another customer; a customer's ticket stays theirs.
    if turn.customer_id and (ticket.began_with_staff or ticket.customer_id is None):
        await conn.execute(
            "UPDATE tickets SET customer_id = %s WHERE id = %s", [turn.customer_id, ticket.id]
        )
