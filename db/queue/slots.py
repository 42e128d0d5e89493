"""How many of a queue's jobs a worker holds, and how few of those are at work at once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

_KEPT_FOR_THE_URGENT = 16  # more in all, for when a slow service has every other job waiting
_STUCK_SECONDS = 1  # if no slot comes free for this long, nobody waits for one any more


@dataclass(eq=False, slots=True)
class Slot:
    """One job's."""

    among: "Slots"
    takes_turns: bool  # whether it queues for a slot when it comes back from a wait
    waits: int = 0  # since a job may wait for several things at once


own_slot: ContextVar[Slot | None] = ContextVar("own_slot", default=None)


@asynccontextmanager
async def waiting() -> AsyncIterator[None]:
    """Around a wait for another service. Meanwhile the job's slot goes to the next job."""
    if (slot := own_slot.get()) is None:
        yield
        return
    slot.waits += 1
    slot.among.pass_on(slot)
    try:
        yield
        if slot.takes_turns and slot.waits == 1:
            await slot.among.turn_of(slot)
    finally:
        slot.waits -= 1
        if not slot.waits:
            slot.among.put_to_work(slot)


class Slots:
    def __init__(self, *, at_work: int, in_all: int) -> None:
        self._most_at_work, self._most_in_all = at_work, in_all
        self._held: set[Slot] = set()
        self._at_work: set[Slot] = set()
        self._coming_back: dict[Slot, asyncio.Event] = {}
        self._freed_at = 0.0

    def room(self, *, for_the_urgent: bool = False) -> int:
        """Jobs that are coming back go before a new one, unless it is urgent."""
        at_work = self._most_at_work - len(self._at_work)
        in_all = self._most_in_all - len(self._held)
        if for_the_urgent:
            at_work += bool(self._coming_back)
            in_all += _KEPT_FOR_THE_URGENT
        return max(min(at_work, in_all), 0)

    def take(self, *, takes_turns: bool) -> Slot:
        slot = Slot(self, takes_turns)
        self._held.add(slot)
        self._at_work.add(slot)
        return slot

    def give_up(self, slot: Slot) -> None:
        self._held.remove(slot)
        self.pass_on(slot)

    def put_to_work(self, slot: Slot) -> None:
        if slot in self._held:  # a task that a job began may outlive it
            self._at_work.add(slot)

    def pass_on(self, slot: Slot) -> None:
        self._at_work.discard(slot)
        self._freed_at = time.monotonic()
        while self._coming_back and len(self._at_work) < self._most_at_work:
            first = next(iter(self._coming_back))
            self._coming_back.pop(first).set()
            self.put_to_work(first)

    async def turn_of(self, slot: Slot) -> None:
        if len(self._at_work) < self._most_at_work:
            return
        turn = self._coming_back[slot] = asyncio.Event()
        try:
            while not turn.is_set() and time.monotonic() < self._freed_at + _STUCK_SECONDS:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_STUCK_SECONDS):
                        await turn.wait()
        finally:
            self._coming_back.pop(slot, None)
