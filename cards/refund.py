"""The card on which finance decides a refund, in each of the refund's states."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from cards.card import Button, Card, Fact, Tone
from cards.signatures import local_time, signatures
from cards.signing import Action, Signer
from cards.wording import Phrasebook, excerpt, mask_emails
from db.refunds.records import Case, Reason, Refund, RefundState, Remark

# Feishu stops taking clicks and updates 14 days after a card is posted.
CARD_LIFE = timedelta(days=14)
RENEW_CARD_AFTER = timedelta(days=13)

_TONES: dict[RefundState, Tone] = {
    "pending": "waiting",
    "approved": "working",
    "paying": "working",
    "unknown": "waiting",
    "held": "bad",
    "failed": "bad",
    "paid": "good",
    "rejected": "bad",
    "expired": "closed",
    "withdrawn": "closed",
    "cancelled": "closed",
}
_STYLES: dict[Action, Literal["danger", "plain"]] = {"cancel": "danger", "unmoved": "plain"}


def card_expiry(now: datetime) -> datetime:
    # From midnight, so that drawing a card twice in a day gives the same card.
    return now.replace(hour=0, minute=0, second=0, microsecond=0) + CARD_LIFE


def actions_on(case: Case) -> tuple[Action, ...]:
    """The buttons that a refund has in its present state."""
    by_hand = case.refund.is_paid_by_hand
    if case.refund.may_be_paid:
        return ("arrived", "unmoved")
    match case.refund.state:
        case "pending":
            return ("approve", "reject", "lower", "ask")
        case "approved" if by_hand:
            return ("paid", "cancel")
        case "failed" if case.refund.reason is Reason.WENT_TO_MERCHANT:
            return ("paid", "cancel")
        case "failed":
            return ("retry", "paid", "cancel")
        case "unknown":
            return ("arrived", "unmoved")
        # That may be finance's own payment, imported before they pressed the button.
        case "held" if by_hand and case.refund.reason is Reason.REFUNDED_SINCE:
            return ("paid", "cancel")
        case "held":
            return ("cancel",)
        case _:
            return ()


@dataclass(frozen=True, slots=True)
class RefundCards:
    say: Phrasebook
    zone: ZoneInfo
    signer: Signer

    def draw(self, case: Case, candidates: Sequence[str], now: datetime) -> Card:
        """`candidates` are the names of those who can sign the waiting step."""
        say, refund, charge = (
            self.say.about(case.charge, case.package_unit),
            case.refund,
            case.charge,
        )
        actions = actions_on(case)
        heading = "pay_by_hand" if actions and refund.state == "approved" else refund.state
        warnings = refund.warnings + ["has_refund"] * (
            refund.is_open and charge.was_refunded_beyond(refund.already_back)
        )
        customer = [case.customer.name, case.customer.company, "VIP" * case.customer.is_vip]
        paid = f"{say.term('plan', excerpt(charge.title, 60))} {refund.charge_amount}"
        words = (
            say("card.staff_words", name=say.listing(case.approval.requester_names))
            if case.approval.requesters
            else say("card.words")
        )
        if refund.lowered_from:  # whoever lowered it is a requester, but these are not their words
            words = say("finance.first_request")
        rows: list[tuple[Fact, ...]] = [
            (Fact(say("card.amount"), say.retold(refund.arithmetic, refund.translations)),),
            (
                Fact(say("card.invoice"), " · ".join(charge.names)),
                Fact(say("card.paid_on", day=charge.day), paid),
            ),
            (self._rule(refund),),
            (Fact(words, refund.customer_words, is_quote=True),),
            (signatures(case.approval, candidates, say, self.zone),),
        ]
        if refund.recent_total:
            others, total = refund.recent_total, refund.recent_total + refund.amount
            risk = say("card.recent_refunds", others=others, total=total)
            rows.insert(3, (Fact(say("card.risk"), risk),))
        rows[1:1] = self._lowering(case)
        rows += self._latest_exchange(case.remarks)
        if status := self._status(case, heading):
            rows.append((status,))
        awaits_goods = refund.state == "held" and refund.reason is Reason.AWAITING_RETURN
        title = say("card_title.awaiting_return" if awaits_goods else f"card_title.{heading}")
        return Card(
            tone="working" if awaits_goods else _TONES[refund.state],
            title=f"{title} · {refund.amount}",
            subtitle=excerpt(" · ".join(filter(None, customer)), 80),
            warnings=tuple(say(f"warning.{warning}") for warning in warnings),
            rows=tuple(rows),
            buttons=tuple(self._button(case, action, now) for action in actions),
            footnote=say("card.footnote", refund=refund.id, ticket=mask_emails(case.ticket.label)),
        )

    def _rule(self, refund: Refund) -> Fact:
        say = self.say
        return Fact(
            say("card.rule", rule=say.rule(refund.rule)),
            say.retold(refund.grounds, refund.translations),
        )

    def _lowering(self, case: Case) -> list[tuple[Fact, ...]]:
        if not case.refund.lowered_from:
            return []
        say = self.say
        why = Fact(say("finance.lowered_why"), case.refund.lowered_why or "", is_quote=True)
        return [(why, Fact(say("finance.cannot_sign"), say.listing(case.approval.requester_names)))]

    def _latest_exchange(self, remarks: Sequence[Remark]) -> list[tuple[Fact, ...]]:
        """The last question, and its answer if it has one. The timeline has them all."""
        say, questions = self.say, [each for each in remarks if each.kind == "question"]
        shown = questions[-1:] + [each for each in remarks[-1:] if each.kind == "answer"]
        return [
            (
                Fact(
                    say(f"finance.{each.kind}_by", name=each.name),
                    excerpt(each.text, 200),
                    is_quote=True,
                ),
            )
            for each in shown
        ]

    def _status(self, case: Case, heading: str) -> Fact | None:
        say, refund = self.say.about(case.charge, case.package_unit), case.refund
        match heading:
            case _ if refund.may_be_paid:
                heading = "may_be_paid"
            case "pending":
                return Fact(say("card.deadline"), local_time(case.approval.expires_at, self.zone))
            case "rejected":
                reason = say.again("reject_reason", excerpt(refund.note or ""))
                return Fact(say("card.reject_reason"), reason, is_quote=True)
            case "pay_by_hand" if case.charge.gateway == "marketplace":
                heading = "pay_at_marketplace"
            case "approved" | "paying":
                return None
            case "withdrawn" | "paid" if refund.reason:
                heading = refund.reason
            case "withdrawn" if refund.changed_by:
                heading = "withdrawn_by"
            case "paid" if refund.is_paid_by_hand:
                heading = "paid_by_hand"
        text = say(
            f"card_status.{heading}",
            name=refund.changed_by,
            at=local_time(refund.changed_at, self.zone),
            charge=refund.charge_id,
            payment=refund.payment_ref or refund.charge_id,
            why=f"{say.term('objection', refund.reason or '')} {refund.note or ''}".strip(),
        ).strip()
        return Fact(say("card.status"), text)

    def _button(self, case: Case, action: Action, now: datetime) -> Button:
        say, refund = self.say, case.refund
        expiry = case.approval.expires_at if refund.state == "pending" else card_expiry(now)
        token = self.signer.sign(case.approval, case.approval.step, action, expiry)
        label = say(f"button.{action}")
        if action == "reject":
            reasons = tuple(say.section("reject_reason").values())
            return Button(label, token, "danger", asks=say("button.reject_prompt"), presets=reasons)
        if action in ("lower", "ask"):
            lowers = action == "lower"
            return Button(
                label,
                token,
                "plain",
                asks=say(f"finance.{action}_prompt"),
                asks_amount=say("finance.amount_prompt", amount=refund.amount) if lowers else None,
                caution=say("finance.lower_caution") if lowers else "",
                command=say(f"finance.{action}_command", refund=refund.id),
            )
        follows = "stays_closed" if refund.may_be_paid and action == "unmoved" else action
        terms = say(
            f"confirm.{follows}",
            amount=refund.amount,
            customer=excerpt(case.customer.name, 40) or say("card.the_payer"),
        )
        confirm = Fact(say(f"confirm.{action}_title"), terms)
        return Button(label, token, _STYLES.get(action, "primary"), confirm)
