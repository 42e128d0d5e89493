"""What a worker needs of a payment gateway."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

from bot.clients.errors import Refused
from bot.clients.http import Http
from bot.config.environment import Environment
from db.core.money import Money
from db.refunds.records import Reason, Refund
from handlers.webhooks.gateways import Reader


class Declined(Refused):
    """A refusal with the gateway's own code for it."""

    def __init__(self, gateway: str, code: str, words: str = "") -> None:
        super().__init__(f"{gateway} {code}: {words[:100]}" if words else f"{gateway} {code}")
        self.code, self.words = code, words


class NoSuchPayment(Refused):
    """The reference is wrong, or the credentials are another account's."""

    def __init__(self, gateway: str, reference: str) -> None:
        super().__init__(f"{gateway}: {reference}")


@dataclass(frozen=True, slots=True)
class Payout:
    """One attempt at giving money back. A gateway pays each key at most once."""

    key: str
    amount: Money
    charge_id: str
    charge_amount: Money
    payment_ref: str | None
    already_back: Money
    follows_a_failure: bool = False  # the gateway holds an earlier attempt of ours, which failed

    @classmethod
    def of(cls, refund: Refund, key: str | None) -> Self:
        return cls(
            key or refund.id,
            refund.amount,
            refund.charge_id,
            refund.charge_amount,
            refund.payment_ref,
            refund.already_back,
        )


@dataclass(frozen=True, slots=True)
class Report:
    """What a gateway says of a payout.

    `failed` means that the customer got nothing. `held` means that they got money some other way.
    """

    status: Literal["paid", "pending", "failed", "held", "unknown"]
    amount: Money | None = None
    detail: str = ""
    reason: Reason | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Payment:
    """The original payment, as its gateway knows it."""

    id: str
    total: Money
    after_coupons: Money | None = None
    refunded: Money | None = None  # if the gateway says how much
    has_refund: bool = False  # if it says only that there is one
    is_disputed: bool = False

    def was_refunded_beyond(self, known: Money) -> bool:
        if self.refunded:
            return self.refunded.currency != known.currency or self.refunded > known
        return self.has_refund and not known


@dataclass(frozen=True, slots=True)
class PastPayout:
    """One that the gateway holds under a key of ours."""

    key: str
    amount: Money
    payment_refs: tuple[str, ...]  # each name that its payment goes by


class Gateway(ABC):
    seconds_between_calls = 0.0

    @abstractmethod
    def __init__(self, env: Environment, http: Http) -> None: ...

    @abstractmethod
    async def send(self, payout: Payout) -> Report:
        """To the original payment. Refused means that this call moved nothing."""

    @abstractmethod
    async def look_up(self, payout: Payout) -> Report | None:
        """None if the gateway has nothing under this key. It never moves money."""

    def notifications(self) -> Reader | None:
        """How to read them, if it sends any."""
        return None

    async def aclose(self) -> None:
        """For one that has a client of its own."""
        return


class QueryableGateway(Gateway):
    """One that can be asked about a payment without paying. It is asked before every payout."""

    @abstractmethod
    async def check_credentials(self) -> None:
        """Raises CallFailed if they do not work. It never moves money."""

    @abstractmethod
    async def payment(self, reference: str) -> Payment:
        """Raises NoSuchPayment."""

    @abstractmethod
    async def refund(self, payment: Payment, payout: Payout) -> Report: ...

    async def payouts_between(self, start: datetime, end: datetime) -> list[PastPayout]:
        """Empty if the gateway cannot list them."""
        return []

    async def send(self, payout: Payout) -> Report:
        payment = await self.payment(payout.payment_ref or "")
        if payout.follows_a_failure:  # the refund that it shows may be that one
            payment = replace(payment, has_refund=False)
        if payment.is_disputed:
            return Report("held", reason=Reason.DISPUTED)
        if payment.was_refunded_beyond(payout.already_back):
            return Report("held", reason=Reason.REFUNDED_AT_GATEWAY)
        # A gateway takes our figure to be in the payment's currency, whatever we meant.
        if payout.charge_amount not in (payment.total, payment.after_coupons):
            figures = f"{payment.total} ≠ {payout.charge_amount}"
            return Report("failed", detail=figures, reason=Reason.PAYMENT_DIFFERS)
        return await self.refund(payment, payout)
