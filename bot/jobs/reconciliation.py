"""Compares what was approved, what we recorded as paid, and what the gateways report."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from bot.clients.errors import CallFailed
from bot.clients.gateways.gateway import Gateway, QueryableGateway
from bot.jobs.payout_attempts import attempts_at, has_another_refund
from db.core.connection import Database
from db.core.money import Money
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.queue import jobs
from db.refunds import payouts, refunds, restores
from db.refunds.records import Case, Reason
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
        async for line in self._missing_from_the_backup():
            yield line
        async with self.db.connection() as conn:
            approved = await reports.approved_refunds(conn, _LOOK_BACK)
            restored = await restores.open_in_the_backup(conn, _LOOK_BACK)
        for refund_id in dict.fromkeys(restored + [each.id for each in approved]):
            async with self.db.connection() as conn:
                case = await refunds.case_of(conn, refund_id)
            found = list(self._in_our_books(case))
            try:
                found.append(await self._at_the_gateway(case, is_restored=refund_id in restored))
            except CallFailed as error:
                found.append(self.config().say("reconcile.unreachable", error=error))
            for difference in filter(None, found):
                yield f"{refund_id} · {case.refund.amount} · {difference}"

    def _in_our_books(self, case: Case) -> Iterator[str]:
        say, refund, approval = self.config().say, case.refund, case.approval
        if refund.payout_method is None or refund.reason is Reason.PAID_BEFORE_RESTORE:
            return
        signed = sum(each.approved for each in approval.signatures)
        if not approval.automatic and signed != len(approval.roles):
            yield say("reconcile.unsigned")
        if refund.is_open and datetime.now(UTC) - refund.changed_at > timedelta(days=1):
            yield say("reconcile.unpaid", state=say(f"card_title.{refund.state}"))

    async def _at_the_gateway(self, case: Case, *, is_restored: bool) -> str:
        say, refund = self.config().say, case.refund
        terms = {
            "state": say(f"card_title.{refund.state}"),
            "payment": refund.payment_ref or refund.charge_id,
        }
        if refund.state == "unknown" or refund.may_be_paid:
            await self._check_again(refund.id)
        if refund.may_be_paid:
            return say("reconcile.may_be_paid", **terms)
        is_on_finances_word = refund.reason is Reason.PAID_BEFORE_RESTORE and not refund.payout_key
        if refund.state in ("paying", "unknown") or is_on_finances_word:
            return ""

        method = refund.paid_through
        if is_restored and not method:
            method = self.config().controls(self.gateways).method_for(case.charge)
        gateway = self.gateways.get(method or "")
        if not isinstance(gateway, QueryableGateway):
            return say("reconcile.may_be_paid", **terms) if is_restored and refund.is_open else ""

        attempts = await attempts_at(gateway, refund, is_restored=is_restored)
        paid = (each.amount or refund.amount for each in attempts.values() if each.status == "paid")
        theirs = Money(sum((each.value for each in paid), Decimal(0)), refund.amount.currency)
        is_ours = refund.state == "paid" and not refund.is_paid_by_hand
        ours = refund.amount if is_ours else Money.zero(theirs.currency)
        if theirs != ours:
            await self._check_again(refund.id)
            return say("reconcile.differs", theirs=theirs.figure, ours=ours.figure, **terms)
        known = case.charge.given_back
        if is_restored and await has_another_refund(gateway, refund, attempts, known):
            return say("reconcile.another_refund", **terms)
        return ""

    async def _missing_from_the_backup(self) -> AsyncIterator[str]:
        """A refund that began after the backup was made has no row here to start from."""
        say, zone = self.config().say, self.config().timezone
        async with self.db.connection() as conn:
            gap, is_stopped = await restores.gap(conn, _LOOK_BACK), await payouts.is_stopped(conn)
        if gap is None:
            return
        if is_stopped:  # resuming is finance's word that they have checked
            start, end = (
                f"{at.astimezone(zone):%Y-%m-%d %H:%M}" for at in (gap.began_at, gap.ended_at)
            )
            yield say("reconcile.gap", start=start, end=end)
        for gateway in self.gateways.values():
            if not isinstance(gateway, QueryableGateway):
                continue
            try:
                sent = await gateway.payouts_between(gap.began_at, gap.ended_at)
            except CallFailed as error:
                yield say("reconcile.unreachable", error=error)
                continue
            for payout in sent:
                async with self.db.connection() as conn:
                    if await restores.is_in_the_books(conn, payout.key, [*payout.payment_refs]):
                        continue
                lost = say("reconcile.lost", payment=" / ".join(payout.payment_refs))
                yield f"{payout.key} · {payout.amount} · {lost}"

    async def _check_again(self, refund_id: str) -> None:
        async with self.db.transaction() as conn:
            await jobs.check_payout(conn, refund_id)
