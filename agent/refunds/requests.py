"""Answers a request for a refund: propose it, ask first, decline it, or fetch a person."""

from dataclasses import replace
from functools import partial

from agent.conversation.answer import Answer, Effect, hand_over
from agent.conversation.discretion import ask_for_the_order
from agent.conversation.situation import Situation
from agent.refunds import explain, offers
from agent.refunds.choice import Chosen, NoDuplicate, NoSuchInvoice, Several, choose
from agent.refunds.claims import units_in, units_meant
from agent.refunds.consent import Consent, by_cause, consent_to
from agent.refunds.facts import Claim
from agent.refunds.policy import Verdict, assess
from agent.refunds.proposal import NeedsAPerson, propose
from agent.refunds.states import state_and_hand_over, state_of, turn_down
from agent.refunds.terms import Terms, day_of_request, offer_of, terms_of, verdicts_for
from agent.understanding.meaning import Blame, Certainty, Kind, Request, Understanding
from db.billing.orders import Order
from db.tickets.conversation import About, OpenQuestion


def answer_request(situation: Situation, request: Request, understanding: Understanding) -> Answer:
    if "propose_refund" not in situation.config.tools_for("refund"):
        return hand_over(situation, "refunds_are_off")
    if situation.may_quote_an_order:
        return ask_for_the_order(situation)
    if not situation.charges:
        return Answer("declined", situation.voice("no_invoices"))
    match choose(request, verdicts_for(situation, request), situation):
        case NoSuchInvoice():
            day, words = day_of_request(situation), situation.words
            question = OpenQuestion(About.WHICH_CHARGE, day, words, wanted=request.amount)
            return Answer("asked", situation.voice("no_such_invoice"), question=question)
        case NoDuplicate():
            return hand_over(situation, "no_duplicate", saying="no_duplicate")
        case Several(verdicts) if (
            request.charge.is_every_one and not (request.kept.items or request.charge.is_whole)
        ) or len(request.charge.ids) > 1:
            invoices = situation.tell_staff.listing(each.charge.id for each in verdicts)
            return hand_over(
                situation, "several_refunds", saying="needs_a_person", invoices=invoices
            )
        case Several(verdicts):
            latest = verdicts[-offers.MOST_CHOICES :]
            several = [terms_of(request, each, situation) for each in latest]
            names_items = bool(request.charge.items or request.charge.is_whole)
            return offers.ask_which(situation, several, names_items=names_items)
        case Chosen(verdict, is_doubtful):
            if isinstance(order := verdict.charge, Order):
                meant = units_meant(order, request, situation)
                if meant.units is None and (
                    verdict.eligible
                    or returnable_alone(verdict, situation)
                    or request.blame in (Blame.LIKELY_OURS, Blame.PERHAPS_OURS)
                ):
                    return offers.ask_which_item(
                        situation, order, request, verdict.facts.values["cause"]
                    )
                is_doubtful |= not meant.is_clear and offer_of(verdict, situation) is None
            if is_doubtful:
                request = replace(request, certainty=Certainty.DOUBTFUL)
            return _answer_for(verdict, situation, request, understanding)


def _answer_for(
    verdict: Verdict, situation: Situation, request: Request, understanding: Understanding
) -> Answer:
    terms = terms_of(request, verdict, situation)
    old = terms.replaces
    if old and old.charge_id == verdict.charge.id:
        is_of_the_same = terms.verdict.facts.units == units_in(old) or not old.units
        if is_of_the_same and (
            terms.wanted is None or terms.amount == old.amount or situation.reissues
        ):
            return _asked_again(situation, terms, request)
        if old.rule == "exception" or old.lowered_from or not terms.verdict.eligible:
            return state_and_hand_over(situation, old, "cannot_change")
    for paid in situation.refunds_here:
        is_too_late = paid.state == "paid" and paid.charge_id == verdict.charge.id
        if is_too_late and not paid.units and request.amount not in (None, paid.amount.value):
            return state_and_hand_over(situation, paid, "cannot_change")
    terms, otherwise = by_cause(terms, request, situation)
    if not terms.verdict.eligible:
        refusal = turn_down(situation, terms.verdict)
        was_not_asked = request.kind is Kind.POSSIBLE_REFUND and refusal.outcome == "declined"
        if alone := returnable_alone(terms.verdict, situation):
            refusal = replace(
                refusal, text=f"{refusal.text}\n{situation.voice('returnable_alone', goods=alone)}"
            )
        if otherwise and refusal.outcome == "declined":
            refusal = replace(
                refusal, text=f"{refusal.text}\n{offers.if_ours(situation, otherwise)}"
            )
        return replace(refusal, outcome="answered") if was_not_asked else refusal
    if old and not situation.may_change(old):
        return state_and_hand_over(situation, old, "cannot_change")
    if otherwise:
        question = offers.ask_whose_fault(situation, terms, otherwise, request.blame)
        return submit(situation, terms, Consent.MISSING, question)
    return submit(situation, terms, consent_to(terms, request, understanding, situation))


def returnable_alone(verdict: Verdict, situation: Situation) -> str:
    """Of several lines that are refused together, those that would not be by themselves."""
    facts, say = verdict.facts, situation.voice.say
    if verdict.decision != "decline" or len(facts.units) < 2:
        return ""
    claim = partial(Claim, facts.values["cause"], is_vip=facts.values["is_vip"])
    day, lines = day_of_request(situation), facts.units.items()
    alone = (
        assess(facts.charge, [], situation.config, day, claim({line: count}))
        for line, count in lines
    )
    return say.listing(explain.goods(say, each) for each in alone if each.eligible)


def submit(
    situation: Situation, terms: Terms, consent: Consent, question: Answer | None = None
) -> Answer:
    """Without consent they get `question`, or else are asked to confirm."""
    voice, charge = situation.voice, terms.verdict.charge
    try:
        proposal = propose(
            situation, terms, ["by_model"] * (consent is Consent.HEARD_BY_MODEL_ALONE)
        )
    except NeedsAPerson as obstacle:  # so we do not offer what we could not submit
        text = voice("needs_a_person")
        return Answer("escalated", text, handover=str(obstacle), invoice_id=charge.id)
    if consent is Consent.MISSING:
        return question or offers.ask_to_confirm(situation, terms)

    arithmetic = explain.arithmetic(voice.say, terms.verdict, terms.amount)
    lines = [voice("proposed", invoice=charge.id, arithmetic=arithmetic)]
    if terms.replaces:
        lines.insert(0, voice("earlier_withdrawn", invoice=terms.replaces.charge_id))
    effect = Effect(proposal, consent is Consent.ENOUGH_TO_APPROVE, terms.replaces, terms.asked_on)
    text = "\n".join(lines)
    return Answer("proposed", text, refund_state="pending", effect=effect, invoice_id=charge.id)


def _asked_again(situation: Situation, terms: Terms, request: Request) -> Answer:
    assert terms.replaces
    state = state_of(situation, terms.replaces)
    if terms.wants_more and terms.verdict.eligible:
        reason = explain.reason(situation.voice.say, terms.verdict)
        state = replace(state, text=f"{state.text}\n{situation.voice('no_more', reason=reason)}")
    elif request.certainty is Certainty.DOUBTFUL and situation.may_change(terms.replaces):
        state = replace(state, text=f"{state.text}\n{situation.voice('how_to_change')}")
    is_here = terms.replaces.ticket_id == situation.ticket.id
    return state if is_here else replace(state, outcome="declined")
