"""Answers a request for a refund: propose it, ask which, decline it, or fetch a person."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from agent.answer import Answer, hand_over
from agent.refunds import explain
from agent.refunds.choice import Choice, Chosen, NoDuplicate, NoSuchInvoice, Unsure, choose
from agent.refunds.policy import Verdict, assess_all
from agent.refunds.progress import state_of
from agent.refunds.proposal import NeedsAPerson, propose
from agent.situation import Situation
from agent.triage import follow_up
from agent.triage.intent import Intent
from cards.wording import money

_MOST_CHOICES = 5


def answer_request(situation: Situation, intent: Intent) -> Answer:
    if not situation.invoices:
        return Answer("declined", situation.voice("no_invoices"))
    question = (
        situation.open_question if intent.want == "choice" and not situation.reissues else None
    )
    # Our question must not cost the customer a deadline, but nor does it hold one open for ever.
    day = situation.today
    if question and day - question.asked_on <= timedelta(days=7):
        day = question.asked_on
    verdicts = assess_all(situation.invoices, situation.config, day)

    choice: Choice
    offered = question.offered if question else []
    picked = [offered[place] for place in follow_up.picks(intent.text, len(offered))]
    if situation.reissues:
        picked = [situation.reissues.invoice_id]
    if len(picked) > 1:
        return hand_over(
            situation, "several_refunds", invoices=situation.tell_staff.listing(picked)
        )
    if chosen := [verdict for verdict in verdicts if verdict.invoice.id in picked]:
        choice = Chosen(chosen[0])
    else:
        choice = choose(intent.text, verdicts, day)
    in_doubt = intent.want == "refund_hint" or situation.names_another_address
    if in_doubt and isinstance(choice, Chosen) and choice.verdict.eligible:
        choice = Unsure([choice.verdict])
    answer = answer_choice(situation, choice, by_model=intent.layer != "rules")
    return replace(answer, asked_on=day)


def answer_choice(situation: Situation, choice: Choice, *, by_model: bool = False) -> Answer:
    match choice:
        case NoSuchInvoice():
            return Answer("asked", situation.voice("no_such_invoice"))
        case NoDuplicate():
            return hand_over(situation, "no_duplicate", saying="no_duplicate")
        case Unsure(verdicts):
            return _ask(situation, verdicts[-_MOST_CHOICES:])
        case Chosen(verdict) if verdict.eligible:
            return _propose(situation, verdict, ["by_model"] * by_model)
        case Chosen(verdict):
            return _turn_down(situation, verdict)


def _ask(situation: Situation, verdicts: Sequence[Verdict]) -> Answer:
    voice = situation.voice
    choices = "\n".join(
        voice(
            "choice",
            number=number,
            invoice=verdict.invoice.id,
            plan=voice.say.term("plan", verdict.invoice.plan),
            day=verdict.invoice.day,
            paid=money(verdict.invoice.amount, verdict.invoice.currency),
            amount=money(verdict.amount, verdict.invoice.currency),
        )
        for number, verdict in enumerate(verdicts, start=1)
    )
    return Answer(
        "asked",
        voice("which" if len(verdicts) > 1 else "confirm", choices=choices),
        offered=tuple(verdict.invoice.id for verdict in verdicts),
    )


def _turn_down(situation: Situation, verdict: Verdict) -> Answer:
    invoice, voice = verdict.invoice, situation.voice
    terms = {"invoice": invoice.id, "amount": money(invoice.amount, invoice.currency)}
    if verdict.decision == "person":
        grounds = explain.grounds(situation.tell_staff, verdict)
        return hand_over(situation, "policy", grounds=grounds, **terms)
    for refund in situation.refunds:
        if refund.invoice_id == invoice.id and refund.is_open:
            again = refund.ticket_id == situation.ticket.id
            text = state_of(voice, refund)
            return Answer(
                "answered" if again else "declined",
                text,
                refund_state=refund.state,
                follows=(refund.id,),
            )
    text = voice("declined", grounds=explain.grounds(voice.say, verdict), **terms)
    return Answer("declined", text, verdict=verdict)


def _propose(situation: Situation, verdict: Verdict, flags: list[str]) -> Answer:
    voice = situation.voice
    try:
        proposal = propose(situation, verdict, flags)
    except NeedsAPerson as obstacle:
        return Answer("escalated", voice("handed_over"), handover=str(obstacle))
    arithmetic = explain.arithmetic(voice.say, verdict)
    text = voice("proposed", invoice=verdict.invoice.id, arithmetic=arithmetic)
    return Answer("proposed", text, refund_state="pending", verdict=verdict, proposal=proposal)
