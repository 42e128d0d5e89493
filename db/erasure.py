"""Forgetting: old events, old text, and one customer. Amounts, ids and signatures always stay."""

from dataclasses import dataclass
from datetime import timedelta

from db import audit
from db.connection import Connection, value
from db.records import Customer

ERASED = "[erased]"

_BATCH = 500
# Something still has to be decided, said or done on it, for which its words are needed.
_IS_LIVE = """(
    EXISTS (SELECT FROM refunds WHERE ticket_id = tickets.id AND is_open)
    OR EXISTS (SELECT FROM refund_followers follower JOIN refunds ON refunds.id = refund_id
               WHERE follower.ticket_id = tickets.id AND is_open)
    OR EXISTS (SELECT FROM outbox WHERE ticket_id = tickets.id AND state = 'waiting')
    OR EXISTS (SELECT FROM jobs WHERE lane = 'ticket:' || tickets.id)
)"""
# Outbox rows stay, without their words: each one's cause is what stops it being sent again.
_BLANK_NOTICE = """'{"kind": "notice", "text": "[erased]"}'"""
_ERASURES = (
    "UPDATE tickets SET subject = '', email = NULL, erased_at = now() WHERE id = ANY(%(ids)s)",
    "UPDATE messages SET body = %(erased)s, email = NULL WHERE ticket_id = ANY(%(ids)s)",
    "UPDATE turns SET reply = %(erased)s, summary = '', steps = '[]', handover = NULL,"
    " unanswered = false FROM messages WHERE id = message_id AND ticket_id = ANY(%(ids)s)",
    "UPDATE refunds SET customer_words = %(erased)s,"
    " note = CASE state WHEN 'rejected' THEN %(erased)s ELSE note END"
    " WHERE ticket_id = ANY(%(ids)s)",
    f"UPDATE outbox SET payload = {_BLANK_NOTICE}, state = 'sent' WHERE ticket_id = ANY(%(ids)s)"
    " AND payload ->> 'kind' NOT IN ('refund_card', 'refund_paid')",
    "UPDATE posts_written SET opening = NULL WHERE ticket_id = ANY(%(ids)s)",
    "DELETE FROM prompts WHERE ticket_id = ANY(%(ids)s)",
    "DELETE FROM runs WHERE ticket_id = ANY(%(ids)s)",
    "UPDATE audit_log SET personal = NULL, salt = NULL"
    " WHERE ticket_id = ANY(%(ids)s) AND personal IS NOT NULL",
)


class StillOpen(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Erased:
    customer_id: str | None
    tickets: int


async def erase_person(
    conn: Connection, customer: Customer | None, email: str, actor: str
) -> Erased:
    """A customer, or an address that wrote without being one. Call it in a transaction."""
    who = {"id": customer.id if customer else None, "email": email.lower()}
    cursor = await conn.execute(
        f"""
        SELECT id, {_IS_LIVE} AS is_live FROM tickets
        WHERE customer_id = %(id)s OR lower(email) = %(email)s OR id IN (
            SELECT ticket_id FROM messages LEFT JOIN turns ON message_id = id
            WHERE customer_id = %(id)s OR lower(email) = %(email)s
               OR staff_name IS NOT NULL AND strpos(lower(body), %(email)s) > 0)
        FOR NO KEY UPDATE
        """,
        who,
    )
    theirs = await cursor.fetchall()
    if any(each["is_live"] for each in theirs):
        raise StillOpen
    await _erase(conn, [each["id"] for each in theirs])
    # Answers to commands, copies for robots and dry runs belong to no ticket, and name people.
    names = [each for each in (email, customer and customer.name, customer and customer.id) if each]
    mentions = "EXISTS (SELECT FROM unnest(%s::text[]) name WHERE strpos({}::text, name) > 0)"
    await conn.execute(
        f"UPDATE outbox SET payload = {_BLANK_NOTICE}, state = 'sent' WHERE ticket_id IS NULL"
        f" AND state <> 'waiting' AND {mentions.format('payload')}",
        [names],
    )
    await conn.execute(
        f"DELETE FROM runs WHERE ticket_id IS NULL AND {mentions.format('request')}", [names]
    )
    await conn.execute(
        "UPDATE customers SET name = %s, company = '', email = id || '@erased.invalid',"
        " is_erased = true WHERE id = %s",
        [ERASED, who["id"]],
    )
    await audit.record(conn, "customer.erased", actor=actor, id=who["id"], tickets=len(theirs))
    return Erased(who["id"], len(theirs))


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
    await _erase(conn, ids)
    return len(ids)


async def prune_events(conn: Connection, age: timedelta) -> None:
    """What was kept only to recognise a repeat, or to be read soon after."""
    for statement in (
        "DELETE FROM runs WHERE created_at < now() - %(age)s",
        "DELETE FROM outbox WHERE ticket_id IS NULL AND sent_at < now() - %(age)s",
        "DELETE FROM billing_events WHERE received_at < now() - %(age)s",
        "DELETE FROM model_tokens WHERE quarter < now() - %(age)s",
        "DELETE FROM credentials WHERE expires_at < now()",
        # DingTalk's timestamp is good for an hour either way.
        "DELETE FROM signed_bodies WHERE seen_at < now() - interval '3 hours'",
    ):
        await conn.execute(statement, {"age": age})


async def _erase(conn: Connection, ticket_ids: list[int]) -> None:
    for statement in _ERASURES if ticket_ids else ():
        await conn.execute(statement, {"ids": ticket_ids, "erased": ERASED})
