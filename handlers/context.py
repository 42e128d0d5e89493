from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from cards.signing import Signer
from db.connection import Database
from db.records import PayoutMethod
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Context:
    """What `bot` hands to the handlers."""

    db: Database
    config: Callable[[], Config]  # as it is now: a role that was taken away is gone at once
    signer: Signer
    payout_method: PayoutMethod
    today: date | None = None  # pins the policy's date
