"""Files that a skill has made for staff."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from db.actions.records import FileName
from db.approvals import approvals
from db.core.connection import Connection, many, maybe
from db.core.writes import inserting, write

PREFIX = "FL"


@dataclass(frozen=True, slots=True)
class StoredFile:
    id: str
    name: str
    content: bytes = field(repr=False)
    made_for: list[str]
    roles: list[str]  # that sign its action


_WITH_ROLES = """SELECT * FROM files, LATERAL (SELECT coalesce(
    (SELECT roles FROM approvals WHERE id = action_id), '{}') AS roles) its"""


async def add(
    conn: Connection,
    name: str,
    content: bytes,
    *,
    made_for: Sequence[str],
    customer_id: str | None,
    action_id: str | None = None,
    is_result: bool = False,
) -> FileName:
    file_id = approvals.new_id(PREFIX)
    row = inserting(
        "files",
        id=file_id,
        name=name,
        content=content,
        made_for=list(made_for),
        customer_id=customer_id,
        action_id=action_id,
        is_result=is_result,
    )
    await write(conn, row)
    return FileName(file_id, name, is_result)


async def get(conn: Connection, file_id: str) -> StoredFile | None:
    return await maybe(conn, StoredFile, f"{_WITH_ROLES} WHERE id = %s", [file_id])


async def proposed_with(conn: Connection, action_id: str) -> list[StoredFile]:
    sql = f"{_WITH_ROLES} WHERE action_id = %s AND NOT is_result ORDER BY created_at"
    return await many(conn, StoredFile, sql, [action_id])
