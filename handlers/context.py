from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from cards.signing import Signer
from db.connection import Database
from db.payouts import Controls
from db.records import PayoutMethod
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Context:
    """What `bot` hands to the handlers."""

    db: Database
    config: Callable[[], Config]  # as it is now: a role that was taken away is gone at once
    signer: Signer
    gateways: frozenset[PayoutMethod]
    today: date | None = None  # pins the policy's date

    @property
    def controls(self) -> Controls:
        config = self.config()
        now, limits = datetime.now(config.timezone), config.limits
        return Controls(
            gateways=self.gateways,
            day_began=now.replace(hour=0, minute=0, second=0, microsecond=0),
            daily_cap=limits.daily_cap,
            recent_since=now - timedelta(days=limits.recent_days),
            customer_cap=limits.customer_cap,
        )
