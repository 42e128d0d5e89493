"""Reading, proposing and withdrawing refunds: all that the agent may do with them."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date

from psycopg.rows import DictRow

from db.audit import audit_log
from db.audit.actors import Actor
from db.billing import invoices
from db.core import telemetry
from db.core.connection import Connection, insert, many, maybe, one, parsed
from db.queue import jobs
from db.refunds import transitions
from db.refunds.records import Case, Proposal, Refund, Signature
from db.tickets import tickets
from db.tickets.tickets import Ticket

_ID_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that is misread as another


async def propose(conn: Connection, proposal: Proposal, *, automatic: bool) -> Refund:
    """Add a pending refund with its card. `automatic` only asks the worker to consider it."""
    # Random, since gateways use it as an idempotency key and outlive our database.
    refund_id = "RF" + "".join(secrets.choice(_ID_ALPHABET) for _ in range(10))
    refund = Refund(
        **await insert(
            conn, "refunds", id=refund_id, trace=telemetry.traceparent(), **asdict(proposal)
        )
    )
    telemetry.about(refund_id=refund_id)
    await audit_log.record(
        conn,
        "refund.pending",
        actor=", ".join(refund.requester_names) or audit_log.SYSTEM,
        refund=refund,
        invoice_id=refund.invoice_id,
        amount=str(refund.amount),
        currency=refund.currency,
        rule=refund.rule,
    )
    if automatic:
        await jobs.approve_automatically(conn, refund.id)
    else:
        await transitions.show_card(conn, refund)
    return refund


async def keep_policy(conn: Connection, version: str, content: str) -> None:
    await conn.execute(
        "INSERT INTO policies VALUES (%s, %s) ON CONFLICT DO NOTHING", [version, content]
    )


async def withdraw(
    conn: Connection, refund_id: str, by: Actor | None, note: str | None = None
) -> Refund | None:
    """None if it has been decided in the meantime."""
    refund = await lock(conn, refund_id)
    if refund is None or refund.state != "pending":
        return None
    return await transitions.move(conn, refund, "withdrawn", by=by, note=note)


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
    cursor = await conn.execute(
        "SELECT ticket_id FROM refund_followers WHERE refund_id = %s", [refund_id]
    )
    return [await tickets.ticket(conn, row["ticket_id"]) for row in await cursor.fetchall()]


async def get(conn: Connection, refund_id: str) -> Refund:
    return await one(conn, Refund, "SELECT * FROM refunds WHERE id = %s", [refund_id])


async def lock(conn: Connection, refund_id: str) -> Refund | None:
    return await maybe(
        conn, Refund, "SELECT * FROM refunds WHERE id = %s FOR NO KEY UPDATE", [refund_id]
    )


async def waiting_on_people(conn: Connection) -> list[Refund]:
    """Open refunds that will not move until somebody acts, oldest first."""
    return await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE is_open AND (state IN ('pending', 'held', 'failed', 'unknown')"
        " OR payout_method = 'by_hand') ORDER BY created_at",
        (),
    )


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


async def ledger(conn: Connection, state: str | None) -> list[DictRow]:
    """One flat row for each refund, oldest first, under the names that scripts rely on."""
    cursor = await conn.execute(
        """
        SELECT refunds.id, tickets.external_id AS ticket_id, refunds.customer_id,
               customers.name AS customer, invoice_id, refunds.amount::text, refunds.currency,
               state, rule, policy_version, requester_names AS requested_by,
               coalesce(signed.names, '{}') AS approved_by,
               coalesce(signed.times, '{}') AS approved_at, automatic, payout_method, payout_key,
               refunds.payment_ref, tax_invoice, note, refunds.created_at, changed_at,
               CASE WHEN state = 'paid' THEN changed_at END AS paid_at
        FROM refunds JOIN tickets ON tickets.id = ticket_id
        JOIN customers ON customers.id = refunds.customer_id
        JOIN invoices ON invoices.id = invoice_id,
        LATERAL (SELECT array_agg(name ORDER BY step) AS names,
                        array_agg(signed_at ORDER BY step) AS times
                 FROM signatures WHERE refund_id = refunds.id AND approved) signed
        WHERE state = coalesce(%s, state) ORDER BY refunds.created_at
        """,
        [state],
    )
    return await cursor.fetchall()


async def signatures_on(conn: Connection, refund: Refund) -> list[Signature]:
    return await many(
        conn,
        Signature,
        "SELECT step, approved, name, account, signed_at FROM signatures"
        " WHERE refund_id = %s ORDER BY step",
        [refund.id],
    )


async def case_of(conn: Connection, refund_id: str) -> Case:
    (case,) = await parsed(
        conn,
        Case,
        f"""
        SELECT to_json(refund) AS refund,
               (SELECT to_json(tickets) FROM tickets WHERE id = refund.ticket_id) AS ticket,
               (SELECT to_json(customers) FROM customers WHERE id = refund.customer_id) AS customer,
               (SELECT to_json(invoice) FROM ({invoices.INVOICES}) invoice
                WHERE id = refund.invoice_id) AS invoice,
               (SELECT coalesce(json_agg(signatures ORDER BY step), '[]') FROM signatures
                WHERE refund_id = refund.id) AS signatures
        FROM refunds refund WHERE id = %s
        """,
        [refund_id],
    )
    return case


async def days_asked(conn: Connection, refunds: Sequence[Refund]) -> dict[str, date]:
    """The day on which each refund was asked for, and so priced."""
    cursor = await conn.execute(
        "SELECT refund_id, asked_on FROM turns WHERE message_id = ANY(%s)",
        [[refund.message_id for refund in refunds]],
    )
    return {row["refund_id"]: row["asked_on"] for row in await cursor.fetchall()}
