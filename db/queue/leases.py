"""The worker's side of the queue. It holds each job on a lease, which it has to keep renewing."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar
from uuid import UUID

from psycopg.errors import LockNotAvailable

from db.core.connection import Connection, Database, many
from db.queue import slots

# A worker that has been silent for this long, or up to a quarter longer, loses its jobs.
LEASE = timedelta(seconds=12)

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    queue: str
    task: str
    arguments: dict[str, Any]
    trace: str | None
    attempts: int  # this one included
    is_urgent: bool


async def when_unlocked(db: Database, write: Callable[[Connection], Awaitable[Result]]) -> Result:
    """In a transaction. While a long import has its rows, it holds no slot and no connection."""
    while True:
        with suppress(LockNotAvailable):
            async with db.transaction() as conn:
                await conn.execute("SET LOCAL lock_timeout = '200 ms'")
                return await write(conn)
        async with slots.waiting():
            await asyncio.sleep(random.uniform(0.5, 2))


async def exchange(
    conn: Connection,
    worker: UUID,
    done: list[int],
    room: Mapping[str, int],
    urgent_room: Mapping[str, int] | None = None,
) -> list[Job]:
    """Delete the jobs that are done, and take up to so many from each queue."""
    urgent = [(urgent_room or room)[name] for name in room]
    return await many(
        conn,
        Job,
        "SELECT * FROM exchange_jobs(%s, %s::bigint[], %s::text[], %s::int[], %s::int[], %s)",
        [worker, done, list(room), list(room.values()), urgent, LEASE],
    )


async def renew(conn: Connection, worker: UUID, job_ids: Collection[int]) -> set[int]:
    """Returns those that are still ours."""
    cursor = await conn.execute(
        """
        WITH seen AS (INSERT INTO workers VALUES (%(worker)s, now())
                      ON CONFLICT (id) DO UPDATE SET seen_at = now())
        UPDATE jobs SET due_at = now() + %(lease)s * (1 + random() / 4)
        WHERE id = ANY(%(ids)s::bigint[]) AND worker = %(worker)s RETURNING id
        """,
        {"worker": worker, "ids": list(job_ids), "lease": LEASE},
    )
    return {row["id"] for row in await cursor.fetchall()}


async def put_off(
    conn: Connection, worker: UUID, job: Job, delay: timedelta, attempts: int
) -> None:
    """Give a job back. Those behind it are put off too, so that no worker keeps looking at them."""
    await conn.execute(
        """
        WITH given_back AS (
            UPDATE jobs SET worker = NULL, attempts = %(attempts)s, due_at = now() + %(delay)s,
                queued_at = CASE WHEN (queue, %(attempts)s) = ('clock', 0) THEN now()
                                 ELSE queued_at END
            WHERE id = %(id)s AND worker = %(worker)s RETURNING id, lane, due_at
        )
        UPDATE jobs SET due_at = given_back.due_at FROM given_back WHERE jobs.id IN (
            SELECT id FROM jobs WHERE lane = given_back.lane AND id > given_back.id
            AND due_at < given_back.due_at FOR UPDATE SKIP LOCKED)
        """,
        {"worker": worker, "id": job.id, "delay": delay, "attempts": attempts},
    )


async def add_chores(conn: Connection, tasks: Collection[str]) -> None:
    await conn.execute(
        "INSERT INTO jobs (queue, task, lane) SELECT 'clock', task, task"
        " FROM unnest(%s::text[]) task ON CONFLICT DO NOTHING",
        [list(tasks)],
    )


async def leave(conn: Connection, worker: UUID) -> None:
    """Give back what a worker that is stopping still holds. It is not held against a ticket."""
    await conn.execute(
        "UPDATE jobs SET worker = NULL, due_at = now(),"
        " attempts = attempts - (queue = 'tickets')::integer WHERE worker = %s",
        [worker],
    )
    await conn.execute("DELETE FROM workers WHERE id = %s OR seen_at < now() - %s", [worker, LEASE])
