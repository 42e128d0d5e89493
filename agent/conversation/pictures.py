"""What a customer's pictures add to a turn. Their text is never a part of `Situation.words`."""

from collections.abc import Sequence
from typing import Any

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from db.tickets.conversation import About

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
    """The answers, and that a picture was not read. If it was all that they sent, a person."""
    pictures = situation.message.pictures
    if all(each.text for each in pictures):
        return list(answers)
    say, tell_staff = situation.voice.say, situation.tell_staff
    if all(each.question and each.question.about is About.WHAT for each in answers):
        why = tell_staff.in_each_language(lambda say: say("picture.handover"))
        text = say("picture.only_unread")
        return [Answer("escalated", text, handover=why[tell_staff.language], translations=(why,))]
    sentence = "some_unread" if any(each.text for each in pictures) else "unread"
    return [*answers, Answer("answered", say(f"picture.{sentence}"))]
