"""One call of a walk, repeated through rate limits and passing faults."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from psycopg import Error as DatabaseError

from bot.clients.errors import (
    CallFailed,
    MissingScope,
    OutcomeUnknown,
    Refused,
    TryLater,
    WaitYourTurn,
)
from db.queue import slots

log = logging.getLogger(__name__)

Result = TypeVar("Result")

PAUSES = (1.0, 3.0)  # in seconds, before each repeat of a call that failed
_MOST_TURNS = 10
_LONGEST_TURN = 120


async def patiently(call: Callable[[], Awaitable[Result]]) -> Result:
    """Whatever goes wrong at the source comes out as a CallFailed."""
    pauses, turns = list(PAUSES), 0
    while True:
        try:
            return await call()
        except WaitYourTurn as limit:
            turns += 1
            if turns > _MOST_TURNS or limit.after > _LONGEST_TURN:
                raise TryLater(f"{limit}: its rate limit does not lift; try later") from None
            seconds = limit.after or 1
        except (TryLater, OutcomeUnknown) as failure:
            if not pauses or isinstance(failure, MissingScope):
                raise
            seconds = pauses.pop(0)
        except (CallFailed, DatabaseError):
            raise
        except Exception as error:  # one odd page must not end every walk at the same spot
            log.exception("A source gave something that cannot be read")
            raise Refused(f"what came back cannot be read ({type(error).__name__})") from error
        async with slots.waiting():
            await asyncio.sleep(seconds)
