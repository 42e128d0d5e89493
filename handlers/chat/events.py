"""What a chat platform can tell us. Nothing after its own module opens a platform's JSON."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from db.tickets.attachments import Attachment
from db.tickets.tickets import Thread


@dataclass(frozen=True, slots=True)
class Colleague:
    user_id: str
    name: str = ""  # if the platform gives it


@dataclass(frozen=True, slots=True)
class Mention:
    """A person's message to the bot, in a group or in a direct chat."""

    message_id: str
    thread: Thread
    user_id: str  # empty for someone outside the organisation
    text: str
    direct: bool
    quoted: str = ""  # another person's message that it quotes or forwards
    replies_to: tuple[str, ...] = ()  # ids under which we may know the message that it answers
    bots_words: str = ""  # our own message that it quotes, if the platform passes that on
    is_threaded: bool = False  # an answer to us would be in our thread
    attachments: tuple[Attachment, ...] = ()  # its own, and then those of what it quotes
    pictures_show: str = ""  # in a model's words, once a job has read them. Only to be searched for
    # Set-up learns these, so that nobody has to type an id. Each is empty if it is not given.
    mentioned: tuple[Colleague, ...] = ()  # the other people whom it mentions
    user_name: str = ""
    chat_name: str = ""
    organisation: str = ""  # the bot's own

    @property
    def account(self) -> str:
        return f"{self.thread.platform}:{self.user_id}"

    @property
    def key(self) -> str:
        return f"{self.thread.platform}:{self.message_id}"

    @property
    def thread_key(self) -> str:
        return f"{self.thread.platform}:{self.thread.message_id}"


# It is a job's argument, and so a stored format: a field that is added needs a default.
AS_JSON = TypeAdapter(Mention)
