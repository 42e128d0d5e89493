"""Paying an approved refund. Each verb expects the refund's row to be locked."""

from typing import Literal

from db import billing
from db.connection import Connection, many
from db.records import Actor, PayoutMethod, Refund
from db.transitions import move, show_card


async def choose_method(conn: Connection, refund: Refund, method: PayoutMethod) -> None:
    await conn.execute("UPDATE refunds SET payout_method = %s WHERE id = %s", [method, refund.id])


async def recheck(conn: Connection, refund: Refund) -> Refund:
    """Hold an approved refund if the facts that it was approved on no longer stand."""
    objection = await _objection(conn, refund)
    return await move(conn, refund, "held", note=objection) if objection else refund


async def begin(conn: Connection, refund: Refund) -> Refund:
    """Commit this before calling out: from here on, the money may have moved."""
    await conn.execute("UPDATE refunds SET payout_key = id WHERE id = %s", [refund.id])
    return await move(conn, refund, "paying")


async def settle(
    conn: Connection, refund: Refund, state: Literal["paid", "failed", "unknown"]
) -> Refund:
    return refund if refund.state == state else await move(conn, refund, state)


async def recheck_those_left_to_finance(conn: Connection) -> None:
    """After billing data has changed: a card that asks for a payment by hand may now be wrong."""
    waiting = await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE is_open AND (state = 'failed'"
        " OR (state, payout_method) = ('approved', 'by_hand')) ORDER BY id FOR NO KEY UPDATE",
        (),
    )
    for refund in waiting:
        objection = await _objection(conn, refund)
        if objection and refund.state == "failed":
            await show_card(conn, refund)
        elif objection:
            note = "refunded_since" if objection == "refunded_elsewhere" else objection
            await move(conn, refund, "held", note=note)


async def mark_paid_by_hand(conn: Connection, refund: Refund, by: Actor) -> Refund:
    await choose_method(conn, refund, "by_hand")
    if refund.state == "held":
        refund = await move(conn, refund, "approved", by=by)
    return await move(conn, refund, "paid", by=by)


async def cancel(conn: Connection, refund: Refund, by: Actor) -> Refund:
    if refund.state == "approved":
        refund = await move(conn, refund, "held", by=by)
    return await move(conn, refund, "cancelled", by=by)


async def _objection(conn: Connection, refund: Refund) -> str | None:
    invoice = await billing.invoice(conn, refund.invoice_id)
    if invoice.has_refund:
        return "refunded_elsewhere"
    now = (invoice.customer_id, invoice.amount, invoice.currency, invoice.payment_ref)
    then = (refund.customer_id, refund.invoice_amount, refund.currency, refund.payment_ref)
    if not invoice.was_paid or now != then:
        return "invoice_changed"
    if refund.twin_id:
        twin = await billing.invoice(conn, refund.twin_id)
        if not (twin.is_twin_of(invoice) and twin.still_stands):
            return "twin_changed"
    return None
