"""A ticket's turns and refunds, kept in memory, so that a dry run can have several messages."""

from dataclasses import asdict, replace
from datetime import UTC, date, datetime

from agent.commit import Decision
from agent.conversation.situation import History, Situation
from db.billing.invoices import Invoice
from db.refunds.records import Proposal, Refund, RefundState


class Rehearsal:
    def __init__(self) -> None:
        self.history: History = []
        self.refunds: dict[str, Refund] = {}  # those that it made or changed
        self._days_asked: dict[str, date] = {}

    def applied_to(self, situation: Situation) -> Situation:
        """The situation as it would be, had the earlier messages been real."""
        stored = {each.id: each for each in situation.refunds}
        invoices = situation.invoices
        for refund in self.refunds.values():
            invoices = [_after(each, refund) for each in invoices]
        return replace(
            situation,
            invoices=invoices,
            refunds=list((stored | self.refunds).values()),
            days_asked=situation.days_asked | self._days_asked,
        )

    def commit(self, situation: Situation, decision: Decision) -> None:
        effect = decision.answer.effect
        self.history.append((situation.message, decision.turn))
        if effect.withdraws:
            self._move(effect.withdraws, "withdrawn")
        if proposal := effect.proposal:
            refund = _as_refund(proposal, f"RF{len(self.refunds) + 1}")
            self._days_asked[refund.id] = decision.turn.asked_on
            is_small = (
                proposal.amount + proposal.recent_total <= situation.config.approval.auto_up_to
            )
            is_automatic = effect.may_be_automatic and is_small and not proposal.warnings
            self._move(refund, "paid" if is_automatic else "pending")

    def decide(self, *, approves: bool) -> None:
        """Finance signs every step of the latest pending refund, or rejects it."""
        for refund in [each for each in self.refunds.values() if each.is_open][-1:]:
            self._move(refund, "paid" if approves else "rejected")

    def _move(self, refund: Refund, state: RefundState) -> None:
        self.refunds[refund.id] = replace(refund, state=state, is_open=state == "pending")


def _after(invoice: Invoice, refund: Refund) -> Invoice:
    if invoice.id != refund.invoice_id:
        return invoice
    return replace(
        invoice,
        being_refunded=refund.amount * refund.is_open,
        refunded_by_us=invoice.refunded_by_us + refund.amount * (refund.state == "paid"),
        was_rejected=invoice.was_rejected or refund.state == "rejected",
    )


def _as_refund(proposal: Proposal, refund_id: str) -> Refund:
    now = datetime.now(UTC)
    return Refund(
        **asdict(proposal),
        id=refund_id,
        automatic=False,
        state="pending",
        is_open=True,
        revision=0,
        note=None,
        changed_by=None,
        payout_method=None,
        paid_through=None,
        payout_key=None,
        earlier_keys=[],
        released_at=None,
        trace=None,
        created_at=now,
        changed_at=now,
    )
