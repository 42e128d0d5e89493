"""How the service is doing, as far as the database can tell."""

from dataclasses import dataclass

from db.core.connection import Connection, many, one
from db.queue.leases import LEASE


@dataclass(frozen=True, slots=True)
class Pulse:
    workers: int
    undelivered: int


@dataclass(frozen=True, slots=True)
class Backlog:
    name: str  # of a queue, a chore, or of a refund's state
    count: int
    oldest_seconds: float


@dataclass(frozen=True, slots=True)
class Stock:
    version: str
    charges: int
    passages: int


async def pulse(conn: Connection) -> Pulse:
    return await one(
        conn,
        Pulse,
        "SELECT (SELECT count(*) FROM workers WHERE seen_at > now() - %s) AS workers,"
        " (SELECT count(*) FROM outbox WHERE state = 'failed') AS undelivered",
        [LEASE],
    )


async def jobs(conn: Connection) -> list[Backlog]:
    return await _backlogs(conn, "queue", "queued_at", "jobs WHERE queue <> 'clock'")


async def chores(conn: Connection) -> list[Backlog]:
    """Each one's age is since it last succeeded."""
    return await _backlogs(conn, "task", "queued_at", "jobs WHERE queue = 'clock'")


async def open_refunds(conn: Connection) -> list[Backlog]:
    return await _backlogs(conn, "state", "changed_at", "refunds WHERE is_open")


async def stock(conn: Connection) -> Stock:
    return await one(
        conn,
        Stock,
        "SELECT split_part(current_setting('server_version'), ' ', 1) AS version,"
        " (SELECT count(*) FROM charge_ids) AS charges,"
        " (SELECT count(*) FROM passages) AS passages",
    )


async def _backlogs(conn: Connection, name: str, since: str, rows: str) -> list[Backlog]:
    age = f"extract(epoch FROM now() - min({since}))::float"
    sql = f"SELECT {name} AS name, count(*), {age} AS oldest_seconds FROM {rows} GROUP BY 1"
    return await many(conn, Backlog, sql)
