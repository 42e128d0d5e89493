"""The card on which people decide an action, in each of the action's states."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from cards.card import Button, Card, Fact, Tone
from cards.refund import card_expiry
from cards.signatures import local_time, signatures
from cards.signing import Action, Signer
from cards.wording import Phrasebook, excerpt, mask_emails
from db.actions.records import ActionCase, ActionState

_TONES: dict[ActionState, Tone] = {
    "pending": "waiting",
    "approved": "working",
    "running": "working",
    "unknown": "waiting",
    "done": "good",
    "failed": "bad",
    "rejected": "bad",
    "expired": "closed",
    "withdrawn": "closed",
    "taken_over": "closed",
}


def buttons_on(case: ActionCase) -> tuple[Action, ...]:
    match case.action.state:
        case "pending" if case.action.may_be_taken_over:
            return ("approve", "reject", "claim")
        case "pending":
            return ("approve", "reject")
        case "unknown":
            return ("done", "undone")
        case _:
            return ()


@dataclass(frozen=True, slots=True)
class ActionCards:
    say: Phrasebook
    zone: ZoneInfo
    signer: Signer

    def draw(self, case: ActionCase, candidates: Sequence[str], now: datetime) -> Card:
        say, action, approval, customer = self.say, case.action, case.approval, case.customer
        facts = [
            Fact(each.label[say.language], each.text, is_quote=True, is_vital=True)
            for each in action.details
        ]
        if names := [each.name for each in case.files if not each.is_result]:
            facts.append(Fact(say("action.files"), say.listing(names), is_quote=True))
        if action.words:
            asked_by = say.listing(approval.requester_names)
            label = say("action.asked_by", name=asked_by) if asked_by else say("card.words")
            facts.append(Fact(label, action.words, is_quote=True))
        facts += [signatures(approval, candidates, say, self.zone), *self._status(case)]
        who = [customer.name, customer.company, customer.id] if customer else []
        footnote = [action.id, mask_emails(case.ticket.label) if case.ticket else ""]
        return Card(
            tone=_TONES[action.state],
            title=f"{action.title[say.language]} · {say(f'action_state.{action.state}')}",
            subtitle=excerpt(" · ".join(filter(None, who)), 80),
            warnings=tuple(say(f"warning.{each}") for each in action.warnings),
            rows=tuple((each,) for each in facts),
            buttons=tuple(self._button(case, each, now) for each in buttons_on(case)),
            footnote=" · ".join(filter(None, footnote)),
        )

    def _status(self, case: ActionCase) -> list[Fact]:
        say, action = self.say, case.action
        note = excerpt(action.note or "", 300)
        match action.state:
            case "approved" | "running":
                return []
            case "pending":
                return [Fact(say("card.deadline"), local_time(case.approval.expires_at, self.zone))]
            case "rejected":
                reason = say.again("reject_reason", note)
                return [Fact(say("card.reject_reason"), reason, is_quote=True)]
        state = say(f"action_state.{action.state}")
        lines = [
            say(f"action_failure.{action.reason}") if action.reason else "",
            note if action.state == "failed" else "",
            say("action.please_check") if action.state == "unknown" else "",
            " · ".join(
                filter(None, [state, action.changed_by, local_time(action.changed_at, self.zone)])
            ),
        ]
        return [Fact(say("card.status"), "\n".join(filter(None, lines)), is_quote=bool(lines[1]))]

    def _button(self, case: ActionCase, button: Action, now: datetime) -> Button:
        say, approval = self.say, case.approval
        expiry = approval.expires_at if case.action.state == "pending" else card_expiry(now)
        token, label = self.signer.sign(approval, approval.step, button, expiry), f"button.{button}"
        if button == "reject":
            reasons = tuple(say.section("reject_reason").values())
            prompt = say("button.reject_prompt")
            return Button(say(label), token, "danger", asks=prompt, presets=reasons)
        question = say(f"action_confirm.{button}_title")
        confirm = Fact(question, say(f"action_confirm.{button}", title=case.action.title))
        is_main = button in ("approve", "done")
        return Button(say(label), token, "primary" if is_main else "plain", confirm)
