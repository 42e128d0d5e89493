"""Compares what was approved, what we recorded as paid, and what the gateways report."""

from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from bot.clients.errors import CallFailed
from bot.clients.gateways.gateway import Gateway, Payout
from db.approvals import approvals
from db.core.connection import Database
from db.core.money import Money
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import payouts, refunds
from db.refunds.records import Refund
from db.reporting import reports
from handlers.settings import Config

# A card refund can still fail after about 30 days.
_LOOK_BACK = timedelta(days=45)
_MOST_LINES = 30


@dataclass(frozen=True, slots=True)
class Reconciler:
    db: Database
    config: Callable[[], Config]
    gateways: Mapping[str, Gateway]

    async def once_a_day(self) -> None:
        now = datetime.now(self.config().timezone)
        async with self.db.connection() as conn:
            if await reports.is_reconciled(conn, now.date()):
                return
        lines = [line async for line in self.differences()]
        async with self.db.transaction() as conn:
            await reports.mark_reconciled(conn, now.date(), len(lines))
            if lines:
                text = "\n".join(
                    [self.config().say("reconcile.heading", count=len(lines)), *lines[:_MOST_LINES]]
                )
                notice = Notice(text=text, to="finance", for_robots=True)
                await deliveries.add(conn, notice, cause=f"reconcile:{now.date()}", ticket_id=None)

    async def differences(self) -> AsyncIterator[str]:
        async with self.db.connection() as conn:
            approved = await reports.approved_refunds(conn, _LOOK_BACK)
            by_id = {refund.id: refund for refund in approved}
            for refund in await reports.unsent_from_before_a_restore(conn, _LOOK_BACK):
                charge = (await refunds.case_of(conn, refund.id)).charge
                method = self.config().controls(self.gateways).method_for(charge)
                by_id[refund.id] = replace(refund, payout_key=refund.id, paid_through=method)
        for refund in by_id.values():
            async for difference in self._differences_in(refund):
                yield f"{refund.id} · {refund.amount} · {difference}"

    async def _differences_in(self, refund: Refund) -> AsyncIterator[str]:
        say, state = self.config().say, self.config().say(f"card_title.{refund.state}")
        async with self.db.connection() as conn:
            approval = await approvals.get(conn, refund.id)
        signed = sum(each.approved for each in approval.signatures)
        was_approved = refund.payout_method is not None
        if was_approved and not approval.automatic and signed != len(approval.roles):
            yield say("reconcile.unsigned")
        if (
            was_approved
            and refund.is_open
            and datetime.now(UTC) - refund.changed_at > timedelta(days=1)
        ):
            yield say("reconcile.unpaid", state=state)

        gateway = self.gateways.get(refund.paid_through) if refund.paid_through else None
        if gateway is None or not gateway.can_look_up or refund.state in ("paying", "unknown"):
            return
        try:
            keys = (refund.payout_key, *refund.earlier_keys)
            found = [await gateway.look_up(Payout.of(refund, key)) for key in keys]
        except CallFailed as error:
            yield say("reconcile.unreachable", error=error)
            return
        paid = (each.amount or refund.amount for each in found if each and each.status == "paid")
        theirs = Money(sum((each.value for each in paid), Decimal(0)), refund.amount.currency)
        is_ours = refund.state == "paid" and not refund.is_paid_by_hand
        ours = refund.amount if is_ours else Money.zero(theirs.currency)
        if theirs != ours:
            yield say("reconcile.differs", state=state, theirs=theirs.figure, ours=ours.figure)
            async with self.db.transaction() as conn:
                await payouts.ask_again(conn, refund.payout_key or "")
