"""Moves the money: once, and never again until it is known what became of the last attempt."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from bot.clients.errors import CallFailed, OutcomeUnknown, Refused, TryLater, WaitYourTurn
from bot.clients.gateways.gateway import Gateway, NoSuchPayment, Payout, Report
from bot.jobs.payout_attempts import attempts_at, outcome_of
from db.core import telemetry
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import decisions, payouts, refunds, restores, transitions
from db.refunds.records import Reason, Refund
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

    async def pay(self, refund_id: str, earlier_attempts: int) -> None:
        async with self.db.transaction() as conn:
            refund = await refunds.lock(conn, refund_id)
            if refund is None:
                return
            is_restored = await restores.came_from_a_backup(conn, refund)
            is_first = refund.state == "approved" and not is_restored
            if refund.state == "approved":
                refund = await payouts.begin(conn, refund, self.config().controls(self.gateways))
            is_stopped = not is_first and await payouts.is_stopped(conn)  # `begin` has looked
        if refund.state not in ("paying", "unknown"):
            return

        telemetry.about(refund.ticket_id)
        gateway = self._gateway_of(refund)
        try:
            report = await (
                _send(gateway, Payout.of(refund, refund.payout_key))
                if is_first
                else _try_again(gateway, refund, is_restored=is_restored, is_stopped=is_stopped)
            )
        except NoSuchPayment as error:
            # Asking again will not help. But an earlier call may have paid, under other settings.
            is_unsent = refund.state == "paying" and not (earlier_attempts or is_restored)
            status: Literal["failed", "unknown"] = "failed" if is_first or is_unsent else "unknown"
            report = Report(status, detail=str(error), reason=Reason.NO_SUCH_PAYMENT)
            await settle(self.db, refund, report)
            return
        except CallFailed as error:
            if isinstance(error, OutcomeUnknown):
                await settle(self.db, refund, Report("unknown", detail=str(error)))
            await self._tell_finance_if_overdue(refund, str(error), _PATIENCE_WITH_FAULTS)
            kind = WaitYourTurn if isinstance(error, WaitYourTurn) else TryLater
            raise kind(str(error), gateway.seconds_between_calls) from None
        await settle(self.db, refund, report)
        if report.status in ("pending", "unknown"):
            patience = (
                _PATIENCE_WITH_PENDING if report.status == "pending" else _PATIENCE_WITH_FAULTS
            )
            await self._tell_finance_if_overdue(refund, report.detail or report.status, patience)
            raise TryLater("the gateway has not finished", gateway.seconds_between_calls)
        log.info("Refund %s: %s", refund.id, report.status)

    def _gateway_of(self, refund: Refund) -> Gateway:
        if gateway := self.gateways.get(refund.payout_method or ""):
            return gateway
        raise TryLater(f"{refund.payout_method} was removed while {refund.id} was being paid")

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


async def settle(db: Database, refund: Refund, report: Report) -> None:
    if report.status == "pending":
        return
    async with db.transaction() as conn:
        current = await refunds.lock(conn, refund.id)
        # News of an attempt that has since been replaced is for the reconciliation to show.
        attempt = (refund.payout_method, refund.payout_key)
        if current and (current.payout_method, current.payout_key) == attempt:
            await payouts.settle(conn, current, report.status, report.detail, reason=report.reason)


async def _send(gateway: Gateway, payout: Payout) -> Report:
    try:
        return await gateway.send(payout)
    except NoSuchPayment:
        raise
    except Refused as refusal:
        return Report("failed", detail=str(refusal))


async def _try_again(
    gateway: Gateway, refund: Refund, *, is_restored: bool, is_stopped: bool
) -> Report:
    attempts = await attempts_at(gateway, refund, is_restored=is_restored)
    if outcome := outcome_of(attempts, refund):
        return outcome
    if is_stopped:
        raise TryLater("payouts are stopped")
    payout = replace(Payout.of(refund, refund.payout_key), follows_a_failure=bool(attempts))
    report = await _send(gateway, payout)
    if report.status in ("failed", "held"):  # an earlier call may have got through just now
        return await gateway.look_up(payout) or report
    return report
