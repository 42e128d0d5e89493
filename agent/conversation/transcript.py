"""The conversation as a model is shown it. Personal numbers are masked here, on their way in."""

from typing import Any

from agent.conversation.recall import mail_of
from agent.conversation.situation import Situation
from cards.wording import mask_numbers

_RECENT = 3
_LONGEST_TURN, _LONGEST_QUOTE = 700, 500


def transcript(situation: Situation) -> dict[str, Any]:
    """The recent turns, after a summary of those before them, and the new message."""
    older, recent = situation.history[:-_RECENT], situation.history[-_RECENT:]
    mail = situation.mail
    shown = {
        "today": str(situation.today),
        "sender": "a colleague of ours, about a customer" if situation.message.staff else None,
        "summary_of_older_turns": older[-1][1].summary if older else None,
        "earlier_turns": [
            {
                "they": mask_numbers(mail_of(message).new)[:_LONGEST_TURN],
                "we": mask_numbers(turn.reply)[:_LONGEST_TURN],
            }
            for message, turn in recent
        ],
        "quoted_older_mail": mask_numbers(mail.quoted)[:_LONGEST_QUOTE],
        "signature": mask_numbers(mail.signature)[:_LONGEST_QUOTE],
        "subject_line": mask_numbers(situation.subject_line),
    }
    return {name: each for name, each in shown.items() if each} | {
        "message": mask_numbers(mail.new)
    }
