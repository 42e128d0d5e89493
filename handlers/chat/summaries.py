"""Lines about refunds and days, which commands, reminders and the digest share."""

from datetime import datetime

from cards.wording import Phrasebook, excerpt, money
from db.audit import audit_chain
from db.core.connection import Connection
from db.refunds import refunds
from db.refunds.records import Refund
from db.reporting import reports
from handlers.approvals.refund_cards import candidates_for
from handlers.settings import Config


async def refund_line(conn: Connection, config: Config, say: Phrasebook, refund: Refund) -> str:
    case = await refunds.case_of(conn, refund.id)
    by_hand = refund.state == "approved" and refund.payout_method == "by_hand"
    state = say(f"card_title.{'pay_by_hand' if by_hand else refund.state}")
    if refund.state == "pending":
        state = say(
            "command.waiting_for",
            names=say.listing(each.name for each in candidates_for(config, case))
            or say("card.nobody"),
            until=f"{refund.expires_at.astimezone(config.timezone):%m-%d %H:%M}",
        )
    parts = [refund.id, money(refund.amount, refund.currency), excerpt(case.customer.name, 40)]
    return " · ".join([*parts, refund.invoice_id, state])


async def digest_text(conn: Connection, config: Config, say: Phrasebook, day: datetime) -> str:
    figures = await reports.day(conn, day.replace(hour=0, minute=0, second=0, microsecond=0))
    return say(
        "notice.digest",
        day=day.date(),
        figures=figures,
        head=await audit_chain.head(conn),
        paid=money(figures.paid_amount, config.approval.currency),
        waiting=money(figures.waiting_amount, config.approval.currency),
    )
