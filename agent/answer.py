"""What the agent means to say and do. Nothing has happened until it is committed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from agent.refunds.policy import Verdict
from agent.situation import Situation
from db.records import Outcome, Proposal, RefundState

_MOST_TELLING_FIRST: tuple[Outcome, ...] = (
    "proposed",
    "escalated",
    "declined",
    "asked",
    "answered",
)


@dataclass(frozen=True, slots=True)
class Answer:
    outcome: Outcome
    text: str
    citations: tuple[str, ...] = ()
    refund_state: RefundState | None = None
    verdict: Verdict | None = None
    proposal: Proposal | None = None
    withdraws: str | None = None  # a refund's id
    follows: tuple[str, ...] = ()  # open refunds whose outcome this ticket is now waiting for
    handover: str | None = None  # the reason, for staff
    unanswered: bool = False  # the help centre had nothing that fits
    offered: tuple[str, ...] = ()  # invoice ids, in the order of our question
    asked_on: date | None = None  # when the request was first made, if not today


def hand_over(
    situation: Situation, reason: str, /, saying: str = "handed_over", **values: object
) -> Answer:
    return Answer(
        "escalated",
        situation.voice(saying),
        handover=situation.tell_staff(f"handover.{reason}", **values),
        unanswered=reason == "nothing_found",
    )


def join(answers: Sequence[Answer]) -> Answer:
    """One reply for several intents. The first is the main one, and the only one about money."""
    reasons = dict.fromkeys(answer.handover for answer in answers if answer.handover)
    return replace(
        answers[0],
        outcome=min((answer.outcome for answer in answers), key=_MOST_TELLING_FIRST.index),
        text="\n\n".join(dict.fromkeys(answer.text for answer in answers)),
        citations=tuple(dict.fromkeys(each for answer in answers for each in answer.citations)),
        handover="\n".join(reasons) or None,
        unanswered=any(answer.unanswered for answer in answers),
    )
