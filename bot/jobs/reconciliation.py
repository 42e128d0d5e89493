"""Compares what was approved, what we recorded as paid, and what the gateways report."""

from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.clients.errors import CallFailed
from bot.runtime.services import Services
from cards.wording import money
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import payouts, refunds
from db.refunds.records import Refund
from db.reporting import reports

# A card refund can still fail after about 30 days.
_LOOK_BACK = timedelta(days=45)
_MOST_LINES = 30


async def once_a_day(services: Services) -> None:
    now = datetime.now(services.config().timezone)
    async with services.db.connection() as conn:
        if await reports.is_reconciled(conn, now.date()):
            return
    lines = [line async for line in differences(services)]
    async with services.db.transaction() as conn:
        await reports.mark_reconciled(conn, now.date(), len(lines))
        if lines:
            text = "\n".join(
                [services.say("reconcile.heading", count=len(lines)), *lines[:_MOST_LINES]]
            )
            notice = Notice(text=text, to="finance", for_robots=True)
            await deliveries.add(conn, notice, cause=f"reconcile:{now.date()}", ticket_id=None)


async def differences(services: Services) -> AsyncIterator[str]:
    async with services.db.connection() as conn:
        approved = await reports.approved_refunds(conn, _LOOK_BACK)
        by_id = {refund.id: refund for refund in approved}
        for refund in await reports.unsent_from_before_a_restore(conn, _LOOK_BACK):
            invoice = (await refunds.case_of(conn, refund.id)).invoice
            method = services.for_handlers.controls.method_for(invoice)
            by_id[refund.id] = replace(refund, payout_key=refund.id, paid_through=method)
    for refund in by_id.values():
        async for difference in _differences_in(services, refund):
            yield f"{refund.id} · {money(refund.amount, refund.currency)} · {difference}"


async def _differences_in(services: Services, refund: Refund) -> AsyncIterator[str]:
    say, state = services.say, services.say(f"card_title.{refund.state}")
    async with services.db.connection() as conn:
        signed = sum(each.approved for each in await refunds.signatures_on(conn, refund))
    was_approved = refund.payout_method is not None
    if was_approved and not refund.automatic and signed != len(refund.roles):
        yield say("reconcile.unsigned")
    if (
        was_approved
        and refund.is_open
        and datetime.now(UTC) - refund.changed_at > timedelta(days=1)
    ):
        yield say("reconcile.unpaid", state=state)

    # The payout webhook has no way to ask without paying.
    gateway = services.gateways.get(refund.paid_through) if refund.paid_through else None
    if gateway is None or refund.paid_through == "webhook" or refund.state in ("paying", "unknown"):
        return
    try:
        keys = (refund.payout_key, *refund.earlier_keys)
        found = [await gateway.look_up(replace(refund, payout_key=key)) for key in keys]
    except CallFailed as error:
        yield say("reconcile.unreachable", error=error)
        return
    theirs = sum(each.amount or refund.amount for each in found if each and each.status == "paid")
    ours = refund.amount if refund.state == "paid" and refund.payout_method != "by_hand" else 0
    if theirs != ours:
        yield say("reconcile.differs", state=state, theirs=f"{theirs:.2f}", ours=f"{ours:.2f}")
        async with services.db.transaction() as conn:
            await payouts.ask_again(conn, refund.payout_key or "")
