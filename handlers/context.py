from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated

from fastapi import Depends, Request

from cards.card import Link
from cards.signing import Signer
from cards.wording import Phrasebook
from db.core.connection import Database
from db.refunds.payouts import Controls
from db.refunds.records import PayoutMethod
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Context:
    """What `bot` hands to the handlers."""

    db: Database
    config: Callable[[], Config]  # as it is now: a role that was taken away is gone at once
    signer: Signer
    gateways: frozenset[PayoutMethod]
    today: date | None = None  # pins the policy's date
    public_url: str | None = None  # with no slash at its end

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

    def link_to(self, ticket_id: int | None, say: Phrasebook) -> Link | None:
        if not (self.public_url and ticket_id):
            return None
        return Link(say("card.open_ticket"), f"{self.public_url}/console/tickets/{ticket_id}")


async def _of_the_app(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_of_the_app)]
