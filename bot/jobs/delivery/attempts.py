"""Delivers one outbox row, and puts it before a person if that cannot be done."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from bot.clients.chat import rate_limit
from bot.clients.errors import CallFailed, Refused, WaitYourTurn
from bot.jobs.delivery.routing import Router
from cards.wording import Phrasebook, excerpt
from db.core import telemetry
from db.core.connection import Connection, Database
from db.core.right_of_way import gives_way
from db.outbox import deliveries
from db.outbox.deliveries import Delivery
from db.outbox.payloads import (
    ActionCard,
    BurstCard,
    FileMessage,
    Handover,
    HelpdeskNote,
    InteractionCard,
    Notice,
    RefundCard,
    RefundPaid,
    Reply,
)
from handlers.settings import Config

log = logging.getLogger(__name__)

_WARN_AFTER = timedelta(minutes=5)
_THROTTLED_TOO_LONG = timedelta(hours=1)
_GIVE_UP_AFTER = timedelta(hours=24)


async def deliver(
    db: Database, config: Callable[[], Config], router: Router, outbox_id: int
) -> None:
    delivery, ticket = await db.batches.call(deliveries.with_their_tickets, outbox_id)
    telemetry.about(delivery.ticket_id, getattr(delivery.payload, "refund_id", None))
    if delivery.state != "waiting":
        return
    is_urgent = deliveries.is_urgent(delivery.payload)
    gives_way.set(not is_urgent)  # a click may be waiting for this very card to be recorded
    try:
        with rate_limit.priority(is_urgent=is_urgent):
            await router.send(delivery, ticket)
    except WaitYourTurn as limit:  # nothing has failed, however long it takes
        if datetime.now(UTC) - delivery.queued_at > _THROTTLED_TOO_LONG:
            await _report_throttling(db, config().say, str(limit))
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, CallFailed) else type(error).__name__
        waited = datetime.now(UTC) - delivery.queued_at
        final = isinstance(error, Refused) or waited > _GIVE_UP_AFTER
        async with db.transaction() as conn:
            await deliveries.mark_attempt(conn, delivery, cause, final=final)
            # A first failure may come after a long wait for its turn.
            if final or (waited > _WARN_AFTER and delivery.attempts):
                say = config().say
                await _tell_staff(
                    conn, say, delivery, "undeliverable" if final else "delayed", cause
                )
        if not final:
            raise
        log.error("Gave up on delivery %s: %s", delivery.id, cause)
    else:
        await db.batches.call(deliveries.mark_sent, outbox_id)


async def _report_throttling(db: Database, say: Phrasebook, error: str) -> None:
    """Once a day for all that wait, since a limit that never lifts would strand their tickets."""
    notice = Notice(text=say("burst.throttled", error=error), to="support", for_robots=True)
    async with db.connection() as conn:
        await deliveries.add(
            conn, notice, cause=f"throttled:{datetime.now(UTC):%F}", ticket_id=None
        )


async def _tell_staff(
    conn: Connection, say: Phrasebook, delivery: Delivery, trouble: str, error: str
) -> None:
    """Tell a group other than the one that could not be reached."""
    payload = delivery.payload
    subject = str(delivery.id)
    to_finance = False
    match payload:
        case Reply():
            what = say("notice.a_reply", text=excerpt(payload.text))
        case HelpdeskNote():
            what = say("notice.a_note")
        case RefundCard():
            what, subject = say("notice.a_card", refund=payload.refund_id), payload.refund_id
        case ActionCard():
            what, subject = say("action.a_card", id=payload.action_id), payload.action_id
        case FileMessage():
            what = say("action.a_file", id=payload.file_id)
        case Handover():
            what, to_finance = say("notice.a_notice", text=payload.reason), True
        case Notice() if payload.to is None and not payload.reports_failure:
            what, to_finance = say("notice.a_notice", text=excerpt(payload.text)), True
        case RefundPaid():
            what, to_finance = say("notice.a_billing_event", refund=payload.refund_id), True
        case InteractionCard() | BurstCard():
            what, subject, to_finance = say("notice.a_prompt"), payload.subject_id, True
        case _:
            return
    if to_finance and trouble == "delayed":
        return  # the platform is down for everyone, and this would only arrive beside it
    notice = Notice(
        text=say(f"notice.{trouble}", what=what, error=error),
        to="finance" if to_finance else None,
        reports_failure=True,
        is_asked_for=deliveries.is_urgent(payload),
    )
    await deliveries.add(conn, notice, cause=f"{trouble}:{subject}", ticket_id=delivery.ticket_id)
