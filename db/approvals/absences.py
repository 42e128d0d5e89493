"""Who is away, and who signs for them meanwhile. The schema refuses a chain of stand-ins."""

from dataclasses import asdict, dataclass
from datetime import datetime

from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, lock_until_commit, many
from db.core.writes import inserting, write


@dataclass(frozen=True, slots=True)
class Absence:
    name: str
    account: str
    stand_in: str
    stand_in_account: str
    ends_at: datetime


async def running(conn: Connection, *, lock: bool = False) -> list[Absence]:
    """With `lock`, nobody else begins or ends one until we commit."""
    if lock:
        await lock_until_commit(conn, "absences")
    return await many(conn, Absence, "SELECT * FROM running_absences ORDER BY name")


async def begin(conn: Connection, absence: Absence) -> None:
    """It replaces any earlier one of that person's."""
    await conn.execute("DELETE FROM absences WHERE name = %s", [absence.name])
    await write(conn, inserting("absences", **asdict(absence)))
    await _record(conn, "absence.began", absence, absence.name)


async def end(conn: Connection, absence: Absence, by: Actor) -> None:
    await conn.execute("DELETE FROM absences WHERE name = %s", [absence.name])
    await _record(conn, "absence.ended", absence, by.name)


async def end_lapsed(conn: Connection) -> list[Absence]:
    """They have had no effect since their last moment. This only records that."""
    lapsed = await many(conn, Absence, "DELETE FROM absences WHERE ends_at <= now() RETURNING *")
    for absence in lapsed:
        await _record(conn, "absence.ended", absence, audit_log.SYSTEM)
    return lapsed


async def _record(conn: Connection, action: str, absence: Absence, actor: str) -> None:
    await audit_log.record(
        conn,
        action,
        actor=actor,
        absent=absence.name,
        stand_in=absence.stand_in,
        ends_at=absence.ends_at.isoformat(),
    )
