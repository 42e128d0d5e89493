"""One card for many tickets: an incident for those that are alike, and a digest for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from db.approvals.posted_cards import AFTER_A_CLICK
from db.core.connection import Connection, many, maybe, value
from db.outbox import deliveries
from db.outbox.outdated import is_outdated
from db.outbox.payloads import BurstCard, InteractionCard, Notice

PREFIX = "BN"
_MOST_LOOKED_AT = 50  # in one click, which has three seconds

ARRIVALS = """arrivals JOIN tickets ON tickets.id = arrivals.ticket_id
              LEFT JOIN interactions ON interactions.id = interaction_id"""
_HAS_A_REFUND = """(EXISTS (SELECT FROM refunds WHERE refunds.ticket_id = tickets.id)
    OR EXISTS (SELECT FROM refund_followers follower WHERE follower.ticket_id = tickets.id))"""
# Nobody has dealt with it. A ticket with a refund needs words of its own.
MAY_GET_A_MASS_REPLY = f"""(interactions.state = 'open' AND taken_by IS NULL AND answered_at IS NULL
                            AND origin IN ('webhook', 'helpdesk') AND NOT {_HAS_A_REFUND})"""
_IS_UNSEEN = "(arrivals.state = 'folded' AND coalesce(interactions.state = 'open', true))"
_MONEY_FIRST = f"interaction_id IS NULL, NOT {_HAS_A_REFUND}, arrivals.id"


def _words_of(message_id: str) -> str:
    return f"""(SELECT coalesce(nullif(asked, ''), left(concat_ws(' ', its.subject, body), 300))
                FROM messages JOIN tickets its ON its.id = messages.ticket_id
                LEFT JOIN turns ON turns.message_id = messages.id
                WHERE messages.id = {message_id})"""


@dataclass(frozen=True, slots=True)
class Bundle:
    id: str
    words: str | None  # which an incident's tickets are like; a digest has none
    created_at: datetime

    @property
    def is_incident(self) -> bool:
        return self.words is not None

    @property
    def terms(self) -> list[str]:
        return ["bundle"]


@dataclass(frozen=True, slots=True)
class Example:
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Contents:
    tickets: int
    unanswered: int  # tickets that a reply to all would reach
    unseen: int  # cards and notices that the group has not been shown, and that still matter
    examples: list[Example]


@dataclass(frozen=True, slots=True)
class Loose:
    """An arrival that is in no incident."""

    id: int
    ticket_id: int
    message_id: int | None
    words: str  # empty if it may not join one
    needs_a_bundle: bool


@dataclass(frozen=True, slots=True)
class _Unseen:
    id: int
    ticket_id: int
    interaction_id: str | None
    outbox_id: int | None
    notice: Notice | None


_BUNDLES = f"SELECT id, {_words_of('bundles.message_id')} AS words, created_at FROM bundles"


async def get(conn: Connection, bundle_id: str, *, lock: bool = False) -> Bundle | None:
    sql = f"{_BUNDLES} WHERE id = %s" + " FOR NO KEY UPDATE" * lock
    return await maybe(conn, Bundle, sql, [bundle_id])


async def grown_within(conn: Connection, age: timedelta) -> list[Bundle]:
    """Oldest first."""
    sql = f"{_BUNDLES} WHERE grew_at > now() - %s ORDER BY created_at"
    return await many(conn, Bundle, sql, [age])


async def loose(conn: Connection, age: timedelta, limit: int) -> list[Loose]:
    """All that need a bundle come first, and then the latest of the others."""
    return await many(
        conn,
        Loose,
        f"""
        SELECT id, ticket_id, message_id, needs_a_bundle,
               coalesce(CASE WHEN may_join THEN {_words_of("found.message_id")} END, '') AS words
        FROM (
            SELECT arrivals.id, arrivals.ticket_id, arrivals.message_id,
                   {MAY_GET_A_MASS_REPLY} AS may_join,
                   arrivals.state = 'folded' AND bundle_id IS NULL AS needs_a_bundle
            FROM {ARRIVALS} LEFT JOIN bundles ON bundles.id = bundle_id
            WHERE bundles.message_id IS NULL
              AND (at > now() - %s OR arrivals.state = 'folded' AND bundle_id IS NULL)
            ORDER BY needs_a_bundle DESC, arrivals.id DESC LIMIT %s
        ) found
        """,
        [age, limit],
    )


async def open_one(conn: Connection, like: int | None) -> str:
    """An incident of the tickets that are like this message, or without one a digest."""
    return str(
        await value(conn, "INSERT INTO bundles (message_id) VALUES (%s) RETURNING id", [like])
    )


async def add(conn: Connection, bundle_id: str, arrival_ids: Sequence[int]) -> None:
    await conn.execute("UPDATE bundles SET grew_at = now() WHERE id = %s", [bundle_id])
    sql = "UPDATE arrivals SET bundle_id = %s WHERE id = ANY(%s)"
    await conn.execute(sql, [bundle_id, list(arrival_ids)])


async def show_card(conn: Connection, subject_id: str) -> None:
    card, cause = BurstCard(subject_id=subject_id), f"card:{uuid4()}"
    await deliveries.add(conn, card, cause=cause, ticket_id=None, delay=AFTER_A_CLICK)


async def contents(conn: Connection, bundle: Bundle, examples: int) -> Contents:
    """No wording is an example twice. A digest gives only what is still to be shown."""
    is_example = "true" if bundle.is_incident else _IS_UNSEEN
    found = await many(
        conn,
        Example,
        f"""
        SELECT min(label) AS label, text FROM (
            SELECT label, row_number() OVER (ORDER BY {_MONEY_FIRST}) AS place,
                   coalesce((SELECT payload ->> 'text' FROM outbox WHERE id = outbox_id),
                            CASE WHEN {_HAS_A_REFUND} THEN content ->> 'reason' END,
                            {_words_of("arrivals.message_id")}, '') AS text
            FROM {ARRIVALS} WHERE bundle_id = %s AND {is_example} ORDER BY {_MONEY_FIRST} LIMIT 100
        ) first GROUP BY text ORDER BY min(place) LIMIT %s
        """,
        [bundle.id, examples],
    )
    tickets, unanswered, unseen = await value(
        conn,
        f"""SELECT ARRAY[count(DISTINCT tickets.id),
                         count(DISTINCT tickets.id) FILTER (WHERE {MAY_GET_A_MASS_REPLY}),
                         count(*) FILTER (WHERE {_IS_UNSEEN})]
            FROM {ARRIVALS} WHERE bundle_id = %s""",
        [bundle.id],
    )
    return Contents(tickets, unanswered, unseen, found)


async def unfold(conn: Connection, bundle_id: str, count: int) -> None:
    """Posts the next of its cards and notices, as on a quiet day. Lock the bundle first."""
    for each in await many(
        conn,
        _Unseen,
        f"""SELECT arrivals.id, arrivals.ticket_id, interaction_id, outbox_id,
                   (SELECT payload FROM outbox WHERE id = outbox_id) AS notice
            FROM {ARRIVALS} WHERE bundle_id = %s AND {_IS_UNSEEN}
            ORDER BY {_MONEY_FIRST} LIMIT %s""",
        [bundle_id, _MOST_LOOKED_AT],
    ):
        await conn.execute("UPDATE arrivals SET state = 'asked_for' WHERE id = %s", [each.id])
        if each.outbox_id and await is_outdated(conn, each.outbox_id):
            continue  # or staff would pass on "under review" after "failed"
        again = (
            Notice(text=each.notice.text, is_asked_for=True)
            if each.notice
            else InteractionCard(prompt_id=each.interaction_id or "", is_asked_for=True)
        )
        await deliveries.add(conn, again, cause=f"unfolded:{each.id}", ticket_id=each.ticket_id)
        if not (count := count - 1):
            return
