"""The questions that come before money. Each names the charge and the amount."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.terms import Terms, day_of_request
from agent.understanding.meaning import Blame, Request
from cards.wording import excerpt
from db.billing.charges import Cause
from db.billing.orders import Order
from db.refunds.records import Refund
from db.tickets.conversation import About, Choice, OpenQuestion

MOST_CHOICES = 5


def ask_which(situation: Situation, several: Sequence[Terms], *, names_items: bool) -> Answer:
    voice = situation.voice
    lines = (
        voice("choice", number=number, **_figures(situation, terms))
        for number, terms in enumerate(several, start=1)
    )
    text = voice("which", choices="\n".join(lines))
    question = question_about(About.WHICH_CHARGE, situation, several)
    # Picking an order does not yet say which of its lines.
    choices = (
        replace(each, units=None) if len(each.units or ()) > 1 and not names_items else each
        for each in question.choices
    )
    return Answer("asked", text, question=replace(question, choices=tuple(choices)))


def ask_which_item(situation: Situation, order: Order, request: Request, cause: Cause) -> Answer:
    lines = (
        f"- {excerpt(f'{each.item} {each.options}', 60)} ×{each.left}"
        for each in order.lines
        if each.left
    )
    text = situation.voice("which_item", invoice=order.id, choices="\n".join(islice(lines, 20)))
    question = replace(
        question_about(About.WHICH_ITEM, situation, []),
        choices=(Choice(order.id, cause=cause),),
        wanted=request.amount,
    )
    return Answer("asked", text, question=question, invoice_id=order.id)


def ask_to_confirm(situation: Situation, terms: Terms) -> Answer:
    voice, old, charge = situation.voice, terms.replaces, terms.verdict.charge
    figures = _figures(situation, terms)
    if terms.wants_more:
        lines = [voice("policy_gives", reason=explain.reason(voice.say, terms.verdict), **figures)]
    elif original := terms.verdict.facts.original:
        lines = [voice("duplicate_found", twin=original.id, **figures)]
    elif terms.verdict.rule and terms.verdict.rule.pay:  # whose sum nobody could guess
        lines = [
            voice("can_refund_because", reason=explain.reason(voice.say, terms.verdict), **figures)
        ]
    else:
        lines = [voice("can_refund", **figures)]
    if old:
        lines.append(voice("confirm_change", old=old.charge_id, pending=old.amount, **figures))
    else:
        lines.append(voice("confirm", **figures))
    question = question_about(About.REFUND, situation, [terms])
    return Answer("asked", "\n".join(lines), question=question, invoice_id=charge.id)


def ask_whose_fault(situation: Situation, terms: Terms, otherwise: Terms, blame: Blame) -> Answer:
    """A yes is to `terms`, unless it is a toss-up. Naming a cause takes the refund for it."""
    voice, about, figures = situation.voice, About.REFUND, _figures(situation, terms)
    if terms.cause == "customer":
        lines = [ask_to_confirm(situation, terms).text, if_ours(situation, otherwise)]
    else:
        about = About.CAUSE if blame is Blame.PERHAPS_OURS else About.REFUND
        lines = [
            voice("whose_fault" if about is About.CAUSE else "is_it_our_fault", **figures),
            voice(f"if_own_{otherwise.verdict.decision}", amount=otherwise.amount),
        ]
    choice = replace(_choice(terms), otherwise=otherwise.amount.value)
    question = replace(question_about(about, situation, []), choices=(choice,))
    return Answer("asked", "\n".join(lines), question=question, invoice_id=choice.invoice_id)


def if_ours(situation: Situation, ours: Terms) -> str:
    return situation.voice(f"if_ours_{ours.verdict.decision}", amount=ours.amount)


def ask_to_withdraw(situation: Situation, refund: Refund) -> Answer:
    text = situation.voice("confirm_withdrawal", invoice=refund.charge_id, amount=refund.amount)
    choice = Choice(refund.charge_id, refund.amount.value)
    question = OpenQuestion(About.WITHDRAWAL, situation.today, choices=(choice,))
    return Answer(
        "asked", text, refund_state=refund.state, question=question, invoice_id=refund.charge_id
    )


def question_about(about: About, situation: Situation, offered: Sequence[Terms]) -> OpenQuestion:
    earlier = situation.open_question
    words = earlier.words if earlier and earlier.offers_a_refund else situation.words[:2000]
    return OpenQuestion(
        about,
        day_of_request(situation),
        words,
        choices=tuple(_choice(each) for each in offered),
        replaces=next((each.replaces.id for each in offered if each.replaces), None),
    )


def _choice(terms: Terms) -> Choice:
    facts = terms.verdict.facts
    return Choice(
        facts.charge.id, terms.amount.value, dict(facts.units) or None, facts.values["cause"]
    )


def _figures(situation: Situation, terms: Terms) -> dict[str, object]:
    charge = terms.verdict.charge
    return {
        "invoice": charge.id,
        "plan": situation.voice.say.term("plan", charge.title),
        "day": charge.day,
        "paid": charge.amount,
        "amount": terms.amount,
    }
