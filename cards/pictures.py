"""What staff are told of pictures. It is plain text, since a card's links are made inert."""

from collections.abc import Sequence

from cards.wording import Phrasebook, excerpt
from db.tickets.pictures import Picture

_MOST_LISTED = 8


def of_a_customer(say: Phrasebook, pictures: Sequence[Picture]) -> str:
    """Where to open each, and why it was not read."""
    heading = "sent" if all(each.text for each in pictures) else "sent_unread"
    lines = [
        " ".join(filter(None, [why_unread(say, each), each.link or say("picture.on_the_helpdesk")]))
        for each in pictures
    ]
    return _listed(say, heading, lines)


def of_a_colleague(say: Phrasebook, pictures: Sequence[Picture]) -> str:
    """They have the pictures already."""
    if all(each.unread == "no_model" for each in pictures):
        return say("picture.text_only")
    heading = "seen" if any(each.text for each in pictures) else "not_seen"
    lines = [
        excerpt(" ".join(each.text.split()), 400) or why_unread(say, each) for each in pictures
    ]
    return _listed(say, heading, lines)


def why_unread(say: Phrasebook, picture: Picture) -> str:
    if picture.text:
        return ""
    why = say(f"picture_unread.{picture.unread}")
    if picture.detail:
        why = say("picture.with_detail", why=why, detail=picture.detail)
    return say("picture.not_read", why=why)


def _listed(say: Phrasebook, heading: str, lines: Sequence[str]) -> str:
    numbered = (
        say("picture.numbered", number=number, text=line)
        for number, line in enumerate(lines[:_MOST_LISTED], start=1)
    )
    more = ["…"] if len(lines) > _MOST_LISTED else []
    return "\n".join([say(f"picture.{heading}"), *numbered, *more])
