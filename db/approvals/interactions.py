"""What waits for one click: a hand-over, a draft, returned goods, an offer, the set-up test."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal
from uuid import NAMESPACE_OID, UUID, uuid4, uuid5

from pydantic import BaseModel, Field

from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, as_jsonb, many, maybe
from db.core.languages import Language
from db.outbox import deliveries
from db.outbox.payloads import Handover, InteractionCard, Reply
from db.queue import jobs
from db.tickets import tickets
from db.tickets.tickets import Thread

PREFIX = "PR"  # stored ids and payloads call an interaction a prompt


class SetupTest(BaseModel, frozen=True):
    """What `doctor --send` waits on. It is an interaction's content, and is never queued."""

    kind: Literal["setup_test"] = "setup_test"


class GoodsBack(BaseModel, frozen=True):
    """Asks support whether the goods of an approved refund have come back."""

    kind: Literal["goods_back"] = "goods_back"
    refund_id: str
    goods: str


class Offer(BaseModel, frozen=True):
    """A colleague's answer, which becomes an article if somebody accepts it."""

    kind: Literal["offer"] = "offer"
    question: str
    answer: str
    message_id: int | None = None  # in which it was asked
    replaces: bool = False  # an article that has this very question


class Option(BaseModel, frozen=True):
    """A command that a button would carry out."""

    command: str
    argument: str = ""
    effect: str  # what will happen, as the card says it
    label: str = ""  # of its button, where there is a choice


class Confirmation(BaseModel, frozen=True):
    """What a colleague's own words seem to ask for. It waits for somebody to confirm it."""

    kind: Literal["confirmation"] = "confirmation"
    options: tuple[Option, ...]
    text: str = ""  # all of a reply
    words: str
    quoted: str = ""
    writer: Actor
    thread: Thread
    message_id: str
    is_threaded: bool
    language: Language
    customer_ids: tuple[str, ...] = ()  # whom it concerns, so that erasing them finds it
    expires_at: datetime


Content = Handover | Reply | SetupTest | GoodsBack | Offer | Confirmation
InteractionState = Literal[
    "open",
    "claimed",
    "sent",
    "discarded",
    "overtaken",
    "replaced",
    "answered",
    "clicked",
    "received",
    "dropped",
    "learned",
    "skipped",
    "confirmed",
    "dismissed",
]


@dataclass(frozen=True, slots=True)
class Interaction:
    """What waits for one click, by any of the staff. A `Reply` in one is a draft."""

    id: str
    key: UUID
    ticket_id: int | None
    content: Annotated[Content, Field(discriminator="kind")]
    state: InteractionState
    closed_by: str | None
    closed_at: datetime | None
    sent_text: str | None

    @property
    def terms(self) -> list[str]:
        if isinstance(offer := self.content, Offer):
            return [offer.kind, str(self.ticket_id), offer.question, offer.answer]
        if isinstance(asked := self.content, Confirmation):
            commands = (f"{each.command} {each.argument}" for each in asked.options)
            return [asked.kind, asked.writer.account, asked.words, asked.text, *commands]
        if isinstance(handover := self.content, Handover):
            return [handover.kind, str(self.ticket_id), handover.suggested_reply]
        text = self.content.text if isinstance(self.content, Reply) else ""
        return [self.content.kind, str(self.ticket_id), text]


def id_for(key: UUID) -> str:
    return PREFIX + key.hex[:12].upper()


async def open_once(conn: Connection, key: UUID, ticket_id: int | None, content: Content) -> str:
    """Once for each key. Returns its id."""
    interaction_id = id_for(key)
    await conn.execute(
        "INSERT INTO interactions (id, key, ticket_id, content) VALUES (%s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING",
        [interaction_id, key, ticket_id, as_jsonb(content)],
    )
    return interaction_id


async def hold_as_draft(conn: Connection, key: UUID, ticket_id: int, reply: Reply) -> None:
    interaction_id = await open_once(conn, key, ticket_id, reply)
    # "Under review" must not be sent after "paid".
    for older in await still_open(conn, ticket_id, lock=True):
        is_stale = isinstance(older.content, Reply) and older.content.refund_state
        if reply.refund_state and is_stale and older.id != interaction_id:
            await close(conn, older, "overtaken", None)
    card = InteractionCard(prompt_id=interaction_id, is_asked_for=reply.is_urgent)
    await deliveries.add(conn, card, cause=interaction_id, ticket_id=ticket_id)


async def put_to(
    conn: Connection, thread: Thread | None, cause: str, ticket_id: int | None, content: Content
) -> None:
    """A card where a colleague wrote, or else in its ticket's thread. Once for each cause."""
    card_id = await open_once(conn, uuid5(NAMESPACE_OID, cause), ticket_id, content)
    card = InteractionCard(prompt_id=card_id, to=thread)
    await deliveries.add(conn, card, cause=card_id, ticket_id=ticket_id)


async def ask_for_goods(conn: Connection, ticket_id: int, goods: GoodsBack) -> None:
    asking = await open_once(conn, uuid5(NAMESPACE_OID, goods.refund_id), ticket_id, goods)
    card = InteractionCard(prompt_id=asking, is_asked_for=True)
    await deliveries.add(conn, card, cause=asking, ticket_id=ticket_id)


async def stop_asking_for_goods(conn: Connection, refund_id: str, by: Actor) -> None:
    sql = "SELECT * FROM interactions WHERE state = 'open' AND content ->> 'refund_id' = %s"
    for asking in await many(conn, Interaction, f"{sql} FOR UPDATE SKIP LOCKED", [refund_id]):
        await close(conn, asking, "dropped", by)


async def open_handovers(conn: Connection, ticket_id: int) -> list[Interaction]:
    """Locked. There is at most one, unless an earlier release left more."""
    found = await still_open(conn, ticket_id, lock=True)
    return [each for each in found if isinstance(each.content, Handover)]


async def get(conn: Connection, interaction_id: str, *, lock: bool = False) -> Interaction | None:
    sql = "SELECT * FROM interactions WHERE id = %s" + " FOR UPDATE" * lock
    return await maybe(conn, Interaction, sql, [interaction_id])


async def still_open(
    conn: Connection, ticket_id: int | None = None, *, lock: bool = False
) -> list[Interaction]:
    """Of one ticket or of all, oldest first."""
    whose, given = ("= %s", [ticket_id]) if ticket_id else ("IS NOT NULL", [])
    sql = (
        f"SELECT * FROM interactions WHERE state = 'open' AND ticket_id {whose} ORDER BY created_at"
    )
    return await many(conn, Interaction, sql + " FOR UPDATE SKIP LOCKED" * lock, given)


async def take_over(conn: Connection, ticket_id: int, by: Actor) -> None:
    await tickets.set_taken(conn, ticket_id, by, taken=True)
    for interaction in await still_open(conn, ticket_id, lock=True):
        if isinstance(interaction.content, Handover):
            await close(conn, interaction, "claimed", by)


async def send_own_reply(
    conn: Connection, ticket_id: int, text: str, by: Actor, cause: str
) -> None:
    reply = Reply(text=text, outcome="answered", sent_by=by.name)
    await deliveries.add(conn, reply, cause=cause, ticket_id=ticket_id)
    await audit_log.record(conn, "ticket.replied", actor=by.name, ticket_id=ticket_id, via=by.via)
    await person_replied(conn, ticket_id, text, by)


async def person_replied(conn: Connection, ticket_id: int, text: str, by: Actor) -> None:
    await jobs.offer_reply(conn, ticket_id, text)
    await mark_answered(conn, ticket_id, by)


async def mark_answered(conn: Connection, ticket_id: int, by: Actor) -> None:
    """Drafts are dropped, but what one says about a refund still has to be said."""
    await tickets.set_answered(conn, ticket_id)
    for interaction in await still_open(conn, ticket_id, lock=True):
        if isinstance(interaction.content, Reply) and interaction.content.refund_state is None:
            await close(conn, interaction, "overtaken", by)


async def send_draft(
    conn: Connection, interaction: Interaction, draft: Reply, by: Actor, text: str | None
) -> None:
    """`text` replaces the draft's, and its citations with it."""
    edits = {"text": text, "citations": ()} if text else {}
    reply = draft.model_copy(update={"sent_by": by.name, **edits})
    await deliveries.add(
        conn,
        reply,
        cause=f"sent:{interaction.id}",
        ticket_id=interaction.ticket_id,
        key=None if text else interaction.key,
    )
    await close(conn, interaction, "sent", by, text)
    if interaction.ticket_id:
        await tickets.set_resolution(conn, interaction.ticket_id, "person")
        if text or draft.outcome != "escalated":  # "a colleague will reply" answers nothing
            await tickets.set_answered(conn, interaction.ticket_id)
        if text:
            await jobs.offer_reply(conn, interaction.ticket_id, text)


async def close(
    conn: Connection,
    interaction: Interaction,
    state: InteractionState,
    by: Actor | None,
    text: str | None = None,
) -> None:
    await conn.execute(
        "UPDATE interactions SET state = %s, closed_by = %s, closed_at = now(), sent_text = %s"
        " WHERE id = %s",
        [state, by and by.name, text, interaction.id],
    )
    await audit_log.record(
        conn,
        f"{interaction.content.kind}.{state}",
        actor=by.name if by else audit_log.SYSTEM,
        ticket_id=interaction.ticket_id,
        prompt_id=interaction.id,
    )
    if interaction.ticket_id:
        card, cause = InteractionCard(prompt_id=interaction.id), f"card:{uuid4()}"
        await deliveries.add(
            conn, card, cause=cause, ticket_id=interaction.ticket_id, delay=AFTER_A_CLICK
        )


async def renew_cards(conn: Connection, age: timedelta, key_ids: list[str]) -> None:
    """Redraw open cards that have a retired key, and post anew the drafts that are this old."""
    cursor = await conn.execute(
        """
        SELECT id, ticket_id, key_id, posted_at
        FROM interactions JOIN posted_cards ON subject_id = id
        WHERE state = 'open' AND ticket_id IS NOT NULL AND
            CASE WHEN posted_at < now() - %s THEN content ->> 'kind' IN ('reply', 'goods_back')
                 ELSE key_id <> ALL(%s) END
        """,
        [age, key_ids],
    )
    for row in await cursor.fetchall():
        cause = "renew:{id}:{key_id}:{posted_at}".format(**row)
        await deliveries.add(
            conn, InteractionCard(prompt_id=row["id"]), cause=cause, ticket_id=row["ticket_id"]
        )


async def claim_overdue_drafts(conn: Connection, after: timedelta) -> int:
    """How many have waited this long. Each is counted once, and then once a day."""
    cursor = await conn.execute(
        "UPDATE interactions SET reminded_at = now() WHERE state = 'open'"
        " AND content ->> 'kind' = 'reply' AND created_at < now() - %s"
        " AND (reminded_at IS NULL OR reminded_at < now() - interval '1 day')",
        [after],
    )
    return cursor.rowcount
