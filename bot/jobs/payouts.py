"""Moves the money: once, and never again until it is known what became of the last attempt."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.clients.errors import CallFailed, OutcomeUnknown, Refused, TryLater, WaitYourTurn
from bot.clients.gateways.gateway import Gateway, Payout, Report
from db.core import telemetry
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import decisions, payouts, refunds, transitions
from db.refunds.records import Refund
from handlers.settings import Config

log = logging.getLogger(__name__)

# How long a payout may go without a result before finance hears of it. Banks do take days.
_PATIENCE_WITH_FAULTS = timedelta(minutes=10)
_PATIENCE_WITH_PENDING = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Payer:
    db: Database
    config: Callable[[], Config]
    gateways: Mapping[str, Gateway]

    async def approve_automatically(self, refund_id: str) -> None:
        """The agent only suggests this route. The limit is applied here, out of its reach."""
        config = self.config()
        async with self.db.transaction() as conn:
            refund = await refunds.lock(conn, refund_id)
            if refund is None or refund.state != "pending":
                return
            if config.approval.needs_nobody(refund) and not refund.warnings:
                await decisions.approve_automatically(
                    conn, refund, self.config().controls(self.gateways)
                )
            else:
                await transitions.show_card(conn, refund)

    async def pay(self, refund_id: str) -> None:
        async with self.db.transaction() as conn:
            refund = await refunds.lock(conn, refund_id)
            is_first = refund is not None and refund.state == "approved"
            if refund and is_first:
                refund = await payouts.begin(conn, refund, self.config().controls(self.gateways))
                is_first = not await payouts.predates_a_restore(conn, refund)
            is_stopped = not is_first and await payouts.is_stopped(conn)
        if refund is None or refund.state not in ("paying", "unknown"):
            return

        telemetry.about(refund.ticket_id)
        gateway = self._gateway_of(refund)
        try:
            report = await (
                _send(gateway, refund) if is_first else _try_again(gateway, refund, is_stopped)
            )
        except CallFailed as error:
            if isinstance(error, OutcomeUnknown):
                await self._settle(refund, Report("unknown", detail=str(error)))
            await self._tell_finance_if_overdue(refund, str(error), _PATIENCE_WITH_FAULTS)
            kind = WaitYourTurn if isinstance(error, WaitYourTurn) else TryLater
            raise kind(str(error), gateway.seconds_between_calls) from None
        await self._settle(refund, report)
        if report.status in ("pending", "unknown"):
            patience = (
                _PATIENCE_WITH_PENDING if report.status == "pending" else _PATIENCE_WITH_FAULTS
            )
            await self._tell_finance_if_overdue(refund, report.detail or report.status, patience)
            raise TryLater("the gateway has not finished", gateway.seconds_between_calls)
        log.info("Refund %s: %s", refund.id, report.status)

    async def check(self, refund_id: str) -> None:
        """Ask the gateway, even about a settled payout: it may have failed late, or got through."""
        async with self.db.connection() as conn:
            refund = await refunds.get(conn, refund_id)
        if refund.payout_method in self.gateways:
            report = await self._gateway_of(refund).look_up(Payout.of(refund, refund.payout_key))
            if report and report.status in ("paid", "failed"):
                await self._settle(refund, report)

    def _gateway_of(self, refund: Refund) -> Gateway:
        if gateway := self.gateways.get(refund.payout_method or ""):
            return gateway
        raise TryLater(f"{refund.payout_method} was removed while {refund.id} was being paid")

    async def _settle(self, refund: Refund, report: Report) -> None:
        if report.status == "pending":
            return
        async with self.db.transaction() as conn:
            current = await refunds.lock(conn, refund.id)
            # News of an attempt that has since been replaced is for the reconciliation to show.
            attempt = (refund.payout_method, refund.payout_key)
            if current and (current.payout_method, current.payout_key) == attempt:
                await payouts.settle(conn, current, report.status, report.detail)

    async def _tell_finance_if_overdue(
        self, refund: Refund, error: str, patience: timedelta
    ) -> None:
        if datetime.now(UTC) - refund.changed_at < patience:
            return
        text = self.config().say(
            "notice.payout_stuck", refund=refund.id, amount=refund.amount, error=error
        )
        async with self.db.transaction() as conn:
            cause = f"refund:{refund.id}:{refund.revision}:stuck"
            await deliveries.add(
                conn, Notice(text=text, to="finance"), cause=cause, ticket_id=refund.ticket_id
            )


async def _send(gateway: Gateway, refund: Refund) -> Report:
    try:
        return await gateway.send(Payout.of(refund, refund.payout_key))
    except Refused as refusal:
        return Report("failed", detail=str(refusal))


async def _try_again(gateway: Gateway, refund: Refund, is_stopped: bool) -> Report:
    # Finance's word that an earlier attempt moved nothing is checked before a new key is used.
    for key in (refund.payout_key, *refund.earlier_keys):
        found = await gateway.look_up(Payout.of(refund, key))
        if found and (key == refund.payout_key or found.status != "failed"):
            return found
    if is_stopped:
        raise TryLater("payouts are stopped")
    try:
        return await gateway.send(Payout.of(refund, refund.payout_key))
    except Refused as refusal:  # which does not prove that an earlier call failed
        return await gateway.look_up(Payout.of(refund, refund.payout_key)) or Report(
            "failed", detail=str(refusal)
        )
