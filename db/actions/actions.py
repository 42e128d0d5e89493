"""Reading, proposing and withdrawing actions: all that the agent may do with them."""

from dataclasses import fields
from datetime import datetime, timedelta

from db.actions import transitions
from db.actions.records import Action, ActionCase, ActionRequest, Reason
from db.approvals import approvals
from db.approvals.approvals import Approval, Signers
from db.audit import audit_log
from db.audit.actors import Actor
from db.billing.customers import Customer
from db.core.connection import (
    Connection,
    as_jsonb,
    lock_until_commit,
    many,
    maybe,
    nested,
    one,
    value,
)
from db.core.writes import inserting, write
from db.tickets.tickets import Ticket

PREFIX = "AC"

_AS_JSON = ("arguments", "title", "details", "asked_in")
_CASES = f"""
    SELECT {nested(Action, "SELECT * FROM actions WHERE id = its.id")} AS action,
           {nested(Approval, "SELECT * FROM signed_approvals WHERE id = its.id")} AS approval,
           {nested(Ticket, "SELECT * FROM tickets WHERE id = its.ticket_id")} AS ticket,
           {nested(Customer, "SELECT * FROM customers WHERE id = its.customer_id")} AS customer,
           (SELECT coalesce(json_agg(json_build_object('id', id, 'name', name,
                                     'is_result', is_result) ORDER BY created_at), '[]')
            FROM files WHERE action_id = its.id) AS files
    FROM actions its
"""


class AlreadyOpen(Exception):
    def __init__(self, action: Action) -> None:
        super().__init__(action.id)
        self.action = action


async def propose(conn: Connection, request: ActionRequest, signers: Signers) -> Action:
    """Add a pending action with its card. Raises AlreadyOpen, having changed nothing."""
    row = {each.name: getattr(request, each.name) for each in fields(ActionRequest)}
    row |= {name: as_jsonb(row[name]) for name in _AS_JSON if row[name] is not None}
    row["id"] = approvals.new_id(PREFIX)
    await lock_until_commit(conn, f"action:{request.name}:{request.customer_id}")
    same = """SELECT * FROM actions WHERE is_open AND name = %(name)s AND arguments = %(arguments)s
              AND customer_id IS NOT DISTINCT FROM %(customer_id)s"""
    if earlier := await maybe(conn, Action, same, row):
        raise AlreadyOpen(earlier)
    terms = "SELECT action_terms(%(id)s, %(name)s, %(customer_id)s, %(arguments)s, %(details)s)"
    await write(conn, approvals.requesting(row["id"], await value(conn, terms, row), signers))
    entry = audit_log.entry(
        "action.pending",
        actor=", ".join(each.name for each in signers.requesters) or audit_log.SYSTEM,
        ticket_id=request.ticket_id,
        action_id=row["id"],
        name=request.name,
        customer_id=request.customer_id,
        personal="; ".join(
            f"{each.label[request.language]}: {each.text}" for each in request.details
        )
        or None,
    )
    await write(conn, inserting("actions", **row), entry)
    action = Action.just_proposed(row["id"], request)
    await transitions.show_card(conn, action)
    return action


async def withdraw(
    conn: Connection, action_id: str, by: Actor | None, reason: Reason | None = None
) -> Action | None:
    """None if it has been decided in the meantime."""
    action = await lock(conn, action_id)
    if action is None or action.state != "pending":
        return None
    return await transitions.move(conn, action, "withdrawn", by=by, reason=reason)


async def follow(conn: Connection, action_id: str, ticket_id: int) -> bool:
    """Have this ticket told of the outcome too. False if there already is one."""
    cursor = await conn.execute(
        "UPDATE actions SET followers = array_remove(followers, %(ticket)s) || %(ticket)s::bigint"
        " WHERE id = %(id)s AND is_open",
        {"id": action_id, "ticket": ticket_id},
    )
    return bool(cursor.rowcount)


async def get(conn: Connection, action_id: str) -> Action:
    return await one(conn, Action, "SELECT * FROM actions WHERE id = %s", [action_id])


async def lock(conn: Connection, action_id: str) -> Action | None:
    sql = "SELECT * FROM actions WHERE id = %s FOR NO KEY UPDATE"
    return await maybe(conn, Action, sql, [action_id])


async def case_of(conn: Connection, action_id: str) -> ActionCase:
    return await one(conn, ActionCase, f"{_CASES} WHERE id = %s", [action_id])


async def waiting_on_people(conn: Connection) -> list[ActionCase]:
    """Oldest first."""
    where = "WHERE is_open AND state IN ('pending', 'unknown') ORDER BY created_at"
    return await many(conn, ActionCase, f"{_CASES} {where}")


async def of_ticket(conn: Connection, ticket_id: int) -> list[Action]:
    sql = "SELECT * FROM actions WHERE ticket_id = %s ORDER BY created_at"
    return await many(conn, Action, sql, [ticket_id])


async def proposed_for(conn: Connection, message_id: int, ticket_id: int) -> str | None:
    sql = "SELECT id FROM actions WHERE ticket_id = %s AND message_id = %s"
    found: str | None = await value(conn, sql, [ticket_id, message_id])
    return found


async def of_customer(conn: Connection, customer_id: str, within: timedelta) -> list[Action]:
    """Those that are open or have ended this recently, oldest first."""
    sql = """SELECT * FROM actions WHERE customer_id = %s AND (is_open OR changed_at > now() - %s)
             ORDER BY created_at"""
    return await many(conn, Action, sql, [customer_id, within])


async def restored_at(conn: Connection) -> datetime | None:
    """An action that is older came from a backup."""
    moment: datetime | None = await value(conn, "SELECT restored_at FROM payout_switch")
    return moment
