"""Lines about refunds, actions and days, which commands, reminders and the digest share."""

from datetime import datetime

from agent.actions.outcome import summary
from agent.conversation.voice import name_of
from cards.wording import Phrasebook
from db.actions.records import ActionCase
from db.approvals.approvals import Approval
from db.audit import audit_chain
from db.core.connection import Connection
from db.core.money import Money
from db.refunds import refunds
from db.reporting import reports
from handlers.approvals.signers import awaited
from handlers.settings import Config


async def refund_line(
    conn: Connection, config: Config, say: Phrasebook, refund_id: str, public_url: str | None = None
) -> str:
    case = await refunds.case_of(conn, refund_id)
    refund = case.refund
    by_hand = refund.state == "approved" and refund.is_paid_by_hand
    state = say(f"card_title.{'pay_by_hand' if by_hand else refund.state}")
    if refund.state == "pending":
        state = _waiting_for(config, say, case.approval)
    parts = [refund.id, str(refund.amount), name_of(say, case.customer)]
    line = " · ".join([*parts, refund.charge_id, state])
    return f"{line}\n{public_url}/console/tickets/{refund.ticket_id}" if public_url else line


def action_line(config: Config, say: Phrasebook, case: ActionCase) -> str:
    state = say(f"action_state.{case.action.state}")
    if case.action.state == "pending":
        state = _waiting_for(config, say, case.approval)
    return f"{summary(say, case)} · {state}"


def _waiting_for(config: Config, say: Phrasebook, approval: Approval) -> str:
    return say(
        "command.waiting_for",
        names=say.listing(awaited(config, approval)) or say("card.nobody"),
        until=f"{approval.expires_at.astimezone(config.timezone):%m-%d %H:%M}",
    )


async def digest_text(conn: Connection, config: Config, say: Phrasebook, day: datetime) -> str:
    figures = await reports.day(conn, day.replace(hour=0, minute=0, second=0, microsecond=0))
    nothing = [Money.zero(config.approval.currency)]
    return say(
        "notice.digest",
        day=day.date(),
        figures=figures,
        cost=config.model_cost(figures.model_cost),
        head=await audit_chain.head(conn),
        paid=say.listing(map(str, figures.paid_amounts or nothing)),
        waiting=say.listing(map(str, figures.waiting_amounts or nothing)),
    )
