"""Tickets, refunds and audit rows, a page at a time and newest first. The API serves these rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from db.approvals.approvals import Approval, Signature
from db.billing.charges import ChargeKind
from db.core.connection import Connection, many
from db.refunds.records import RefundState
from db.refunds.refunds import WAITS_FOR_PEOPLE
from db.reporting import ticket_search
from db.reporting.timeline import FATE, Fate
from db.tickets.turns import Category, Outcome


@dataclass(frozen=True, slots=True)
class TicketRow:
    id: int
    label: str
    source: str
    email: str | None
    verified: bool
    customer_id: str | None
    customer: str | None
    subject: str
    opening: str
    category: Category | None
    outcome: Outcome | None
    last_reply: Fate | None
    refund_state: RefundState | None
    taken_by: str | None
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class RefundRow:
    id: str
    ticket_id: int
    customer_id: str
    invoice_id: str
    charge_id: str
    kind: ChargeKind
    amount: Decimal
    currency: str
    state: RefundState
    rule: str
    grounds: str
    arithmetic: str
    warnings: list[str]
    requested_by: list[str]
    roles: list[str]
    step: int
    signatures: list[Signature]
    automatic: bool
    note: str | None
    payout_method: str | None
    created_at: datetime
    changed_at: datetime
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class AuditRow:
    id: int
    at: datetime
    action: str
    actor: str
    ticket_id: int | None
    refund_id: str | None
    detail: dict[str, Any]
    text: str | None


async def tickets(
    conn: Connection,
    limit: int,
    *,
    before: int | None = None,
    search: str | None = None,
    only: int | None = None,
    bundle: str | None = None,
) -> list[TicketRow]:
    found = await ticket_search.find(conn, search or "", limit, before, bundle)
    given = {"before": before, "search": found, "only": only, "bundle": bundle}
    where = _where(
        given,
        before="tickets.id < %(before)s",
        search="tickets.id = ANY(%(search)s::bigint[])",
        only="tickets.id = %(only)s",
        bundle="tickets.id IN (SELECT ticket_id FROM arrivals WHERE bundle_id = %(bundle)s)",
    )
    return await many(
        conn,
        TicketRow,
        f"""
        SELECT tickets.id, label, source, tickets.email, tickets.verified, tickets.customer_id,
               customers.name AS customer, tickets.subject, opening, category, last_reply,
               outcome, refund_state, taken_by, created_at, updated_at
        FROM tickets LEFT JOIN customers ON customers.id = customer_id
        JOIN LATERAL (SELECT left(body, 200) AS opening FROM messages
                      WHERE ticket_id = tickets.id ORDER BY id LIMIT 1) first ON true
        LEFT JOIN LATERAL (SELECT category, outcome FROM messages JOIN turns ON message_id = id
                           WHERE ticket_id = tickets.id ORDER BY id DESC LIMIT 1) last ON true
        LEFT JOIN LATERAL (SELECT state AS refund_state FROM refunds WHERE ticket_id = tickets.id
                           ORDER BY created_at DESC LIMIT 1) refund ON true
        LEFT JOIN LATERAL (SELECT {FATE} AS last_reply FROM outbox
                           WHERE ticket_id = tickets.id AND payload ->> 'kind' = 'reply'
                           ORDER BY id DESC LIMIT 1) reply ON true
        WHERE {where} ORDER BY tickets.id DESC LIMIT %(limit)s
        """,
        given | {"limit": limit},
    )


async def ticket_labels(conn: Connection, ids: list[int | None]) -> dict[int | None, str]:
    cursor = await conn.execute("SELECT id, label FROM tickets WHERE id = ANY(%s::bigint[])", [ids])
    return {row["id"]: row["label"] for row in await cursor.fetchall()}


async def refunds(
    conn: Connection,
    limit: int,
    *,
    before: str | None = None,
    state: RefundState | None = None,
    ticket_id: int | None = None,
    only: str | None = None,
) -> list[RefundRow]:
    given = {"before": before, "state": state, "ticket_id": ticket_id, "only": only}
    where = _where(
        given,
        before="(created_at, id) < (SELECT created_at, id FROM refunds WHERE id = %(before)s)",
        state="state = %(state)s",
        ticket_id="ticket_id = %(ticket_id)s",
        only="id = %(only)s",
    )
    return await many(
        conn,
        RefundRow,
        f"""
        SELECT * FROM (
            SELECT id, ticket_id, customer_id, charge_id AS invoice_id, charge_id, kind,
                   amount, currency,
                   refunds.state, rule, grounds, arithmetic, warnings, roles, signatures,
                   requester_names AS requested_by, json_array_length(signatures) + 1 AS step,
                   automatic, coalesce(note, reason) AS note, payout_method, refunds.created_at,
                   changed_at, expires_at
            FROM refunds JOIN signed_approvals USING (id)) refund
        WHERE {where} ORDER BY created_at DESC, id DESC LIMIT %(limit)s
        """,
        given | {"limit": limit},
    )


async def audit_rows(
    conn: Connection,
    limit: int,
    *,
    before: int | None = None,
    ticket_id: int | None = None,
    refund_id: str | None = None,
) -> list[AuditRow]:
    given = {"before": before, "ticket_id": ticket_id, "refund_id": refund_id}
    where = _where(
        given,
        before="id < %(before)s",
        ticket_id="ticket_id = %(ticket_id)s",
        refund_id="refund_id = %(refund_id)s",
    )
    return await many(
        conn,
        AuditRow,
        "SELECT id, at, action, actor, ticket_id, refund_id, detail, personal AS text"
        f" FROM audit_log WHERE {where} ORDER BY id DESC LIMIT %(limit)s",
        given | {"limit": limit},
    )


async def waiting_for(conn: Connection, roles: Sequence[str]) -> list[Approval]:
    """Of the refunds that wait for people and involve one of these roles, oldest first."""
    sql = f"""SELECT * FROM signed_approvals WHERE roles && %s::text[]
              AND id IN (SELECT id FROM refunds WHERE {WAITS_FOR_PEOPLE}) ORDER BY created_at"""
    return await many(conn, Approval, sql, [list(roles)])


def _where(given: dict[str, Any], **conditions: str) -> str:
    return " AND ".join(conditions[name] for name in given if given[name] is not None) or "true"
