"""Requests for the process that holds a connection, from those that do not.

The outbox is what lasts. A request here is one attempt, and is taken at most once.
"""

from dataclasses import dataclass

from db.core.connection import Connection, as_jsonb, many, maybe, value


@dataclass(frozen=True, slots=True)
class Request:
    id: int
    sealed: bytes


@dataclass(frozen=True, slots=True)
class Result:
    """Of one command in a request."""

    code: int | None  # None if no answer came
    id: str = ""  # of what it made, if that has one


@dataclass(frozen=True, slots=True)
class Progress:
    is_taken: bool
    results: list[Result] | None


async def ask(conn: Connection, name: str, sealed: bytes) -> int:
    """It also clears away what senders that died have left."""
    request_id: int = await value(
        conn,
        """WITH cleared AS (DELETE FROM relayed_requests WHERE id IN (
               SELECT id FROM relayed_requests WHERE queued_at < now() - interval '10 minutes'
               FOR UPDATE SKIP LOCKED))
           INSERT INTO relayed_requests (name, sealed) VALUES (%s, %s) RETURNING id""",
        [name, sealed],
    )
    return request_id


async def take(conn: Connection, name: str) -> list[Request]:
    """An old one is left alone: its sender has died, and its job will run again."""
    taken = await many(
        conn,
        Request,
        "UPDATE relayed_requests SET is_taken = true"
        " WHERE name = %s AND NOT is_taken AND queued_at > now() - interval '5 seconds'"
        " RETURNING *",
        [name],
    )
    return sorted(taken, key=lambda request: request.id)


async def answer(conn: Connection, request_id: int, results: list[Result]) -> None:
    sql = "UPDATE relayed_requests SET results = %s WHERE id = %s"
    await conn.execute(sql, [as_jsonb(results), request_id])


async def progress(conn: Connection, request_id: int) -> Progress | None:
    return await maybe(conn, Progress, "SELECT * FROM relayed_requests WHERE id = %s", [request_id])


async def end(conn: Connection, request_id: int) -> Progress | None:
    """How far it got. If it had not been taken, it never will be."""
    sql = "DELETE FROM relayed_requests WHERE id = %s RETURNING *"
    return await maybe(conn, Progress, sql, [request_id])
