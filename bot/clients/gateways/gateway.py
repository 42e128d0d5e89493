"""What a worker needs of a payment gateway."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, Self

from bot.clients.http import Http
from bot.config.environment import Environment
from db.core.money import Money
from db.refunds.records import Refund
from handlers.webhooks.gateways import Reader


@dataclass(frozen=True, slots=True)
class Payout:
    """One attempt at giving money back. A gateway pays each key at most once."""

    key: str
    amount: Money
    charge_id: str
    charge_amount: Money
    payment_ref: str | None

    @classmethod
    def of(cls, refund: Refund, key: str | None) -> Self:
        return cls(
            key or refund.id,
            refund.amount,
            refund.charge_id,
            refund.charge_amount,
            refund.payment_ref,
        )


@dataclass(frozen=True, slots=True)
class Report:
    """What a gateway says of a payout. `failed` means that no money moved."""

    status: Literal["paid", "pending", "failed", "unknown"]
    amount: Money | None = None
    detail: str = ""


class Gateway(ABC):
    seconds_between_calls = 0.0
    can_look_up = True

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
