"""The questions that come before money. Each names the charge and the amount."""

from collections.abc import Sequence

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.terms import Terms, day_of_request
from db.refunds.records import Refund
from db.tickets.conversation import About, Choice, OpenQuestion

MOST_CHOICES = 5


def ask_which(situation: Situation, several: Sequence[Terms]) -> Answer:
    voice = situation.voice
    lines = (
        voice("choice", number=number, **_figures(situation, terms))
        for number, terms in enumerate(several, start=1)
    )
    text = voice("which", choices="\n".join(lines))
    return Answer("asked", text, question=question_about(About.WHICH_CHARGE, situation, several))


def ask_to_confirm(situation: Situation, terms: Terms) -> Answer:
    voice, old, charge = situation.voice, terms.replaces, terms.verdict.charge
    figures = _figures(situation, terms)
    if terms.wants_more:
        lines = [voice("policy_gives", reason=explain.reason(voice.say, terms.verdict), **figures)]
    elif original := terms.verdict.facts.original:
        lines = [voice("duplicate_found", twin=original.id, **figures)]
    else:
        lines = [voice("can_refund", **figures)]
    if old:
        lines.append(voice("confirm_change", old=old.charge_id, pending=old.amount, **figures))
    else:
        lines.append(voice("confirm", **figures))
    question = question_about(About.REFUND, situation, [terms])
    return Answer("asked", "\n".join(lines), question=question, invoice_id=charge.id)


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
        choices=tuple(Choice(each.verdict.charge.id, each.amount.value) for each in offered),
        replaces=next((each.replaces.id for each in offered if each.replaces), None),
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
