from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated

from fastapi import Depends, Request

from cards.card import Link
from cards.signing import Signer
from cards.wording import Phrasebook
from db.core.connection import Database
from db.refunds.payouts import Controls
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Context:
    """What `bot` hands to the handlers."""

    db: Database
    config: Callable[[], Config]  # as it is now: a role that was taken away is gone at once
    signer: Signer
    gateways: frozenset[str]
    today: date | None = None  # pins the policy's date
    public_url: str | None = None  # with no slash at its end

    @property
    def controls(self) -> Controls:
        return self.config().controls(self.gateways)

    def link_to(self, ticket_id: int | None, say: Phrasebook) -> Link | None:
        if not (self.public_url and ticket_id):
            return None
        return Link(say("card.open_ticket"), f"{self.public_url}/console/tickets/{ticket_id}")


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _without_a_thread(request: Request) -> Context:
    """FastAPI would run a plain function in one."""
    return context_of(request)


AppContext = Annotated[Context, Depends(_without_a_thread)]
