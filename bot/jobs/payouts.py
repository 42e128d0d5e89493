"""Moves the money: once, and never again until it is known what became of the last attempt."""

import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.clients.errors import CallFailed, OutcomeUnknown, Refused, TryLater
from bot.clients.gateways.gateway import Gateway, Report
from bot.runtime.services import Services
from cards.wording import money
from db.core import telemetry
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import decisions, payouts, refunds, transitions
from db.refunds.records import Refund

log = logging.getLogger(__name__)

# How long a payout may go without a result before finance hears of it. Banks do take days.
_PATIENCE_WITH_FAULTS = timedelta(minutes=10)
_PATIENCE_WITH_PENDING = timedelta(days=1)


async def approve_automatically(services: Services, refund_id: str) -> None:
    """The agent only suggests this route. The limit is applied here, out of its reach."""
    config = services.config()
    async with services.db.transaction() as conn:
        refund = await refunds.lock(conn, refund_id)
        if refund is None or refund.state != "pending":
            return
        if (
            refund.amount + refund.recent_total <= config.approval.auto_up_to
            and not refund.warnings
        ):
            await decisions.approve_automatically(conn, refund, services.for_handlers.controls)
        else:
            await transitions.show_card(conn, refund)


async def pay(services: Services, refund_id: str) -> None:
    async with services.db.transaction() as conn:
        refund = await refunds.lock(conn, refund_id)
        is_first = refund is not None and refund.state == "approved"
        if refund and is_first:
            refund = await payouts.begin(conn, refund, services.for_handlers.controls)
            is_first = not await payouts.predates_a_restore(conn, refund)
        is_stopped = not is_first and await payouts.is_stopped(conn)
    if refund is None or refund.state not in ("paying", "unknown"):
        return

    telemetry.about(refund.ticket_id)
    gateway = _gateway_of(services, refund)
    try:
        report = await (
            _send(gateway, refund) if is_first else _try_again(gateway, refund, is_stopped)
        )
    except CallFailed as error:
        if isinstance(error, OutcomeUnknown):
            await _settle(services, refund, Report("unknown", detail=str(error)))
        await _tell_finance_if_overdue(services, refund, str(error), _PATIENCE_WITH_FAULTS)
        raise TryLater(str(error), gateway.seconds_between_calls) from None
    await _settle(services, refund, report)
    if report.status in ("pending", "unknown"):
        patience = _PATIENCE_WITH_PENDING if report.status == "pending" else _PATIENCE_WITH_FAULTS
        await _tell_finance_if_overdue(services, refund, report.detail or report.status, patience)
        raise TryLater("the gateway has not finished", gateway.seconds_between_calls)
    log.info("Refund %s: %s", refund.id, report.status)


async def check(services: Services, refund_id: str) -> None:
    """Ask the gateway, even about a settled payout: it may have failed late, or got through."""
    async with services.db.connection() as conn:
        refund = await refunds.get(conn, refund_id)
    if refund.payout_method in services.gateways:
        report = await _gateway_of(services, refund).look_up(refund)
        if report and report.status in ("paid", "failed"):
            await _settle(services, refund, report)


async def _send(gateway: Gateway, refund: Refund) -> Report:
    try:
        return await gateway.send(refund)
    except Refused as refusal:
        return Report("failed", detail=str(refusal))


async def _try_again(gateway: Gateway, refund: Refund, is_stopped: bool) -> Report:
    # Finance's word that an earlier attempt moved nothing is checked before a new key is used.
    for key in (refund.payout_key, *refund.earlier_keys):
        found = await gateway.look_up(replace(refund, payout_key=key))
        if found and (key == refund.payout_key or found.status != "failed"):
            return found
    if is_stopped:
        raise TryLater("payouts are stopped")
    try:
        return await gateway.send(refund)
    except Refused as refusal:  # which does not prove that an earlier call failed
        return await gateway.look_up(refund) or Report("failed", detail=str(refusal))


def _gateway_of(services: Services, refund: Refund) -> Gateway:
    if refund.payout_method not in services.gateways:
        raise TryLater(f"{refund.payout_method} was removed while {refund.id} was being paid")
    return services.gateways[refund.payout_method]


async def _settle(services: Services, refund: Refund, report: Report) -> None:
    if report.status == "pending":
        return
    async with services.db.transaction() as conn:
        current = await refunds.lock(conn, refund.id)
        # News of an attempt that has since been replaced is for the reconciliation to show.
        attempt = (refund.payout_method, refund.payout_key)
        if current and (current.payout_method, current.payout_key) == attempt:
            await payouts.settle(conn, current, report.status, report.detail)


async def _tell_finance_if_overdue(
    services: Services, refund: Refund, error: str, patience: timedelta
) -> None:
    if datetime.now(UTC) - refund.changed_at < patience:
        return
    amount = money(refund.amount, refund.currency)
    text = services.say("notice.payout_stuck", refund=refund.id, amount=amount, error=error)
    async with services.db.transaction() as conn:
        cause = f"refund:{refund.id}:{refund.revision}:stuck"
        await deliveries.add(
            conn, Notice(text=text, to="finance"), cause=cause, ticket_id=refund.ticket_id
        )
