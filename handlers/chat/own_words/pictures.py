"""A colleague's picture can only be asked about. No reader sees it, so it is never a command."""

from agent.language.text import normalise
from agent.staff.meaning import Kind, Reading
from agent.staff.patterns import has
from handlers.chat.events import Mention

_LONGEST_POINTER = 10  # as in 帮忙看一下, or "see this"


def with_pictures(reading: Reading, mention: Mention) -> Reading:
    """Words that only point at a picture ask the help centre about it."""
    points = len(mention.text) <= _LONGEST_POINTER or has("question", normalise(mention.text))
    if mention.pictures_show and reading.kind is Kind.NOTHING and points:
        return Reading(Kind.ASK_HELP_CENTRE)
    return reading
