"""Finds what a gateway holds of a refund, under every key that it may have been sent with."""

from bot.clients.gateways.gateway import Gateway, Payout, QueryableGateway, Report
from db.core.money import Money
from db.refunds.records import Refund

# Finance may have pressed Retry after a backup was made. Each press used the next key.
_RETRIES_SINCE_A_BACKUP = 3

Attempts = dict[str, Report]  # by key


async def attempts_at(gateway: Gateway, refund: Refund, *, is_restored: bool) -> Attempts:
    count = 1 + len(refund.earlier_keys) + (_RETRIES_SINCE_A_BACKUP if is_restored else 0)
    keys = [refund.key_of_attempt(number) for number in range(1, count + 1)]
    return {key: found for key in keys if (found := await gateway.look_up(Payout.of(refund, key)))}


def outcome_of(attempts: Attempts, refund: Refund) -> Report | None:
    """Any attempt that has not failed counts, even if finance said that it moved nothing."""
    standing = (each for each in attempts.values() if each.status != "failed")
    return next(standing, attempts.get(refund.payout_key or ""))


async def has_another_refund(
    gateway: QueryableGateway, refund: Refund, attempts: Attempts, known: Money
) -> bool:
    """Whether its payment has given back more than is known, under whatever key."""
    payment = await gateway.payment(refund.payment_ref or "")
    if payment.refunded is None and any(each.status == "failed" for each in attempts.values()):
        return False  # the refund that it shows may be our failed one
    return payment.was_refunded_beyond(known)
