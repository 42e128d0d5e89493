"""Moves the money."""

import logging
from datetime import UTC, datetime, timedelta
from typing import Literal

from bot.clients.errors import CallFailed, OutcomeUnknown, TryLater
from bot.services import Services
from cards.wording import money
from db import decisions, outbox, payouts, refunds, transitions
from db.outgoing import Notice
from db.records import Refund

log = logging.getLogger(__name__)

# How long a payout may go without a result before finance hears of it. Banks do take days.
_PATIENCE_WITH_FAULTS = timedelta(minutes=10)
_PATIENCE_WITH_PENDING = timedelta(days=1)


async def approve_automatically(services: Services, refund_id: str) -> None:
    """The agent only suggests this route. The limit is applied here, out of its reach."""
    async with services.db.transaction() as conn:
        refund = await refunds.lock(conn, refund_id)
        if refund is None or refund.state != "pending":
            return
        if refund.amount <= services.config().approval.auto_up_to and not refund.warnings:
            await decisions.approve_automatically(conn, refund, services.payout_method)
        else:
            await transitions.show_card(conn, refund)


async def pay(services: Services, refund_id: str) -> None:
    refund = await _begin(services, refund_id)
    if refund is None:
        return
    try:
        if services.payouts is None:
            raise TryLater("PAYOUT_WEBHOOK_URL was removed while this payout was under way")
        status = await services.payouts.pay(refund)
    except CallFailed as error:
        if isinstance(error, OutcomeUnknown):
            await _settle(services, refund, "unknown")
        await _tell_finance_if_overdue(services, refund, str(error), _PATIENCE_WITH_FAULTS)
        raise
    if status == "pending":
        await _tell_finance_if_overdue(services, refund, status, _PATIENCE_WITH_PENDING)
        raise TryLater("the billing system is still working on it")
    await _settle(services, refund, status)
    log.info("Refund %s: %s", refund.id, status)


async def _begin(services: Services, refund_id: str) -> Refund | None:
    """The refund, if it is to be sent or asked about now."""
    async with services.db.transaction() as conn:
        refund = await refunds.lock(conn, refund_id)
        if refund and refund.state == "approved":
            refund = await payouts.recheck(conn, refund)
        if refund and refund.state == "approved" and refund.payout_method != "by_hand":
            if services.payouts:
                return await payouts.begin(conn, refund)
            await payouts.choose_method(conn, refund, "by_hand")
            await transitions.show_card(conn, refund)
        return refund if refund and refund.state in ("paying", "unknown") else None


async def _settle(
    services: Services, refund: Refund, state: Literal["paid", "failed", "unknown"]
) -> None:
    async with services.db.transaction() as conn:
        current = await refunds.lock(conn, refund.id)
        if current and current.state in ("paying", "unknown"):
            await payouts.settle(conn, current, state)


async def _tell_finance_if_overdue(
    services: Services, refund: Refund, error: str, patience: timedelta
) -> None:
    if datetime.now(UTC) - refund.changed_at < patience:
        return
    say = services.say
    amount = money(refund.amount, refund.currency)
    text = say("notice.payout_stuck", refund=refund.id, amount=amount, error=error)
    async with services.db.transaction() as conn:
        cause = f"refund:{refund.id}:{refund.revision}:stuck"
        await outbox.add(
            conn, Notice(text=text, to="finance"), cause=cause, ticket_id=refund.ticket_id
        )
