"""Deciding a pending action. Each verb that takes a case expects its row to be locked."""

from datetime import timedelta

from db.actions.records import Action, ActionCase
from db.actions.transitions import move, show_card
from db.approvals import approvals, posted_cards
from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit.actors import Actor
from db.core.connection import Connection, many
from db.outbox import deliveries
from db.outbox.payloads import FileMessage

_LOCKED = "ORDER BY id FOR NO KEY UPDATE OF actions SKIP LOCKED"


async def approve(
    conn: Connection, case: ActionCase, by: Actor, on_behalf_of: Actor | None
) -> None:
    """Sign the waiting step. The last signature queues its run."""
    await _sign(conn, case, by, on_behalf_of, approved=True)
    if case.approval.step < len(case.approval.roles):
        await show_card(conn, case.action, delay=AFTER_A_CLICK)
    else:
        await move(conn, case.action, "approved", by=by)


async def pass_to(conn: Connection, case: ActionCase, purpose: str) -> None:
    """Its card and its files go on to another group."""
    action = case.action
    await conn.execute("UPDATE actions SET purpose = %s WHERE id = %s", [purpose, action.id])
    await posted_cards.forget(conn, action.id)
    for each in case.files:
        message = FileMessage(file_id=each.id, to=purpose, language=action.language)
        await deliveries.add(conn, message, cause=f"file:{each.id}:{purpose}", ticket_id=None)


async def reject(
    conn: Connection, case: ActionCase, by: Actor, on_behalf_of: Actor | None, reason: str
) -> None:
    await _sign(conn, case, by, on_behalf_of, approved=False)
    await move(conn, case.action, "rejected", by=by, note=reason)


async def expire_overdue(conn: Connection) -> None:
    sql = f"SELECT * FROM actions WHERE id = ANY(%s) AND state = 'pending' {_LOCKED}"
    for action in await many(conn, Action, sql, [await approvals.overdue(conn)]):
        await move(conn, action, "expired")


async def redraw_pending(conn: Connection) -> None:
    """Their cards name who can sign, which changes when somebody leaves or is back."""
    sql = f"SELECT * FROM actions WHERE is_open AND state = 'pending' {_LOCKED}"
    for action in await many(conn, Action, sql):
        await show_card(conn, action)


async def renew_cards(conn: Connection, age: timedelta, key_ids: list[str]) -> None:
    """Those that are this old or have a retired key, and have no update queued."""
    sql = f"""
        SELECT actions.* FROM actions JOIN posted_cards ON subject_id = actions.id
        WHERE is_open AND (posted_at < now() - %s OR key_id <> ALL(%s)) AND NOT EXISTS (
            SELECT FROM outbox WHERE state <> 'sent' AND payload ->> 'action_id' = actions.id
        ) {_LOCKED}
    """
    for action in await many(conn, Action, sql, [age, key_ids]):
        await show_card(conn, action)


async def _sign(
    conn: Connection, case: ActionCase, by: Actor, on_behalf_of: Actor | None, *, approved: bool
) -> None:
    await approvals.sign(
        conn,
        case.approval,
        by,
        on_behalf_of,
        approved=approved,
        event="action.signed",
        ticket_id=case.action.ticket_id,
        action_id=case.action.id,
    )
