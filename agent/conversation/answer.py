"""What the agent means to say and do. Nothing has happened until it is committed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from agent.conversation.situation import Situation
from db.actions.records import Action, ActionRequest
from db.actions.skill_memory import Memory
from db.approvals.approvals import Signers
from db.core.languages import Translation
from db.refunds.records import Proposal, Refund, RefundState
from db.tickets.conversation import OpenQuestion
from db.tickets.turns import Outcome
from supportpilot.skills import File

_MOST_TELLING_FIRST: tuple[Outcome, ...] = (
    "proposed",
    "escalated",
    "declined",
    "asked",
    "answered",
)


@dataclass(frozen=True, slots=True)
class Effect:
    """What an answer does to refunds."""

    proposal: Proposal | None = None
    may_be_automatic: bool = False
    withdraws: Refund | None = None
    asked_on: date | None = None  # when the proposal was first asked for, if not today

    @property
    def changes_an_amount(self) -> bool:
        old, new = self.withdraws, self.proposal
        return bool(old and new and old.charge_id == new.charge_id)


NO_EFFECT = Effect()


@dataclass(frozen=True, slots=True)
class ActionEffect:
    """What an answer does to actions. It stands beside an effect on refunds."""

    proposal: tuple[ActionRequest, Signers] | None = None
    withdraws: Action | None = None
    follows: Action | None = None  # an open one, whose outcome this ticket is now waiting for
    files: Sequence[File] = ()  # for the proposal's signers
    memory: Memory | None = None  # of a skill


@dataclass(frozen=True, slots=True)
class Search:
    """One of the help centre that gave no sure answer."""

    question: str
    titles: tuple[str, ...]  # of the closest articles


@dataclass(frozen=True, slots=True)
class Answer:
    outcome: Outcome
    text: str
    citations: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()  # articles that it offers, for want of a sure answer
    refund_state: RefundState | None = None
    effect: Effect = NO_EFFECT
    on_actions: ActionEffect | None = None
    follows: tuple[str, ...] = ()  # open refunds whose outcome this ticket is now waiting for
    handover: str | None = None  # the reason, for staff
    translations: tuple[Translation, ...] = ()  # of that reason
    searches: tuple[Search, ...] = ()
    suggested_reply: str = ""  # for staff to check: the passage that came nearest to being quoted
    unanswered: bool = False  # the help centre had nothing that fits
    settles: bool = False  # known only of the whole reply: it answers what they asked
    question: OpenQuestion | None = None  # what the text asks
    invoice_id: str | None = None  # the charge that it is about
    is_fixed: bool = True  # a model may place the text in its reply, but not replace it


def hand_over(
    situation: Situation, reason: str, /, saying: str = "handed_over", **values: object
) -> Answer:
    say, charges = situation.tell_staff, situation.charges
    named = [each for each in charges if each.id == values.get("invoice")]
    say = say.about((named or charges)[-1]) if charges else say
    why = say.in_each_language(lambda say: say(f"handover.{reason}", **values))
    return Answer(
        "escalated",
        situation.voice(saying),
        handover=why[say.language],
        translations=(why,),
        unanswered=reason == "nothing_found",
    )


def nothing_found(situation: Situation) -> Answer:
    return hand_over(situation, "nothing_found", saying="nothing_found")


def join(answers: Sequence[Answer]) -> Answer:
    """One answer to several requests, of which at most one has an effect on money."""
    reasons = dict.fromkeys(each.handover for each in answers if each.handover)
    suggested_replies = (each.suggested_reply for each in answers)
    return Answer(
        outcome=min((each.outcome for each in answers), key=_MOST_TELLING_FIRST.index),
        text="\n\n".join(dict.fromkeys(each.text for each in answers if each.text)),
        citations=tuple(dict.fromkeys(cited for each in answers for cited in each.citations)),
        suggested=tuple(dict.fromkeys(name for each in answers for name in each.suggested))[:3],
        refund_state=next((each.refund_state for each in answers if each.refund_state), None),
        effect=next((each.effect for each in answers if each.effect != NO_EFFECT), NO_EFFECT),
        on_actions=next((each.on_actions for each in answers if each.on_actions), None),
        follows=tuple(refund_id for each in answers for refund_id in each.follows),
        handover="\n".join(reasons) or None,
        translations=tuple(why for each in answers for why in each.translations),
        searches=tuple(search for each in answers for search in each.searches),
        suggested_reply="\n\n".join(dict.fromkeys(filter(None, suggested_replies))),
        unanswered=any(each.unanswered for each in answers),
        question=next((each.question for each in answers if each.question), None),
        invoice_id=next((each.invoice_id for each in answers if each.invoice_id), None),
    )
