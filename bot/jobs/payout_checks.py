"""Asks a gateway about a refund that has ended. It never moves money."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from bot.clients.errors import Refused
from bot.clients.gateways.gateway import Gateway, NoSuchPayment, QueryableGateway
from bot.jobs.payout_attempts import attempts_at, has_another_refund, outcome_of
from bot.jobs.payouts import settle
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import refunds, restores
from db.refunds.records import Case
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class PayoutCheck:
    db: Database
    config: Callable[[], Config]
    gateways: Mapping[str, Gateway]

    async def run(self, refund_id: str) -> None:
        """A payout may have failed late, or got through after all."""
        async with self.db.connection() as conn:
            case = await refunds.case_of(conn, refund_id)
            is_restored = await restores.came_from_a_backup(conn, case.refund)
        refund = case.refund
        if refund.may_be_paid:
            with suppress(Refused):
                if await self._settle_after_a_restore(case):
                    return
            await self._ask_finance(case)
        elif gateway := self.gateways.get(refund.payout_method or ""):
            with suppress(NoSuchPayment):  # which the reconciliation shows
                attempts = await attempts_at(gateway, refund, is_restored=is_restored)
                if (report := outcome_of(attempts, refund)) and report.status != "unknown":
                    await settle(self.db, refund, report)

    async def _settle_after_a_restore(self, case: Case) -> bool:
        """False if the gateway cannot say whether it was paid."""
        refund, controls = case.refund, self.config().controls(self.gateways)
        method = refund.paid_through or controls.method_for(case.charge)
        gateway = self.gateways.get(method)
        if not isinstance(gateway, QueryableGateway):
            return False
        attempts = await attempts_at(gateway, refund, is_restored=True)
        key = next((key for key, each in attempts.items() if each.status == "paid"), None)
        if key is None and (
            any(each.status != "failed" for each in attempts.values())
            or await has_another_refund(gateway, refund, attempts, refund.already_back)
        ):
            return False
        async with self.db.transaction() as conn:
            current = await refunds.lock(conn, refund.id)
            if current and current.may_be_paid and key:
                await restores.confirm_paid(
                    conn, current, payout_method=method, paid_through=method, payout_key=key
                )
            elif current and current.may_be_paid:
                await restores.confirm_unpaid(conn, current)
        return True

    async def _ask_finance(self, case: Case) -> None:
        refund = case.refund
        text = self.config().say("notice.may_be_paid", refund=refund.id, amount=refund.amount)
        async with self.db.transaction() as conn:
            cause = f"refund:{refund.id}:may_be_paid"
            await deliveries.add(
                conn, Notice(text=text, to="finance"), cause=cause, ticket_id=refund.ticket_id
            )
