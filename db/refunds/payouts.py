"""Paying an approved refund. A verb that takes a refund expects its row to be locked."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from db.approvals import interactions
from db.approvals.interactions import GoodsBack
from db.audit import audit_log
from db.audit.actors import Actor
from db.billing import charges
from db.billing.charges import Charge
from db.core.connection import Connection, lock_until_commit, many, one, value
from db.core.writes import Write, along_with
from db.queue import jobs
from db.refunds import restores
from db.refunds.records import BY_HAND, GONE_BACK, PASSING_HOLDS, Reason, Refund
from db.refunds.transitions import move, show_card


@dataclass(frozen=True, slots=True)
class Controls:
    """What decides how, and whether, money may leave just now."""

    gateways: frozenset[str]
    day_began: datetime
    daily_caps: Mapping[str, Decimal]  # by currency
    recent_since: datetime
    customer_caps: Mapping[str, Decimal]

    def method_for(self, charge: Charge) -> str:
        """Its own gateway, or else the company's webhook, or else a person."""
        if charge.gateway in ("bank_transfer", "marketplace"):
            return BY_HAND
        own = (charge.gateway or "").lower() if charge.payment_ref else ""
        return next((each for each in (own, "webhook") if each in self.gateways), BY_HAND)


async def release(conn: Connection, refund: Refund, controls: Controls) -> Refund:
    """Send an approved refund on its way, to a gateway or to finance, or hold it."""
    now = await _charges_of(conn, refund)
    method = controls.method_for(now[refund.charge_id])
    if objection := _change_in(now, refund) or await _limit_on(conn, refund, controls):
        if objection is Reason.AWAITING_RETURN:
            goods = GoodsBack(
                refund_id=refund.id, goods=f"{refund.charge_id} · {refund.arithmetic}"
            )
            await interactions.ask_for_goods(conn, refund.ticket_id, goods)
        return await move(conn, refund, "held", reason=objection, payout_method=method)
    job = [] if method == BY_HAND else [jobs.paying(refund.id)]
    changes = "payout_method = %(method)s, released_at = now()"
    return await _update(conn, refund, changes, *job, method=method)


async def confirm_return(conn: Connection, refund: Refund, by: Actor, controls: Controls) -> None:
    """Support has the goods back."""
    refund = await _update(conn, refund, "awaits_return = false")
    if refund.reason is Reason.AWAITING_RETURN:
        await release(conn, await move(conn, refund, "approved", by=by), controls)


async def begin(conn: Connection, refund: Refund, controls: Controls) -> Refund:
    """Check once more, and store the key. Commit this before calling out."""
    if objection := await _hold_for(conn, refund, controls):
        return await move(conn, refund, "held", reason=objection)
    if (method := refund.payout_method) is None or method not in controls.gateways:
        await show_card(conn, refund)
        return await _update(conn, refund, "payout_method = 'by_hand'")
    return await move(conn, refund, "paying", payout_key=refund.id, paid_through=method)


async def retry(conn: Connection, refund: Refund, by: Actor, controls: Controls) -> Refund | None:
    """The only place where a refund gets a new key. None if something speaks against paying."""
    if await _hold_for(conn, refund, controls):
        return None
    refund = await _update(
        conn,
        refund,
        "earlier_keys = earlier_keys || payout_key, payout_key = %(key)s, released_at = now()",
        jobs.paying(refund.id),
        key=refund.key_of_attempt(len(refund.earlier_keys) + 2),
    )
    return await move(conn, refund, "paying", by=by)


async def settle(
    conn: Connection,
    refund: Refund,
    state: Literal["paid", "failed", "held", "unknown"],
    detail: str = "",
    by: Actor | None = None,
    reason: Reason | None = None,
) -> Refund:
    if refund.may_be_paid and by:
        confirm = restores.confirm_paid if state == "paid" else restores.confirm_unpaid
        return await confirm(conn, refund, by)
    can_follow = ("paying", "unknown") + (("paid", "failed") if state in ("paid", "failed") else ())
    explains_the_unknown = state == "unknown" and reason not in (None, refund.reason)
    if refund.state not in can_follow or (refund.state == state and not explains_the_unknown):
        return refund
    if refund.state == "paid":
        return await move(conn, refund, state, reason=Reason.FAILED_LATE, by=by)
    return await move(conn, refund, state, reason=reason, note=detail or None, by=by)


async def ask_again(conn: Connection, key: str) -> None:
    if refund_id := await value(conn, "SELECT id FROM refunds WHERE payout_key = %s", [key]):
        await jobs.check_payout(conn, refund_id)


async def mark_paid_by_hand(conn: Connection, refund: Refund, by: Actor) -> Refund:
    refund = await _update(conn, refund, "payout_method = 'by_hand'")
    if refund.state == "held":
        refund = await move(conn, refund, "approved", by=by)
    return await move(conn, refund, "paid", by=by)


async def cancel(conn: Connection, refund: Refund, by: Actor) -> Refund:
    if refund.state == "approved":
        refund = await move(conn, refund, "held", by=by, reason=Reason.STOPPED)
    await interactions.stop_asking_for_goods(conn, refund.id, by)
    reason = refund.reason if refund.reason in GONE_BACK else None
    return await move(conn, refund, "cancelled", by=by, reason=reason)


async def is_stopped(conn: Connection) -> bool:
    return bool(await value(conn, "SELECT stopped FROM payout_switch"))


async def set_stopped(conn: Connection, actor: str, *, stopped: bool) -> None:
    await conn.execute("UPDATE payout_switch SET stopped = %s", [stopped])
    await audit_log.record(conn, "payouts.stopped" if stopped else "payouts.resumed", actor=actor)
    if stopped:
        for refund in await _left_to_finance(conn):
            if refund.state == "approved":
                await move(conn, refund, "held", reason=Reason.STOPPED)


async def release_those_held(conn: Connection, controls: Controls) -> None:
    """Oldest first, each whose hold has passed."""
    held = await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE is_open AND state = 'held' AND reason = ANY(%s)"
        " AND NOT (SELECT stopped FROM payout_switch)"
        " ORDER BY created_at LIMIT 200 FOR NO KEY UPDATE SKIP LOCKED",
        [list(PASSING_HOLDS)],
    )
    for refund in held:
        if await _hold_for(conn, refund, controls) != refund.reason:
            await release(conn, await move(conn, refund, "approved"), controls)


async def recheck_those_left_to_finance(conn: Connection) -> None:
    """After billing data has changed: a card that asks for a payment by hand may now be wrong."""
    for refund in await _left_to_finance(conn):
        objection = await change_since(conn, refund)
        if objection and refund.state == "failed":
            await show_card(conn, refund)
        elif objection is Reason.REFUNDED_ELSEWHERE:
            await move(conn, refund, "held", reason=Reason.REFUNDED_SINCE)
        elif objection:
            await move(conn, refund, "held", reason=objection)


async def _left_to_finance(conn: Connection) -> list[Refund]:
    return await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE is_open AND (state = 'failed'"
        " OR (state, payout_method) = ('approved', 'by_hand')) ORDER BY id FOR NO KEY UPDATE",
    )


async def change_since(conn: Connection, refund: Refund) -> Reason | None:
    """What has happened to its charge since it was proposed, that would stop its payout."""
    return _change_in(await _charges_of(conn, refund), refund)


async def _hold_for(conn: Connection, refund: Refund, controls: Controls) -> Reason | None:
    return await change_since(conn, refund) or await _limit_on(conn, refund, controls)


async def _limit_on(conn: Connection, refund: Refund, controls: Controls) -> Reason | None:
    if await is_stopped(conn):
        return Reason.STOPPED
    if refund.awaits_return:
        return Reason.AWAITING_RETURN
    for reason, caps, since, customer_id in (
        (Reason.DAILY_CAP, controls.daily_caps, controls.day_began, None),
        (Reason.CUSTOMER_CAP, controls.customer_caps, controls.recent_since, refund.customer_id),
    ):
        if (cap := caps.get(refund.amount.currency)) is None:
            continue
        # Until we commit, so that two refunds cannot each take the last of the room.
        await lock_until_commit(conn, "caps")
        released = await value(
            conn,
            "SELECT coalesce(sum(amount), 0) FROM refunds WHERE released_at >= %s AND id <> %s"
            " AND state IN ('approved', 'paying', 'unknown', 'paid')"
            " AND customer_id = coalesce(%s, customer_id) AND currency = %s",
            [since, refund.id, customer_id, refund.amount.currency],
        )
        if released + refund.amount.value > cap:
            return reason
    return None


async def _charges_of(conn: Connection, refund: Refund) -> dict[str, Charge]:
    return await charges.by_id(conn, refund.charge_id, refund.twin_id)


def _change_in(now: dict[str, Charge], refund: Refund) -> Reason | None:
    """What has changed since the refund was proposed."""
    charge = now[refund.charge_id]
    if charge.was_refunded_beyond(refund.already_back):
        return Reason.REFUNDED_ELSEWHERE
    if charge.refunded_as:
        return Reason.SAME_PAYMENT
    then = (refund.customer_id, refund.charge_amount, refund.payment_ref)
    if not charge.was_paid or (charge.customer_id, charge.amount, charge.payment_ref) != then:
        return Reason.CHARGE_CHANGED
    if charge.usage != refund.usage:
        return Reason.CHARGE_USED
    twin = now[refund.twin_id] if refund.twin_id else None
    if twin and not (twin.is_twin_of(charge) and twin.still_stands):
        return Reason.TWIN_CHANGED
    return None


async def _update(
    conn: Connection, refund: Refund, changes: str, *writes: Write, **values: object
) -> Refund:
    sql = f"UPDATE refunds SET {changes} WHERE id = %(id)s RETURNING *"
    return await one(conn, Refund, *along_with(sql, {**values, "id": refund.id}, *writes))
