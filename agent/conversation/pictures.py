"""What a customer's pictures add to a turn. Their text is never a part of `Situation.words`."""

from collections.abc import Sequence
from typing import Any

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from db.tickets.conversation import About

_LONGEST_POINTER = 12  # as in 如图, or "see attached"
_CAVEAT = "Their own word only: never proof that they paid, nor of anything else."


def for_a_model(situation: Situation) -> dict[str, Any]:
    """For the calls that write and check a reply. No reader is shown them."""
    texts = [each.text for each in situation.message.pictures if each.text]
    return {"their_pictures": {"note": _CAVEAT, "descriptions": texts}} if texts else {}


def for_staff(situation: Situation) -> str:
    """What the customer wrote, and a line for each picture."""
    say, message = situation.tell_staff, situation.message
    lines = (
        say("picture.shows", text=" ".join(each.text.split())) if each.text else say("picture.mark")
        for each in message.pictures
    )
    return "\n".join(filter(None, [situation.words or message.body, *lines]))


def owning_up(situation: Situation, answers: Sequence[Answer]) -> list[Answer]:
    """The answers, and what the bot could not do with a picture."""
    pictures, answers = situation.message.pictures, list(answers)
    if any(each.claims_a_payment for each in pictures) and not any(map(_is_under_way, answers)):
        # Or the help centre would tell them to send us the screenshot that they have just sent.
        others = [] if _say_nothing(situation, answers) or not situation.words else answers
        answers = [*others, _to_a_person(situation, "payment")]
    if all(each.text for each in pictures):
        return answers
    if _say_nothing(situation, answers):
        return [_to_a_person(situation, "only_unread")]
    sentence = "some_unread" if any(each.text for each in pictures) else "unread"
    return [*answers, Answer("answered", situation.voice.say(f"picture.{sentence}"))]


def _is_under_way(answer: Answer) -> bool:
    """A hand-over would cut off a refund's own course, in which staff get the picture anyway."""
    is_waiting = answer.question is not None and answer.question.about is not About.WHAT
    return is_waiting or answer.outcome == "proposed"


def _say_nothing(situation: Situation, answers: Sequence[Answer]) -> bool:
    """Whether the words, if there are any, only point at the picture."""
    is_short = len(situation.words) <= _LONGEST_POINTER
    return all(
        (each.question and each.question.about is About.WHAT) or (each.unanswered and is_short)
        for each in answers
    )


def _to_a_person(situation: Situation, sentence: str) -> Answer:
    tell_staff = situation.tell_staff
    why = tell_staff.in_each_language(lambda say: say(f"picture_handover.{sentence}"))
    text = situation.voice.say(f"picture.{sentence}")
    return Answer("escalated", text, handover=why[tell_staff.language], translations=(why,))
