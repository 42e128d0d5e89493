"""Failures, sorted by what the caller can do about them."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from db.core.errors import is_a_reset


class CallFailed(Exception):
    """Its message is shown to staff, so it never holds a secret, or an address that is one."""


class Refused(CallFailed):
    """The same call will be refused again."""


class Moderated(Refused):
    """Refused for its wording. Plainer wording may pass."""


class QuotaSpent(Refused):
    """So will every other call be, until the month is over."""


class TryLater(CallFailed):
    """It had no effect, and may work later."""

    def __init__(self, message: str, after: float = 0) -> None:
        super().__init__(message)
        self.after = after


class WaitYourTurn(TryLater):
    """A rate limit, ours or theirs. Nothing has failed, so it is not counted as an attempt."""


class MissingScope(TryLater):
    """It works once an admin has granted the app a permission."""


class OutcomeUnknown(CallFailed):
    """It may have taken effect. Repeat it only under the same idempotency key."""


@contextmanager
def network_faults(service: str) -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
        raise TryLater(f"{service} is unreachable: {type(error).__name__}") from error
    except (httpx.HTTPError, TimeoutError) as error:
        raise OutcomeUnknown(f"{service} did not answer: {type(error).__name__}") from error
    except AttributeError as error:
        if not is_a_reset(error):
            raise
        raise OutcomeUnknown(f"{service} closed the connection") from error
