"""What a customer is told of a refund that exists, or of one that the policy refuses."""

from dataclasses import replace
from math import ceil

from agent.conversation.answer import Answer, hand_over
from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.policy import Verdict
from db.refunds.records import Reason, Refund


def state_of(situation: Situation, refund: Refund, *, with_timing: bool = False) -> Answer:
    voice = situation.voice
    state: str = "held" if refund.may_be_paid else refund.state
    if refund.reason is Reason.AWAITING_RETURN:
        state = "awaiting_return"
    lines = [
        voice(
            "state",
            invoice=refund.charge_id,
            amount=refund.amount,
            state=voice.say(f"refund_state.{state}"),
        )
    ]
    if with_timing and refund.state == "pending":
        days = ceil(situation.config.approval.expire_after_hours / 24)
        lines.append(voice("review_takes" if days > 1 else "review_takes_a_day", days=days))
    return Answer(
        "answered",
        voice.say("join.sentences").join(lines),
        refund_state=refund.state,
        follows=(refund.id,) if refund.is_open else (),
        invoice_id=refund.charge_id,
    )


def state_and_hand_over(situation: Situation, refund: Refund, reason: str) -> Answer:
    state, handover = state_of(situation, refund), hand_over(situation, reason, refund=refund.id)
    text = f"{state.text}\n{handover.text}"
    return replace(
        state,
        outcome="escalated",
        text=text,
        handover=handover.handover,
        translations=handover.translations,
    )


def turn_down(situation: Situation, verdict: Verdict) -> Answer:
    charge, voice = verdict.charge, situation.voice
    figures = {"invoice": charge.id, "amount": charge.amount}
    if verdict.decision == "person":
        grounds = situation.tell_staff.in_each_language(lambda say: explain.grounds(say, verdict))
        answer = hand_over(situation, "policy", saying="needs_a_person", grounds=grounds, **figures)
    else:
        text = voice("declined", grounds=explain.grounds(voice.say, verdict), **figures)
        answer = Answer("declined", text)
    return replace(answer, invoice_id=charge.id)
