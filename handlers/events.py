"""What a chat platform can tell us. Nothing after its own module opens a platform's JSON."""

from dataclasses import dataclass

from db.records import Platform, Thread


@dataclass(frozen=True, slots=True)
class Mention:
    """A person's message to the bot, in a group or in a direct chat."""

    message_id: str
    thread: Thread
    user_id: str
    text: str
    direct: bool


@dataclass(frozen=True, slots=True)
class Click:
    platform: Platform
    card_id: str
    user_id: str
    token: str
    reason: str = ""

    @property
    def account(self) -> str:
        return f"{self.platform}:{self.user_id}"
