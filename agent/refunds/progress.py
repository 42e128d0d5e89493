"""Answers about a refund that has been asked for already: its state, why, and taking it back."""

from dataclasses import replace

from agent.conversation.answer import Answer, Effect, hand_over, join
from agent.conversation.situation import Situation
from agent.refunds import explain, offers
from agent.refunds.choice import narrow
from agent.refunds.consent import may_withdraw
from agent.refunds.policy import Verdict
from agent.refunds.quotes import answer_quote
from agent.refunds.states import state_and_hand_over, state_of, turn_down
from agent.refunds.terms import verdict_behind, verdicts_for
from agent.understanding.meaning import Clues, Request, Understanding
from db.refunds.records import Refund


def answer_status(situation: Situation, request: Request) -> Answer:
    if meant := _meant(situation, request, situation.refunds):
        shown = [refund for refund in meant if refund.is_open] or meant[-1:]
        return join([state_of(situation, refund, with_timing=True) for refund in shown])
    if (question := situation.open_question) and question.offers_a_refund:
        return Answer("answered", situation.voice("how_to_ask"), question=question)
    if situation.last_turn and situation.last_turn.outcome == "escalated":
        return chase(situation)
    if (verdict := _last_spoken_of(situation)) and not verdict.eligible:
        return turn_down(situation, verdict)
    return _made_elsewhere(situation, request) or hand_over(
        situation, "no_refund_on_record", saying="no_refund_on_record"
    )


def _made_elsewhere(situation: Situation, request: Request) -> Answer | None:
    """A refund that the books show and we did not pay, if they name its charge or have no other."""
    meant, fits_nothing = narrow(verdicts_for(situation), request.charge)
    if fits_nothing or request.charge.names_unknown_id or len(meant) != 1:
        return None
    charge = meant[0].charge
    if not charge.given_back:
        return None
    text = situation.voice("refunded_elsewhere", invoice=charge.id, amount=charge.given_back)
    return Answer("answered", text, invoice_id=charge.id)


def chase(situation: Situation) -> Answer:
    """They are waiting for a person, who is reminded."""
    return hand_over(situation, "chasing", saying="chased")


def answer_why(situation: Situation, request: Request) -> Answer:
    """The policy's reason. What finance wrote on the card is for staff alone."""
    verdict = _last_spoken_of(situation)
    meant = [
        refund
        for refund in _meant(situation, request, situation.refunds)
        if refund.state != "withdrawn"
        and (verdict is None or verdict.charge.id == refund.charge_id)
    ]
    if meant:
        return _why_of(situation, meant[-1])
    if verdict and not verdict.eligible:
        refusal = turn_down(situation, verdict)
        return refusal if refusal.handover else replace(refusal, outcome="answered")
    return answer_quote(situation, request) or hand_over(situation, "no_refund_on_record")


def _why_of(situation: Situation, refund: Refund) -> Answer:
    if refund.state in ("rejected", "cancelled"):
        handover = hand_over(situation, "asks_why", saying="why_refused", refund=refund.id)
        return join([state_of(situation, refund), handover])
    if refund.lowered_from:
        return state_and_hand_over(situation, refund, "asks_why_lowered")
    state, verdict = state_of(situation, refund), verdict_behind(refund, situation)
    if verdict.amount != refund.amount:  # somebody named it, or the policy has changed since
        return state
    reason = situation.voice("how_reached", reason=explain.reason(situation.voice.say, verdict))
    return replace(state, text=f"{state.text}\n{reason}")


def answer_withdrawal(
    situation: Situation, request: Request, understanding: Understanding
) -> Answer:
    meant = _meant(situation, request, situation.refunds)
    waiting = [refund for refund in meant if refund.is_open]
    if not waiting:
        paid = [refund for refund in situation.refunds_here if refund.state == "paid"]
        others = [] if meant else [refund for refund in situation.refunds if refund.is_open]
        if beyond_us := paid or others:
            return state_and_hand_over(situation, beyond_us[-1], "cannot_withdraw")
        return Answer("answered", situation.voice("nothing_to_withdraw"))
    refund = waiting[-1]
    if len(waiting) > 1 or not situation.may_change(refund):
        return state_and_hand_over(situation, refund, "cannot_withdraw")
    _, fits_nothing = narrow(verdicts_for(situation), Clues(days=request.charge.days))
    if fits_nothing or not may_withdraw(request, understanding):
        return offers.ask_to_withdraw(situation, refund)
    return Answer(
        "answered",
        situation.voice("withdrawn", invoice=refund.charge_id),
        refund_state="withdrawn",
        effect=Effect(withdraws=refund),
        invoice_id=refund.charge_id,
    )


def leave_as_it_is(situation: Situation) -> Answer:
    """They said no to our question, or that they will wait."""
    waiting = [refund for refund in situation.refunds_here if refund.is_open]
    if waiting:
        state = state_of(situation, waiting[-1])
        return replace(state, text=situation.voice("stands", state=state.text))
    question = situation.open_question
    saying = "not_submitted" if question and question.offers_a_refund else "closing"
    return Answer("answered", situation.voice(saying))


def _meant(situation: Situation, request: Request, refunds: list[Refund]) -> list[Refund]:
    """Those of the invoices that they describe, or else those of this ticket, or else all."""
    clues = request.charge
    if clues.names_unknown_id:
        return []
    if clues.ids or clues.plans or clues.items or clues.paid or clues.rank:
        described = {each.charge.id for each in narrow(verdicts_for(situation), clues)[0]}
        fitting = [each for each in refunds if described & {each.charge_id, each.twin_id}]
        # A sum may also be the refund's own.
        refunds = fitting or [each for each in refunds if each.amount.value in clues.paid]
    if clues.is_every_one:
        return refunds
    return [each for each in refunds if each in situation.refunds_here] or refunds


def _last_spoken_of(situation: Situation) -> Verdict | None:
    invoice_id = situation.subject.invoice_id
    return next((each for each in verdicts_for(situation) if each.charge.id == invoice_id), None)
