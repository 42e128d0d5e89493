"""Finance's questions about a refund, and support's answers. Neither changes its state."""

from db.approvals.posted_cards import AFTER_A_CLICK
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, many, value
from db.refunds.records import Refund, RemarkKind
from db.refunds.transitions import show_card


async def add(conn: Connection, refund: Refund, kind: RemarkKind, text: str, by: Actor) -> int:
    """Returns its id. The refund's row is locked."""
    remark_id: int = await value(
        conn,
        "INSERT INTO remarks (refund_id, kind, name, text) VALUES (%s, %s, %s, %s) RETURNING id",
        [refund.id, kind, by.name, text],
    )
    await audit_log.record(
        conn,
        f"refund.{kind}",
        actor=by.name,
        ticket_id=refund.ticket_id,
        refund_id=refund.id,
        personal=text,
        account=by.account,
        via=by.via,
    )
    await show_card(conn, refund, delay=AFTER_A_CLICK)
    return remark_id


async def carry_over(conn: Connection, earlier: Refund, later: Refund) -> None:
    sql = "UPDATE remarks SET refund_id = %s WHERE refund_id = %s"
    await conn.execute(sql, [later.id, earlier.id])


async def unanswered(conn: Connection) -> list[Refund]:
    """Pending refunds on which the last word is a question, oldest first."""
    return await many(
        conn,
        Refund,
        "SELECT * FROM refunds WHERE is_open AND state = 'pending' AND 'question' ="
        " (SELECT kind FROM remarks WHERE refund_id = refunds.id ORDER BY id DESC LIMIT 1)"
        " ORDER BY created_at",
    )
