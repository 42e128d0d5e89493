"""A button on a refund: may this person press it, and what then?"""

from datetime import UTC, datetime
from typing import Self

from cards.card import Card
from cards.refund import RefundCards, actions_on
from cards.signing import Signer
from cards.wording import Phrasebook
from db.audit.actors import Actor
from db.core.connection import Connection
from db.refunds import decisions, payouts, refunds
from db.refunds.records import Case
from handlers.approvals import lowering, questions
from handlers.approvals.refusal import Refusal
from handlers.approvals.signers import awaited, check_press
from handlers.approvals.subject import Press, Subject
from handlers.context import Context
from handlers.settings import Config


class RefundSubject(Subject):
    group = "finance"

    def __init__(self, case: Case) -> None:
        self.case = case
        self.signed, self.ticket, self.refund_id = case.approval, case.ticket, case.refund.id

    @classmethod
    async def load(cls, conn: Connection, subject_id: str, *, lock: bool) -> Self | None:
        if lock and await refunds.lock(conn, subject_id) is None:
            return None
        return cls(await refunds.case_of(conn, subject_id))

    def draw(self, config: Config, signer: Signer, say: Phrasebook) -> Card:
        cards, names = (
            RefundCards(say, config.timezone, signer),
            awaited(config, self.case.approval),
        )
        return cards.draw(self.case, names, datetime.now(UTC))

    async def press(self, conn: Connection, context: Context, press: Press) -> None:
        await _act(conn, context, self.case, press, self.check(context.config(), press))

    def check(self, config: Config, press: Press) -> Actor | None:
        """Raises Refusal. Returns the absent colleague for whom they act, if any."""
        return check_press(config, self.case.approval, actions_on(self.case), press)


async def _act(
    conn: Connection, context: Context, case: Case, press: Press, on_behalf_of: Actor | None
) -> None:
    config, controls = context.config(), context.controls
    refund, by, reason = case.refund, press.by, press.reason
    match press.action:
        case "approve":
            await decisions.approve(conn, case, by, controls, on_behalf_of)
        case "reject":
            if not reason:
                raise Refusal("no_reason")
            await decisions.reject(conn, case, by, reason, on_behalf_of)
        case "lower":
            await lowering.lower(conn, config, case, press, on_behalf_of)
        case "ask":
            await questions.ask(conn, config, case, press.typed, by)
        case "paid":
            await payouts.mark_paid_by_hand(conn, refund, by)
        case "arrived":
            await payouts.settle(conn, refund, "paid", by=by)
        case "unmoved":
            await payouts.settle(conn, refund, "failed", by=by)
        case "retry":
            if await payouts.retry(conn, refund, by, controls) is None:
                raise Refusal("cannot_retry")
        case _:
            await payouts.cancel(conn, refund, by)
