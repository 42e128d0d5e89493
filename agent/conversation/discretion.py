"""Who may hear about an account."""

from dataclasses import replace

from agent.conversation.answer import NO_EFFECT, Answer, hand_over
from agent.conversation.situation import Situation
from cards.wording import excerpt
from db.tickets.conversation import About, OpenQuestion


def without_a_customer(situation: Situation) -> Answer:
    if situation.may_quote_an_order and situation.message.verified:
        return ask_for_the_order(situation)
    is_elsewhere = situation.unidentified == "not_this_ticket"
    if situation.message.staff is None:
        return hand_over(situation, "another_sender" if is_elsewhere else "unknown_customer")
    if is_elsewhere:
        return Answer("answered", situation.voice("other_customer"))
    question = OpenQuestion(About.WHICH_CUSTOMER, situation.today, situation.words[:2000])
    return Answer("asked", situation.voice("who"), question=question)


def ask_for_the_order(situation: Situation) -> Answer:
    """Once. Whoever has no number that we know gets a person."""
    if (earlier := situation.open_question) and earlier.about is About.ORDER_NUMBER:
        return hand_over(situation, "unknown_order")
    question = OpenQuestion(About.ORDER_NUMBER, situation.today, situation.words[:2000])
    return Answer("asked", situation.voice("which_order"), question=question)


def discreetly(situation: Situation, answer: Answer, saying: str = "received") -> Answer:
    """Anyone can type an address, so an unverified sender reads the same whatever we found."""
    if situation.message.verified:
        return answer
    if answer.effect == NO_EFFECT and not answer.handover:
        answer = hand_over(situation, "unverified", reply=excerpt(answer.text, 2000))
    text = situation.voice(saying)
    return replace(answer, text=text, citations=(), invoice_id=None, is_fixed=True)
