"""What a helpdesk can tell us. Nothing after its own module opens a helpdesk's JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from db.tickets.attachments import Attachment
from handlers.http.bodies import Text

Author = Literal["requester", "other", "staff", "machine"]

Id = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,20}$")]
Address = Annotated[Text, StringConstraints(strip_whitespace=True, max_length=320)]


class Payload(BaseModel, coerce_numbers_to_str=True):
    """Ids come as strings or as numbers."""


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    author: Author  # our own posts are staff's too, and `intake` tells them apart
    text: str
    is_public: bool = True
    email: str | None = None
    # How we know the address: the helpdesk checked it, or it was a mail's From, or not at all.
    proof: Literal["signed_in", "mail"] | None = None
    is_mail: bool = False
    name: str = ""
    at: datetime | None = None
    pictures: tuple[Attachment, ...] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    """A ticket, with all of its posts or only the one that an event is about."""

    id: str
    subject: str = ""
    requester: str | None = None  # their address
    posts: tuple[Post, ...] = ()
    is_closed: bool = False
    is_with_a_person: bool = False  # the helpdesk has taken it out of the bot's queue
    other_posts: tuple[str, ...] = ()  # the ids of those that an event names and leaves out


@dataclass(frozen=True, slots=True)
class Cue:
    """An event that says too little to act on, so the conversation has to be read."""

    ticket_id: str
    post_id: str | None = None
