"""Forgetting: old events, old text, and one customer. Amounts, ids and signatures always stay."""

import re
from dataclasses import dataclass
from datetime import timedelta

from db.audit import audit_log
from db.billing.customers import Customer, address_of
from db.core.connection import Connection, value
from db.tickets.tickets import STAFF_ORIGINS

ERASED = "[erased]"

_BATCH = 500
# Something still has to be decided, said or done on it, for which its words are needed.
_IS_LIVE = """(
    EXISTS (SELECT FROM refunds WHERE ticket_id = tickets.id AND is_open)
    OR EXISTS (SELECT FROM refund_followers follower JOIN refunds ON refunds.id = refund_id
               WHERE follower.ticket_id = tickets.id AND is_open)
    OR EXISTS (SELECT FROM actions WHERE ticket_id = tickets.id AND is_open)
    OR EXISTS (SELECT FROM outbox WHERE ticket_id = tickets.id AND state = 'waiting')
    OR EXISTS (SELECT FROM jobs WHERE lane = 'ticket:' || tickets.id)
)"""
# Outbox rows stay, without their words: each one's cause is what stops it being sent again.
_BLANKED = """payload = '{"kind": "notice", "text": "[erased]"}', state = 'sent'"""
# What quotes or sums up a ticket's messages, whoever wrote them.
_QUOTES = (
    "UPDATE turns SET summary = '', steps = '[]', handover = NULL, unanswered = false,"
    " question = NULL, subject = '{}', asked = ''"
    " FROM messages WHERE id = message_id AND ticket_id = ANY(%(ids)s)",
    f"UPDATE outbox SET {_BLANKED} WHERE ticket_id = ANY(%(ids)s)"
    " AND payload ->> 'kind' NOT IN ('reply', 'refund_card', 'action_card', 'refund_paid')",
    "DELETE FROM interactions WHERE ticket_id = ANY(%(ids)s)",
    "DELETE FROM arrivals WHERE ticket_id = ANY(%(ids)s)",
    "DELETE FROM question_vectors USING messages"
    " WHERE id = message_id AND ticket_id = ANY(%(ids)s)",
)
_THE_REST = (
    # Never empty, or the next person to write would become the ticket's owner.
    "UPDATE tickets SET subject = '', erased_at = now(), email = CASE WHEN email IS NOT NULL THEN"
    " coalesce((SELECT coalesce(nullif(email, ''), 'id:' || id) FROM customers"
    " WHERE id = customer_id), 'nobody@erased.invalid') END"
    " WHERE id = ANY(%(ids)s)",
    "UPDATE messages SET body = %(erased)s, email = NULL, pictures = '[]'"
    " WHERE ticket_id = ANY(%(ids)s)",
    "UPDATE turns SET reply = %(erased)s"
    " FROM messages WHERE id = message_id AND ticket_id = ANY(%(ids)s)",
    "UPDATE refunds SET customer_words = %(erased)s,"
    " lowered_why = CASE WHEN lowered_from IS NOT NULL THEN %(erased)s END,"
    " note = CASE state WHEN 'rejected' THEN %(erased)s ELSE note END"
    " WHERE ticket_id = ANY(%(ids)s)",
    f"UPDATE outbox SET {_BLANKED} WHERE ticket_id = ANY(%(ids)s) AND payload ->> 'kind' = 'reply'",
    "DELETE FROM remarks USING refunds WHERE refunds.id = refund_id AND ticket_id = ANY(%(ids)s)",
    "UPDATE posts_written SET opening = NULL WHERE ticket_id = ANY(%(ids)s)",
    "DELETE FROM runs WHERE ticket_id = ANY(%(ids)s)",
    "UPDATE audit_log SET personal = NULL, salt = NULL"
    " WHERE ticket_id = ANY(%(ids)s) AND personal IS NOT NULL",
)


class StillOpen(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Erased:
    customer_id: str | None
    tickets: list[int]


async def erase_person(
    conn: Connection, customer: Customer | None, email: str, actor: str
) -> Erased:
    """A customer, or an address that wrote without being one. Call it in a transaction."""
    addresses = [
        email,
        *(
            [address_of(phone=customer.phone), address_of(customer_id=customer.id)]
            if customer
            else []
        ),
    ]
    who = {
        "id": customer.id if customer else None,
        "addresses": [each.lower() for each in addresses if each],
        "address": _whole(email),
        "any_name": _whole(email, customer.id, customer.name, customer.phone or email)
        if customer
        else _whole(email),
        "company": _whole(customer.company if customer else ""),
        "erased": ERASED,
    }
    cursor = await conn.execute(
        f"""
        SELECT id, {_IS_LIVE} AS is_live, is_theirs FROM tickets, LATERAL (SELECT
            customer_id = %(id)s OR lower(email) = ANY(%(addresses)s)
            OR origin = ANY(%(staff)s) AND id IN (
                SELECT ticket_id FROM messages LEFT JOIN turns ON message_id = id
                WHERE customer_id = %(id)s OR customer_id IS NULL AND body ~* %(address)s
            ) AS is_theirs) whose
        WHERE is_theirs
           OR id IN (SELECT ticket_id FROM messages WHERE lower(email) = ANY(%(addresses)s))
        ORDER BY id FOR NO KEY UPDATE OF tickets
        """,
        who | {"staff": STAFF_ORIGINS},
    )
    found = await cursor.fetchall()
    if any(each["is_live"] for each in found):
        raise StillOpen
    for statement in (
        "UPDATE customers SET name = %(erased)s, company = '', phone = '',"
        " email = id || '@erased.invalid',"
        " is_erased = true WHERE id = %(id)s",
        # On somebody else's ticket, only what they wrote themselves.
        "UPDATE messages SET body = %(erased)s, email = NULL, pictures = '[]'"
        " WHERE lower(email) = ANY(%(addresses)s)",
        # Answers to commands, copies for robots and dry runs belong to no ticket.
        f"UPDATE outbox SET {_BLANKED} WHERE ticket_id IS NULL"
        " AND payload ->> 'text' ~* %(any_name)s",
        "DELETE FROM runs WHERE ticket_id IS NULL"
        " AND concat_ws(' ', request ->> 'text', request ->> 'customer') ~* %(any_name)s",
        "DELETE FROM interactions WHERE content ->> 'kind' = 'confirmation'"
        " AND (content::text ~* %(any_name)s OR content -> 'customer_ids' ? %(id)s)",
        "DELETE FROM mass_replies WHERE text ~* %(any_name)s",
        # An offer from elsewhere in which we failed to recognise them.
        "DELETE FROM interactions WHERE content ->> 'kind' = 'offer'"
        " AND concat_ws(' ', content ->> 'question', content ->> 'answer', sent_text)"
        " ~* ANY(ARRAY[%(any_name)s, %(company)s])",
    ):
        await conn.execute(statement, who)
    ids = [each["id"] for each in found]
    await _erase(conn, _QUOTES, ids)
    await _erase(conn, _THE_REST, [each["id"] for each in found if each["is_theirs"]])
    await audit_log.record(conn, "customer.erased", actor=actor, id=who["id"], tickets=len(ids))
    return Erased(customer.id if customer else None, ids)


async def erase_old_text(conn: Connection, age: timedelta) -> int:
    """Of one batch of the tickets that have been still for this long. Returns how many."""
    ids = await value(
        conn,
        f"""
        SELECT ARRAY(SELECT id FROM tickets
                     WHERE updated_at < now() - %s AND coalesce(erased_at < updated_at, true)
                       AND NOT {_IS_LIVE} LIMIT {_BATCH} FOR NO KEY UPDATE SKIP LOCKED)
        """,
        [age],
    )
    await _erase(conn, _QUOTES + _THE_REST, ids)
    return len(ids)


async def prune_events(conn: Connection, age: timedelta) -> None:
    """What was kept only to recognise a repeat, or to be read soon after."""
    for statement in (
        "DELETE FROM runs WHERE created_at < now() - %(age)s",
        "DELETE FROM outbox WHERE ticket_id IS NULL AND sent_at < now() - %(age)s",
        "DELETE FROM billing_events WHERE received_at < now() - %(age)s",
        "DELETE FROM mentions WHERE received_at < now() - %(age)s",
        "DELETE FROM model_tokens WHERE quarter < now() - %(age)s",
        "DELETE FROM interactions WHERE ticket_id IS NULL AND created_at < now() - %(age)s",
        "DELETE FROM mass_replies WHERE created_at < now() - %(age)s",
        "DELETE FROM arrivals WHERE state = 'alone' AND bundle_id IS NULL AND at < now() - %(age)s",
        # A quote of an older message is no longer known as ours.
        "DELETE FROM wecom_posts WHERE posted_at < now() - interval '90 days'",
        # Trends looks no further back.
        "DELETE FROM question_vectors USING messages"
        " WHERE id = message_id AND received_at < now() - interval '91 days'",
        "DELETE FROM submitted_forms WHERE submitted_at < now() - interval '1 hour'",
        "DELETE FROM rate_limits WHERE slots[cardinality(slots)] < now() - interval '1 day'",
        "DELETE FROM credentials WHERE expires_at < now()",
        # DingTalk's timestamp is good for an hour either way.
        "DELETE FROM signed_bodies WHERE seen_at < now() - interval '3 hours'",
    ):
        await conn.execute(statement, {"age": age})


async def _erase(conn: Connection, statements: tuple[str, ...], ticket_ids: list[int]) -> None:
    for statement in statements if ticket_ids else ():
        await conn.execute(statement, {"ids": ticket_ids, "erased": ERASED})


def _whole(*words: str) -> str:
    """A pattern for any of them, but not as part of a longer address or id."""
    choices = "|".join(re.escape(word) for word in words if word) or "(?!)"
    return rf"(?<![a-z0-9_.+-])({choices})(?![a-z0-9_-]|\.[a-z])"
