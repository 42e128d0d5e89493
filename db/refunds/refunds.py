"""Reading, proposing and withdrawing refunds: all that the agent may do with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from db.approvals import approvals
from db.approvals.approvals import Approval
from db.audit import audit_log
from db.audit.actors import Actor
from db.billing.charges import Charge
from db.billing.customers import Customer
from db.core import telemetry
from db.core.connection import Connection, as_jsonb, many, maybe, nested, one
from db.core.writes import Write, inserting, write
from db.queue import jobs
from db.refunds import transitions
from db.refunds.records import Case, Proposal, Reason, Refund
from db.tickets.tickets import Ticket

PREFIX = "RF"
WAITS_FOR_PEOPLE = """is_open AND (
    state IN ('pending', 'held', 'failed', 'unknown') OR payout_method = 'by_hand')"""
_CASE = f"""
    SELECT {nested(Refund, "SELECT * FROM refunds WHERE id = its.id")} AS refund,
           {nested(Approval, "SELECT * FROM signed_approvals WHERE id = its.id")} AS approval,
           {nested(Ticket, "SELECT * FROM tickets WHERE id = its.ticket_id")} AS ticket,
           {nested(Customer, "SELECT * FROM customers WHERE id = its.customer_id")} AS customer,
           {nested(Charge, "SELECT * FROM charges WHERE id = its.charge_id")} AS charge,
           (SELECT coalesce(json_agg(remarks ORDER BY id), '[]')
            FROM remarks WHERE refund_id = its.id) AS remarks,
           (SELECT unit FROM packages WHERE id = its.charge_id) AS package_unit
    FROM refunds its WHERE id = %s
"""


@dataclass(frozen=True, slots=True)
class Origin:
    """When a refund was asked for, and so priced, and by which of the staff."""

    refund_id: str
    asked_on: date
    requesters: list[Actor]


async def propose(conn: Connection, proposal: Proposal, *first: Write, automatic: bool) -> Refund:
    """Add a pending refund with its card. `automatic` only asks the worker to consider it."""
    refund_id = approvals.new_id(PREFIX)
    telemetry.about(refund_id=refund_id)
    amount, signers = proposal.amount, proposal.signers
    terms = [proposal.charge_id, amount.figure, amount.currency]
    await write(conn, *first, approvals.requesting(refund_id, terms, signers))
    row = {
        "id": refund_id,
        "currency": amount.currency,
        "trace": telemetry.traceparent(),
        "units": as_jsonb(proposal.units),
        "translations": as_jsonb(proposal.translations),
    }
    entry = audit_log.entry(
        "refund.pending",
        actor=", ".join(each.name for each in signers.requesters) or audit_log.SYSTEM,
        ticket_id=proposal.ticket_id,
        refund_id=refund_id,
        invoice_id=proposal.charge_id,
        amount=amount.figure,
        currency=amount.currency,
        rule=proposal.rule,
        lowered_from=proposal.lowered_from,
    )
    refund = Refund.just_proposed(refund_id, proposal)
    then = (
        jobs.approving_automatically(refund_id) if automatic else transitions.showing_card(refund)
    )
    await write(conn, inserting("refunds", **proposal.as_dict() | row), entry, then)
    return refund


def keeping_policy(version: str, content: str) -> Write:
    return Write(
        "kept AS (INSERT INTO policies VALUES (%(version)s, %(content)s) ON CONFLICT DO NOTHING)",
        {"version": version, "content": content},
    )


async def withdraw(
    conn: Connection, refund_id: str, by: Actor | None, reason: Reason | None = None
) -> Refund | None:
    """None if it has been decided in the meantime."""
    refund = await lock(conn, refund_id)
    if refund is None or refund.state != "pending":
        return None
    return await transitions.move(conn, refund, "withdrawn", by=by, reason=reason)


async def follow(conn: Connection, refund_id: str, ticket_id: int) -> bool:
    """Have this ticket told of the outcome too. False if there already is one."""
    refund = await lock(conn, refund_id)
    if refund is None or not refund.is_open:
        return False
    if refund.ticket_id != ticket_id:
        await conn.execute(
            "INSERT INTO refund_followers VALUES (%s, %s) ON CONFLICT DO NOTHING",
            [refund_id, ticket_id],
        )
    return True


async def unfollow(conn: Connection, refund_id: str, ticket_id: int) -> None:
    sql = "DELETE FROM refund_followers WHERE (refund_id, ticket_id) = (%s, %s)"
    await conn.execute(sql, [refund_id, ticket_id])


async def followers(conn: Connection, refund_id: str) -> list[Ticket]:
    sql = """SELECT tickets.* FROM refund_followers JOIN tickets ON id = ticket_id
             WHERE refund_id = %s"""
    return await many(conn, Ticket, sql, [refund_id])


async def get(conn: Connection, refund_id: str) -> Refund:
    return await one(conn, Refund, "SELECT * FROM refunds WHERE id = %s", [refund_id])


async def existing(conn: Connection, refund_ids: list[str]) -> list[Refund]:
    return await many(conn, Refund, "SELECT * FROM refunds WHERE id = ANY(%s)", [refund_ids])


async def lock(conn: Connection, refund_id: str) -> Refund | None:
    return await maybe(
        conn, Refund, "SELECT * FROM refunds WHERE id = %s FOR NO KEY UPDATE", [refund_id]
    )


async def waiting_on_people(conn: Connection) -> list[Refund]:
    """Open refunds that will not move until somebody acts, oldest first."""
    sql = f"SELECT * FROM refunds WHERE {WAITS_FOR_PEOPLE} ORDER BY created_at"
    return await many(conn, Refund, sql)


async def of_ticket(conn: Connection, ticket_id: int) -> list[Refund]:
    return await many(
        conn, Refund, "SELECT * FROM refunds WHERE ticket_id = %s ORDER BY created_at", [ticket_id]
    )


async def of_customer(conn: Connection, customer_id: str) -> list[Refund]:
    return await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE customer_id = %s ORDER BY created_at",
        [customer_id],
    )


async def case_of(conn: Connection, refund_id: str) -> Case:
    return await one(conn, Case, _CASE, [refund_id])


async def origins(conn: Connection, refunds: Sequence[Refund]) -> dict[str, Origin]:
    sql = """
        SELECT refund_id, asked_on,
               (SELECT coalesce(json_agg(staff), '[]')
                FROM unnest(requester_names, requester_accounts) staff (name, account)) requesters
        FROM turns JOIN approvals ON id = refund_id WHERE message_id = ANY(%s)
    """
    found = await many(conn, Origin, sql, [[refund.message_id for refund in refunds]])
    return {each.refund_id: each for each in found}


async def with_stale_cards(conn: Connection, age: timedelta, key_ids: list[str]) -> list[Refund]:
    """Open refunds whose card is this old or has a retired key, and has no update queued."""
    return await many(
        conn,
        Refund,
        """
        SELECT refunds.* FROM refunds JOIN posted_cards ON subject_id = refunds.id
        WHERE is_open AND (posted_at < now() - %s OR key_id <> ALL(%s)) AND NOT EXISTS (
            SELECT FROM outbox WHERE state <> 'sent' AND payload ->> 'refund_id' = refunds.id
        )
        """,
        [age, key_ids],
    )
