"""Offers to learn a colleague's answer: the question that it answers, and the card's life."""

from dataclasses import dataclass

from pydantic import BaseModel

from db.approvals import interactions
from db.approvals.interactions import Interaction, Offer
from db.audit.actors import Actor
from db.core.connection import Connection, as_jsonb, many
from db.core.languages import Language
from db.tickets.tickets import Thread


class Note(BaseModel, frozen=True):
    """What a colleague told us to remember. It is a job's argument, and so a stored format."""

    text: str
    quoted: str  # the message that they quoted
    ticket_id: int | None
    thread: Thread
    language: Language


@dataclass(frozen=True, slots=True)
class Question:
    """One that was asked on a ticket, and how the bot did with it."""

    message_id: int
    asked: str
    reply: str
    unanswered: bool
    was_left_to_people: bool  # then or later, or they did not send the bot's draft as it was


async def questions_on(conn: Connection, ticket_id: int) -> list[Question]:
    """The latest first."""
    return await many(
        conn,
        Question,
        """
        SELECT message_id, asked, reply, unanswered,
               bool_or(outcome = 'escalated') OVER (ORDER BY message_id DESC) OR EXISTS (
                   SELECT FROM outbox JOIN interactions USING (key)
                   WHERE cause = 'turn:' || message_id || ':reply' AND (sent_text IS NOT NULL
                       OR interactions.state IN ('discarded', 'overtaken'))
               ) AS was_left_to_people
        FROM turns JOIN messages ON id = message_id
        WHERE ticket_id = %s ORDER BY message_id DESC LIMIT 20
        """,
        [ticket_id],
    )


async def made_for(conn: Connection, ticket_id: int, message_id: int) -> list[Interaction]:
    return await many(
        conn,
        Interaction,
        "SELECT * FROM interactions WHERE ticket_id = %s AND content ->> 'kind' = 'offer'"
        " AND (content -> 'message_id') = to_jsonb(%s::bigint)",
        [ticket_id, message_id],
    )


async def make(
    conn: Connection, offer: Offer, cause: str, ticket_id: int | None, to: Thread | None = None
) -> None:
    """Once for each cause."""
    await interactions.put_to(conn, to, cause, ticket_id, offer)


async def accept(conn: Connection, interaction: Interaction, as_learned: Offer, by: Actor) -> None:
    """Its card goes on to show what was learned, which may be an edited text."""
    sql = "UPDATE interactions SET content = %s WHERE id = %s"
    await conn.execute(sql, [as_jsonb(as_learned), interaction.id])
    await interactions.close(conn, interaction, "learned", by)
