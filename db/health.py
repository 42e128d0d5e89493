from dataclasses import dataclass

from db.connection import Connection, one
from db.queue import PRESUMED_DEAD


@dataclass(frozen=True, slots=True)
class Pulse:
    workers_alive: bool
    undelivered: int


async def pulse(conn: Connection) -> Pulse:
    return await one(
        conn,
        Pulse,
        """
        SELECT EXISTS (SELECT FROM procrastinate_workers WHERE last_heartbeat > now() - %s)
                   AS workers_alive,
               (SELECT count(*) FROM outbox WHERE state = 'failed') AS undelivered
        """,
        [PRESUMED_DEAD],
    )


@dataclass(frozen=True, slots=True)
class Stock:
    version: str
    invoices: int
    passages: int


async def stock(conn: Connection) -> Stock:
    return await one(
        conn,
        Stock,
        "SELECT split_part(current_setting('server_version'), ' ', 1) AS version,"
        " (SELECT count(*) FROM invoices) AS invoices, (SELECT count(*) FROM passages) AS passages",
        (),
    )
