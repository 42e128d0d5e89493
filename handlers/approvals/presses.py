"""The one way from a button to its effect, from a card, the API or the console."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from cards.signing import Token
from db.actions import actions
from db.actions import transitions as action_transitions
from db.approvals import interactions, posted_cards
from db.audit import audit_log
from db.audit.actors import Actor
from db.bursts import bundles, mass_replies
from db.core.connection import Connection
from db.refunds import refunds
from db.refunds import transitions as refund_transitions
from handlers.approvals.action_cards import ActionSubject
from handlers.approvals.burst_cards import BundleSubject, MassReplySubject
from handlers.approvals.interaction_cards import InteractionSubject
from handlers.approvals.refund_cards import RefundSubject
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press, Subject
from handlers.context import Context
from handlers.http.errors import BadRequest

_KINDS: dict[str, type[Subject]] = {
    refunds.PREFIX: RefundSubject,
    actions.PREFIX: ActionSubject,
    bundles.PREFIX: BundleSubject,
    mass_replies.PREFIX: MassReplySubject,
    interactions.PREFIX: InteractionSubject,
}


async def load(conn: Connection, subject_id: str, *, lock: bool = False) -> Subject | None:
    kind = _KINDS.get(subject_id[:2])
    return await kind.load(conn, subject_id, lock=lock) if kind else None


async def redraw(conn: Connection, subject_id: str, delay: timedelta | None = None) -> None:
    """For a card that may have missed an update. Only these two kinds change without a click."""
    await posted_cards.forget_content(conn, subject_id)
    if subject_id.startswith(refunds.PREFIX):
        await refund_transitions.show_card(conn, await refunds.get(conn, subject_id), delay)
    elif subject_id.startswith(actions.PREFIX):
        await action_transitions.show_card(conn, await actions.get(conn, subject_id), delay)


async def record_refusal(
    conn: Connection, refusal: Refusal, subject: Subject | None, by: Actor, **detail: str | None
) -> None:
    await audit_log.record(
        conn,
        "click.refused",
        actor=by.name,
        ticket_id=subject.ticket.id if subject and subject.ticket else None,
        refund_id=subject.refund_id if subject else None,
        action_id=subject.signed.id if isinstance(subject, ActionSubject) else None,
        why=refusal.why,
        via=by.via,
        **detail,
    )


async def press_elsewhere(
    context: Context,
    subject_id: str,
    press: Press,
    shown: Token | None = None,
    *,
    kind: type[Subject] = RefundSubject,
) -> None:
    """For a person whom the API or the console has identified. Raises Refusal.

    `shown` binds the press to the terms that a page showed them.
    """
    if press.person and not press.person.accounts:  # a signature is tied to a chat account
        press = replace(press, person=None)
    async with context.db.transaction() as conn:
        if (subject := await kind.load(conn, subject_id, lock=True)) is None:
            noun = "refund" if kind is RefundSubject else "action"
            raise BadRequest(404, "not_found", f"There is no such {noun}.")
        try:
            if shown and (flaw := context.signer.flaw_in(shown, subject.signed, datetime.now(UTC))):
                raise Refusal(flaw)
            await subject.press(conn, context, press)
            return
        except Refusal as refused:
            refusal = refused
            await record_refusal(conn, refusal, subject, press.by, button=press.action)
    raise refusal  # only now that its audit row is committed
