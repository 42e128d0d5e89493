"""What was said on one ticket, in and out."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from db.core.connection import Connection, many
from db.knowledge.help_centre import Passage
from db.outbox.payloads import Payload
from db.tickets.turns import Category, Outcome, Step

MOST_ENTRIES = 500  # of each kind, the latest

# What became of a message. The outbox calls it "sent" whenever it has nothing more to do.
Fate = Literal[
    "waiting",
    "sent",
    "failed",
    "outdated",
    "dismissed",
    "passed_to_staff",
    "draft",
    "draft_sent",
    "draft_discarded",
    "draft_overtaken",
]
FATE = """coalesce(
    outbox.dropped,
    (SELECT CASE state WHEN 'open' THEN 'draft' ELSE 'draft_' || state END FROM interactions
     WHERE key = outbox.key AND content ->> 'kind' = 'reply'
       AND outbox.payload ->> 'sent_by' IS NULL),
    (SELECT 'passed_to_staff' FROM outbox notice WHERE cause = 'forward:' || outbox.key),
    (SELECT 'passed_to_staff' FROM outbox notice WHERE cause = 'closed:' || outbox.key
     AND NOT EXISTS (SELECT FROM posts_written WHERE key = outbox.key AND post_id IS NOT NULL)),
    outbox.state)"""


@dataclass(frozen=True, slots=True)
class AgentsTurn:
    created_at: datetime
    category: Category
    outcome: Outcome
    reply: str
    handover: str | None
    citations: list[str]
    steps: list[Step]
    model_calls: int
    cost: Decimal


@dataclass(frozen=True, slots=True)
class PictureSeen:
    text: str = ""  # a model's description; empty if it was not read
    link: str = ""


@dataclass(frozen=True, slots=True)
class Exchange:
    received_at: datetime
    body: str
    email: str | None
    verified: bool
    staff_name: str | None
    pictures: list[PictureSeen]
    turn: AgentsTurn | None  # none while it waits for a worker


@dataclass(frozen=True, slots=True)
class Dispatch:
    queued_at: datetime
    payload: Payload
    state: Fate
    last_error: str | None
    is_folded: bool  # its card has been kept out of the support group
    bundle_id: str | None


async def exchanges(conn: Connection, ticket_id: int) -> list[Exchange]:
    found = await many(
        conn,
        Exchange,
        "SELECT * FROM messages, LATERAL (SELECT (SELECT to_jsonb(turns) FROM turns"
        " WHERE message_id = id) AS turn) its WHERE ticket_id = %s ORDER BY id DESC LIMIT %s",
        [ticket_id, MOST_ENTRIES],
    )
    return found[::-1]


async def dispatches(conn: Connection, ticket_id: int) -> list[Dispatch]:
    """Replies and hand-overs, and each refund's or action's card when it was first posted."""
    return await many(
        conn,
        Dispatch,
        f"""
        SELECT DISTINCT ON (coalesce(payload ->> 'refund_id', payload ->> 'action_id', id::text))
               queued_at, payload, last_error, {FATE} AS state,
               coalesce(is_folded, false) AS is_folded, bundle_id
        FROM (SELECT * FROM outbox WHERE ticket_id = %s
              AND payload ->> 'kind' IN ('reply', 'handover', 'refund_card', 'action_card')
              ORDER BY id DESC LIMIT %s) outbox
        LEFT JOIN LATERAL (
            SELECT arrivals.state = 'folded' AS is_folded, bundle_id
            FROM interactions JOIN arrivals ON interaction_id = interactions.id
            WHERE interactions.key = outbox.key AND outbox.payload ->> 'sent_by' IS NULL
        ) card ON true
        ORDER BY coalesce(payload ->> 'refund_id', payload ->> 'action_id', id::text), id
        """,
        [ticket_id, MOST_ENTRIES],
    )


async def passages(conn: Connection, ids: list[str]) -> dict[str, Passage]:
    """Those that are still in the help centre."""
    sql = "SELECT id, article, title, heading, text, language FROM passages WHERE id = ANY(%s)"
    return {passage.id: passage for passage in await many(conn, Passage, sql, [ids])}
