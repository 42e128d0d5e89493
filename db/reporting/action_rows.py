"""Actions, a page at a time and newest first. The API serves these rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator

from db.actions.records import ActionState, as_in_json
from db.approvals.approvals import Signature
from db.core.connection import Connection, many
from db.reporting.listings import AuditRow


@dataclass(frozen=True, slots=True)
class ActionRow:
    id: str
    name: str
    customer_id: str | None
    arguments: Annotated[dict[str, Any], AfterValidator(as_in_json)]
    state: ActionState
    ticket_id: int | None
    warnings: list[str]
    requested_by: list[str]
    roles: list[str]
    step: int
    signatures: list[Signature]
    reason: str | None
    note: str | None
    created_at: datetime
    changed_at: datetime
    expires_at: datetime


async def newest(
    conn: Connection,
    limit: int | None,
    *,
    before: str | None = None,
    state: str | None = None,
    only: str | None = None,
) -> list[ActionRow]:
    sql = """
        SELECT * FROM (
            SELECT actions.*, roles, signatures, expires_at, requester_names AS requested_by,
                   json_array_length(signatures) + 1 AS step
            FROM actions JOIN signed_approvals USING (id)) action
        WHERE id = coalesce(%(only)s, id) AND state = coalesce(%(state)s, state)
          AND (%(before)s::text IS NULL
               OR (created_at, id) < (SELECT created_at, id FROM actions WHERE id = %(before)s))
        ORDER BY created_at DESC, id DESC LIMIT %(limit)s
    """
    given = {"only": only, "state": state, "before": before, "limit": limit}
    return await many(conn, ActionRow, sql, given)


async def history(conn: Connection, action_id: str, limit: int) -> list[AuditRow]:
    """Oldest first."""
    sql = """SELECT id, at, action, actor, ticket_id, refund_id, detail, personal AS text
             FROM audit_log WHERE detail ->> 'action_id' = %s ORDER BY id LIMIT %s"""
    return await many(conn, AuditRow, sql, [action_id, limit])
