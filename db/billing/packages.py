"""Anything paid for in advance: lessons, a stored balance, a season ticket."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from db.billing.charges import Charge


@dataclass(frozen=True, slots=True, kw_only=True)
class Package(Charge):
    unit: Literal["sessions", "money", "days"]
    bought: Decimal
    gifted: Decimal
    used: Decimal | None
    list_price: Decimal | None
    starts_at: date | None
    expires_at: date | None

    def used_by(self, day: date) -> Decimal | None:
        if self.unit != "days":
            return self.used
        return Decimal(max((day - (self.starts_at or self.day)).days, 0))

    def has_expired_by(self, day: date) -> bool:
        return self.expires_at is not None and day > self.expires_at
