from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Protocol, runtime_checkable

from db.refunds.records import Refund


@dataclass(frozen=True, slots=True)
class Report:
    """What a gateway says of a refund. `failed` means that no money moved."""

    status: Literal["paid", "pending", "failed", "unknown"]
    amount: Decimal | None = None
    detail: str = ""


class Gateway(Protocol):
    seconds_between_calls: float

    async def send(self, refund: Refund) -> Report:
        """To the original payment, under `payout_key`. Refused: this call moved nothing."""

    async def look_up(self, refund: Refund) -> Report | None:
        """None if the gateway has nothing under this key. It never moves money."""


@runtime_checkable
class Notifies(Protocol):
    def key_in(self, headers: Mapping[str, str], body: bytes) -> str | None:
        """The payout that a notification is about. Raises ValueError if it is not authentic."""
