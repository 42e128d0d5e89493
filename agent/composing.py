"""Makes one turn of the routes' answers, and says what the conversation carries on from it."""

from collections.abc import Sequence
from dataclasses import replace

from agent.actions.requests import left_out
from agent.conversation import flood, memory, pictures
from agent.conversation.answer import NO_EFFECT, Answer, hand_over, nothing_found
from agent.conversation.situation import Situation
from agent.understanding.meaning import Kind, Understanding
from db.tickets.conversation import About, OpenQuestion, Subject
from db.tickets.turns import Category, Turn

# Each of these deals with our open question, or takes its place.
_CLOSING = (
    Kind.REFUND,
    Kind.WITHDRAW,
    Kind.NEVER_MIND,
    Kind.WAITING,
    Kind.NO,
    Kind.PERSON,
    Kind.ACTION,
)
_MOST_TRIES, _MOST_TRIES_AT_WHAT = 2, 1


def to_be_sent(situation: Situation, answers: Sequence[Answer]) -> list[Answer]:
    """The answers that will make up the reply. There is at least one."""
    if situation.is_silenced or situation.excess:
        # A withdrawal counts even now, or a refund that nobody wants could still be paid.
        withdrawals = [
            each
            for each in answers
            if (each.refund_state == "withdrawn" and each.effect != NO_EFFECT)
            or (each.on_actions and each.on_actions.withdraws and not each.on_actions.proposal)
        ]
        refusal = None if situation.is_silenced else flood.refusal(situation)
        return withdrawals or [refusal or Answer("escalated", "")]
    # Beside something that we did understand, there is no need to ask what they mean.
    clear = [each for each in answers if not (each.question and each.question.about is About.WHAT)]
    has_more_than_courtesy = any(each.is_fixed or each.citations or each.handover for each in clear)
    answers = clear if has_more_than_courtesy else answers
    answers = [_counted(situation, each) for each in answers] or [nothing_found(situation)]
    return pictures.owning_up(situation, answers)


def beside(
    situation: Situation, on_money: Sequence[Answer], on_actions: list[Answer]
) -> list[Answer]:
    """A turn has one question and one outcome, and a refund's come first."""
    if not on_money:
        return on_actions
    if any(each.question for each in on_money):  # their yes must not be taken for the other's
        named = (left_out(situation, a.question.ability) if a.question else a for a in on_actions)
        return list(filter(None, named))
    return [replace(a, outcome="answered") if a.outcome == "proposed" else a for a in on_actions]


def wants_prose(situation: Situation, answers: Sequence[Answer]) -> bool:
    """Whether a model, if there is one, should write the reply."""
    if situation.is_suspect:  # text that tries to give a model orders is not answered by one
        return False
    if any(
        each.on_actions and (each.on_actions.follows or each.on_actions.memory) for each in answers
    ):
        return False  # a skill has chosen its words, and an outcome could overtake a status
    followed = {refund_id for each in answers for refund_id in each.follows}
    if any(r.id in followed and r.ticket_id != situation.ticket.id for r in situation.refunds):
        return False  # that ticket's run could report the outcome before our prose is ready
    if not situation.message.verified:  # what they are told of an account never varies
        return not any(each.is_fixed for each in answers)
    return situation.message.staff is None or not all(each.is_fixed for each in answers)


def turn_of(
    situation: Situation,
    category: Category,
    answer: Answer,
    understanding: Understanding | None = None,
    refund_id: str | None = None,
) -> Turn:
    asked = understanding.of_kind(Kind.QUESTION, Kind.ACCOUNT) if understanding else []
    latest = next((each for each in reversed(asked) if not each.is_aside), None)
    return Turn(
        message_id=situation.message.id,
        customer_id=situation.customer.id if situation.customer else None,
        category=category,
        outcome=answer.outcome,
        language=situation.language,
        reply=answer.text,
        refund_id=refund_id,
        asked_on=answer.effect.asked_on or situation.today,
        summary=memory.summary_after(situation, category, answer),
        question=answer.question or _still_open(situation, understanding),
        subject=Subject(
            question=latest.question[:500] if latest else situation.subject.question,
            passage_id=answer.citations[0] if answer.citations else situation.subject.passage_id,
            invoice_id=answer.invoice_id or situation.subject.invoice_id,
        ),
    )


def _counted(situation: Situation, answer: Answer) -> Answer:
    """A question that has got nowhere is not asked for ever."""
    question, earlier = answer.question, situation.open_question
    if question is None or answer.outcome != "asked":
        return answer
    question = replace(question, text=question.text or answer.text)
    if earlier and _what_it_asks(earlier) == _what_it_asks(question):
        most = _MOST_TRIES_AT_WHAT if question.about is About.WHAT else _MOST_TRIES
        if earlier.tries >= most:
            return hand_over(situation, "two_failed_turns")
        question = replace(question, tries=earlier.tries + 1)
    return replace(answer, question=question)


def _what_it_asks(question: OpenQuestion) -> tuple[object, ...]:
    return (question.about, question.choices, question.ability, question.arguments)


def _still_open(situation: Situation, understanding: Understanding | None) -> OpenQuestion | None:
    """A question about money outlasts a digression."""
    question = situation.open_question
    if not (question and question.is_about_money and understanding):
        return None
    return None if understanding.of_kind(*_CLOSING, Kind.UNSURE) else question
