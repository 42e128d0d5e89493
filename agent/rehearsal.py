"""A ticket's turns, refunds and actions, in memory, so that a dry run can have several messages."""

from dataclasses import replace

from agent.commit import Decision
from agent.conversation.answer import ActionEffect
from agent.conversation.situation import History, Situation
from agent.refunds.claims import units_in
from db.actions.records import Action
from db.actions.skill_memory import Memory
from db.billing.charges import Charge
from db.billing.orders import Order
from db.core.money import Money
from db.refunds.records import Refund, RefundState
from db.refunds.refunds import Origin


class Rehearsal:
    def __init__(self) -> None:
        self.history: History = []
        self.refunds: dict[str, Refund] = {}  # those that it made or changed
        self.actions: dict[str, Action] = {}  # likewise
        self._memory: list[Memory] = []
        self._origins: dict[str, Origin] = {}

    def applied_to(self, situation: Situation) -> Situation:
        """The situation as it would be, had the earlier messages been real."""
        stored = {each.id: each for each in situation.refunds}
        charges = situation.charges
        for refund in self.refunds.values():
            charges = [_after(each, refund) for each in charges]
        return replace(
            situation,
            charges=charges,
            refunds=list((stored | self.refunds).values()),
            actions=list(({each.id: each for each in situation.actions} | self.actions).values()),
            skill_memory=self._memory,
            origins=situation.origins | self._origins,
        )

    def commit(self, situation: Situation, decision: Decision) -> None:
        effect = decision.answer.effect
        self.history.append((situation.message, decision.turn))
        self._on_actions(decision.answer.on_actions or ActionEffect())
        if effect.withdraws:
            self._move(effect.withdraws, "withdrawn")
        if proposal := effect.proposal:
            refund = Refund.just_proposed(f"RF{len(self.refunds) + 1}", proposal)
            self._origins[refund.id] = Origin(refund.id, decision.turn.asked_on, [])
            is_small = situation.config.approval.needs_nobody(proposal)
            is_automatic = effect.may_be_automatic and is_small and not proposal.warnings
            self._move(refund, "paid" if is_automatic else "pending")

    def decide(self, *, approves: bool) -> None:
        """Finance signs every step of the latest pending refund, or rejects it."""
        for refund in [each for each in self.refunds.values() if each.is_open][-1:]:
            self._move(refund, "paid" if approves else "rejected")

    def _on_actions(self, effect: ActionEffect) -> None:
        others = (
            each for each in self._memory if not effect.memory or each.skill != effect.memory.skill
        )
        self._memory = [
            *(replace(each, is_latest=False) for each in others),
            *filter(None, [effect.memory]),
        ]
        if old := effect.withdraws:
            self.actions[old.id] = replace(old, state="withdrawn", is_open=False)
        if effect.proposal:
            action = Action.just_proposed(f"AC{len(self.actions) + 1}", effect.proposal[0])
            self.actions[action.id] = action

    def _move(self, refund: Refund, state: RefundState) -> None:
        self.refunds[refund.id] = replace(refund, state=state, is_open=state == "pending")


def _after(charge: Charge, refund: Refund) -> Charge:
    if charge.id != refund.charge_id:
        return charge
    nothing, is_paid = Money.zero(charge.amount.currency), refund.state == "paid"
    if is_paid and isinstance(charge, Order):
        units = units_in(refund)
        lines = (
            replace(
                each,
                gone=each.gone + units.get(each.line_id, 0),
                returned_here=each.returned_here + units.get(each.line_id, 0),
            )
            for each in charge.lines
        )
        charge = replace(
            charge,
            lines=tuple(lines),
            goods_returned_here=charge.goods_returned_here + refund.goods,
        )
    return replace(
        charge,
        being_refunded=refund.amount if refund.is_open else nothing,
        refunded_by_us=refund.already_back + refund.amount if is_paid else charge.refunded_by_us,
        was_rejected=charge.was_rejected or refund.state == "rejected",
    )
