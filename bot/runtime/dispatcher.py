"""Takes jobs from the queue and runs them, until each is done."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from uuid import uuid4

from psycopg import Error as DatabaseError
from psycopg import OperationalError
from psycopg.errors import DiskFull, UniqueViolation
from psycopg_pool import PoolTimeout

from bot.clients.errors import CallFailed, TryLater, WaitYourTurn
from bot.observability import metrics
from db.core import telemetry
from db.core.connection import Database
from db.core.right_of_way import gives_way
from db.core.tasks import cancel_and_wait
from db.queue import jobs, leases
from db.queue.leases import LEASE, Job
from db.queue.slots import Slot, Slots, own_slot

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.05  # and not NOTIFY, which makes every commit that queues a job take turns
_GATHER_SECONDS = 0.01  # at least, between two visits, so a busy worker takes jobs in batches
_BUSY_SECONDS = 10  # after its last job, until a worker counts as idle
_RENEW_SECONDS = 3
_SAFE_SECONDS = LEASE.total_seconds() - 1
_DRAIN_SECONDS = 20
_LONGEST_JOB = timedelta(minutes=10)  # or for a chore, until it is next due


@dataclass(frozen=True, slots=True)
class Task:
    run: Callable[..., Awaitable[object]]
    every: timedelta | None = None  # for a chore
    counts_attempts: bool = False  # and so is told of `earlier_attempts`


class Dispatcher:
    def __init__(
        self, db: Database, tasks: Mapping[str, Task], idle_poll_seconds: float = _POLL_SECONDS
    ) -> None:
        self._db = db
        self._tasks = tasks
        self._idle_poll_seconds = idle_poll_seconds
        self._busy_until = 0.0
        self._id = uuid4()
        self._running: dict[int, asyncio.Task[None]] = {}
        self._fences: dict[asyncio.Task[None], asyncio.TimerHandle] = {}
        self._done: list[int] = []
        # Few are at work, so that a click in this process never finds a long line.
        self._slots = {
            jobs.MONEY: Slots(at_work=4, in_all=128),
            jobs.DELIVERIES: Slots(at_work=6, in_all=128),
            jobs.TICKETS: Slots(at_work=2, in_all=256),
            jobs.CLOCK: Slots(at_work=3, in_all=8),
        }
        self._has_news = asyncio.Event()
        self._is_draining = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On the way out, jobs that have begun get time to finish, and the rest are given back."""
        async with self._db.connection() as conn:
            await leases.add_chores(
                conn, [name for name, task in self._tasks.items() if task.every]
            )
        self._db.on_commit.append(self.wake)
        dispatching, renewing = map(asyncio.create_task, (self._dispatch(), self._keep_leases()))
        try:
            yield
        finally:
            self._db.on_commit.remove(self.wake)
            self._is_draining = True
            self._has_news.set()
            await asyncio.wait([dispatching], timeout=_DRAIN_SECONDS)
            await cancel_and_wait(dispatching, renewing, *self._running.values())
            with suppress(OperationalError):  # then the leases run out instead
                async with self._db.connection() as conn:
                    await leases.leave(conn, self._id)

    def wake(self) -> None:
        """Something in this process may have queued a job."""
        self._has_news.set()

    async def _dispatch(self) -> None:
        while self._running or self._done or not self._is_draining:
            self._has_news.clear()
            began = time.monotonic()
            try:
                await self._exchange()
            except UniqueViolation:  # another worker took a job of the same lane at that instant
                continue
            except DatabaseError as error:
                log.warning("Cannot reach the queue: %r", error)
                await asyncio.sleep(0.5)
            is_idle = time.monotonic() > self._busy_until
            with suppress(TimeoutError):
                async with asyncio.timeout(self._idle_poll_seconds if is_idle else _POLL_SECONDS):
                    await self._has_news.wait()
            await asyncio.sleep(began + _GATHER_SECONDS - time.monotonic())

    async def _exchange(self) -> None:
        done, asked_at = self._done.copy(), time.monotonic()
        urgent_room = {
            name: free
            for name, slots in self._slots.items()
            if not self._is_draining and (free := slots.room(for_the_urgent=True))
        }
        room = {name: self._slots[name].room() for name in urgent_room}
        if not (done or room):
            return
        async with self._db.connection() as conn:
            taken = await leases.exchange(conn, self._id, done, room, urgent_room)
        del self._done[: len(done)]
        if any(job.queue != jobs.CLOCK for job in taken):
            self._busy_until = asked_at + _BUSY_SECONDS
        for job in taken:
            if job.id not in self._running:  # it is, if this process was stalled past its lease
                self._start(job, asked_at + _SAFE_SECONDS)

    def _start(self, job: Job, safe_until: float) -> None:
        # A model's answers come in waves, which would otherwise all be at work at once.
        takes_turns = job.queue == jobs.TICKETS and not job.is_urgent
        slot = self._slots[job.queue].take(takes_turns=takes_turns)
        task = self._running[job.id] = asyncio.create_task(self._run(job, slot))
        self._hold_until(task, safe_until)
        task.add_done_callback(partial(self._forget, job, slot))

    def _forget(self, job: Job, slot: Slot, task: asyncio.Task[None]) -> None:
        del self._running[job.id]
        self._fences.pop(task).cancel()
        self._slots[job.queue].give_up(slot)
        self._has_news.set()

    async def _run(self, job: Job, slot: Slot) -> None:
        gives_way.set(job.queue != jobs.MONEY)
        own_slot.set(slot)
        task, began = self._tasks.get(job.task), time.monotonic()
        every = task.every if task and job.queue == jobs.CLOCK else None
        with nullcontext() if every else telemetry.span(f"job {job.task}", job.trace):
            try:
                back_off, attempts = await _attempt(job, task), job.attempts
                result = "retry" if back_off else "done"
            except WaitYourTurn as limit:
                back_off, attempts, result = _until_its_turn(limit), job.attempts - 1, "throttled"
        metrics.JOB_SECONDS.labels(job.task, result).observe(time.monotonic() - began)
        if again_in := back_off or every:
            with suppress(OperationalError):  # then its lease runs out instead
                async with self._db.connection() as conn:
                    await leases.put_off(conn, self._id, job, again_in, attempts if back_off else 0)
        else:
            self._done.append(job.id)

    async def _keep_leases(self) -> None:
        """A job whose lease is lost is stopped, since another worker may now be running it."""
        while True:
            held, asked_at = dict(self._running), time.monotonic()
            with suppress(DatabaseError):
                async with self._db.connection() as conn:
                    kept = await leases.renew(conn, self._id, held)
                for job_id, running in held.items():
                    self._hold_until(running, asked_at + _SAFE_SECONDS if job_id in kept else 0)
            await asyncio.sleep(asked_at + _RENEW_SECONDS - time.monotonic())

    def _hold_until(self, running: asyncio.Task[None], moment: float) -> None:
        # On a timer of its own, since a query to a silent server is slow even to cancel.
        if not running.done():
            if earlier := self._fences.get(running):
                earlier.cancel()
            delay = moment - time.monotonic()
            self._fences[running] = asyncio.get_running_loop().call_later(delay, running.cancel)


async def _attempt(job: Job, task: Task | None) -> timedelta | None:
    """How long to wait before the next attempt, or None if the job is done."""
    telemetry.about(refund_id=job.arguments.get("refund_id"))
    try:
        if task is None:
            raise TryLater("it is a later release's, and waits for one of its workers")
        extra = {"earlier_attempts": job.attempts - 1} if task.counts_attempts else {}
        async with asyncio.timeout(max(_LONGEST_JOB, task.every or _LONGEST_JOB).seconds):
            await task.run(**job.arguments, **extra)
    except WaitYourTurn:
        raise
    except Exception as error:
        # Only for a ticket: `pay` has to know of every attempt that may have reached a gateway.
        if job.queue == jobs.TICKETS and isinstance(error, DiskFull | PoolTimeout):
            log.warning("%s waits for the database: %s", job.task, error)
            raise WaitYourTurn("the database is out of service", 3) from None
        wait, is_expected = _back_off(job, error), isinstance(error, CallFailed | OperationalError)
        log.warning(
            "%s will run again in %d s: %s",
            job.task,
            wait.seconds,
            error,
            exc_info=None if is_expected else error,
        )
        return wait
    return None


def _until_its_turn(limit: WaitYourTurn) -> timedelta:
    # Spread out, so that all who were turned away do not come back at one instant.
    return timedelta(seconds=min(limit.after, 3600) + random.uniform(0.5, 1.5))


def _back_off(job: Job, error: Exception) -> timedelta:
    """The queue never drops a job. One that gives up does so itself, and tells a person."""
    # Doubling to half a minute; after about an hour of that, every ten minutes.
    seconds = min(2 ** min(job.attempts - 1, 5), 30) if job.attempts < 120 else 600
    asked_for = min(error.after, 3600) if isinstance(error, TryLater) else 0
    return timedelta(seconds=max(seconds, asked_for))
