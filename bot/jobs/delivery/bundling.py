"""Sorts what was folded into incidents and digests, and sends a reply to all."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from agent.knowledge.terms import words
from agent.learning.likeness import alike_in_words, are_alike, groups_of
from db.bursts import bundles, mass_replies
from db.bursts.bundles import Bundle, Loose
from db.core.connection import Connection, Database
from db.queue import jobs

_FEWEST_TICKETS = 5  # of an incident
_STAYS_OPEN = timedelta(minutes=30)  # an incident, after its latest ticket
_LATELY = timedelta(minutes=10)  # how far back an incident reaches, and how long a digest fills
_AT_ONCE = 1500
_LONGEST_CODE = 3  # digits; a longer number is an order's or a phone's, and makes nothing unlike


@dataclass(frozen=True, slots=True)
class _Sorted:
    joining: dict[str, list[Loose]]  # by incident
    alike: list[list[Loose]]  # the others: the largest group first, each led by its usual wording


async def bundle(db: Database) -> None:
    """Its jobs share a lane, so only one runs at a time, however many workers there are."""
    async with db.connection() as conn:
        loose = await bundles.loose(conn, _LATELY, _AT_ONCE)
        current = await bundles.grown_within(conn, _STAYS_OPEN)
    incidents = [each for each in current if each.is_incident]
    found = await asyncio.to_thread(_sort, loose, incidents)

    new = [each for each in current if datetime.now(UTC) - each.created_at < _LATELY]
    digest_id = next((each.id for each in new if not each.is_incident), None)
    async with db.transaction() as conn:
        growing = found.joining | await _open_incidents(conn, found.alike, new)
        placed = {each.id for members in growing.values() for each in members}
        if rest := [each for each in loose if each.needs_a_bundle and each.id not in placed]:
            digest_id = digest_id or await bundles.open_one(conn, like=None)
            growing[digest_id] = rest
        for bundle_id, members in growing.items():
            await bundles.add(conn, bundle_id, [each.id for each in members])
            await bundles.show_card(conn, bundle_id)
        if placed and not rest:  # an incident may have taken tickets out of a digest
            for digest in (each for each in current if not each.is_incident):
                await bundles.show_card(conn, digest.id)
        if sum(each.needs_a_bundle for each in loose) == _AT_ONCE:
            await jobs.bundle_soon(conn)


async def send_mass_reply(db: Database, reply_id: str) -> None:
    has_more = True
    while has_more:
        async with db.transaction() as conn:
            has_more = await mass_replies.send_some(conn, reply_id)


async def _open_incidents(
    conn: Connection, groups: Sequence[list[Loose]], new: Sequence[Bundle]
) -> dict[str, list[Loose]]:
    """Each further incident takes twice as many tickets, so that incidents cannot flood either."""
    needed = _FEWEST_TICKETS * 2 ** sum(each.is_incident for each in new)
    opened = {}
    for group in groups:
        if _tickets_in(group) >= needed:
            opened[await bundles.open_one(conn, like=group[0].message_id)] = group
            needed *= 2
    return opened


def _sort(loose: Sequence[Loose], incidents: Sequence[Bundle]) -> _Sorted:
    by_wording: dict[frozenset[str], list[Loose]] = {}
    for each in loose:
        if wording := _wording(each.words):
            by_wording.setdefault(wording, []).append(each)

    joining: dict[str, list[Loose]] = {}
    for incident in incidents:
        its_wording = _wording(incident.words or "")
        for wording in [each for each in by_wording if are_alike(each, its_wording)]:
            joining.setdefault(incident.id, []).extend(by_wording.pop(wording))

    wordings = sorted(by_wording, key=lambda each: -len(by_wording[each]))
    groups = [
        [each for place in places for each in by_wording[wordings[place]]]
        for places in groups_of(alike_in_words(wordings))
    ]
    return _Sorted(joining, sorted(groups, key=_tickets_in, reverse=True))


def _wording(text: str) -> frozenset[str]:
    return frozenset(
        word for word in words(text) if not (word.isdecimal() and len(word) > _LONGEST_CODE)
    )


def _tickets_in(group: Sequence[Loose]) -> int:
    return len({each.ticket_id for each in group})
