"""What the stand-in WeCom knows: one robot, some chats, and their messages."""

import asyncio
import re
import secrets
import time
from dataclasses import dataclass, field
from functools import partial

from fastapi import WebSocket

from bot.sandbox.chat import BOT, ChatMessage, Json, Sockets
from bot.sandbox.faults import Faults
from bot.sandbox.files import ChatFile
from bot.sandbox.wecom.files import FileStore

_CODE = re.compile(r"#(\w{6})\Z")


@dataclass
class WeComMessage(ChatMessage):
    """A card is read together with the messages that bear its code."""

    copies: dict[str, Json] = field(default_factory=dict)  # of a card, changed for one person
    file: ChatFile | None = None
    before: list[str] = field(default_factory=list)
    after: list["WeComMessage"] = field(default_factory=list)

    @property
    def own_text(self) -> str:
        return (
            words_on(self.content) if self.is_card else self.content["text"].replace("  \n", "\n")
        )

    @property
    def text(self) -> str:
        """The latest first."""
        later = (each.own_text for each in reversed(self.after))
        return "\n".join([*later, self.own_text, *self.before]).replace("**", "")

    @property
    def latest(self) -> ChatMessage:
        return self.after[-1] if self.after else self

    @property
    def code(self) -> str | None:
        found = _CODE.search(self.content.get("text") or self.content.get("sub_title_text", ""))
        return found[1] if found and self.sender == BOT else None

    @property
    def buttons(self) -> dict[str, Json]:
        """Those that decide something."""
        listed = self.content.get("button_list", [])
        return {button["text"]: button for button in listed if button["key"] != "refresh"}

    def has_button(self, label: str) -> bool:
        return any(each["text"] == label for each in self.content.get("button_list", []))

    def seen_by(self, user_id: str) -> Json:
        return self.copies.get(user_id, self.content)


def words_on(card: Json) -> str:
    rows = (f"{row['keyname']} {row['value']}" for row in card.get("horizontal_content_list", []))
    quote = card.get("quote_area", {}).values()
    return "\n".join([*card["main_title"].values(), *quote, *rows, card.get("sub_title_text", "")])


@dataclass
class Callback:
    """What a request id of ours may be answered with."""

    chat_id: str
    card: WeComMessage | None = None  # that was clicked; otherwise it was a message
    at: float = field(default_factory=time.monotonic)
    update: asyncio.Future[Json] = field(default_factory=asyncio.Future)


@dataclass
class Organisation:
    chats: set[str]  # the groups that the robot is in
    bot_id: str = "aibSandbox"
    secret: str = field(default_factory=partial(secrets.token_hex, 16))
    robot_name: str = "SupportPilot"
    heard_in: set[str] = field(default_factory=set)  # it cannot write first
    messages: dict[str, WeComMessage] = field(default_factory=dict)
    task_ids: set[str] = field(default_factory=set)
    callbacks: dict[str, Callback] = field(default_factory=dict)
    commands: list[tuple[str, int]] = field(default_factory=list)  # each with its result
    is_rate_limited: bool = False
    seconds_to_update: float = 5
    evictions: int = 0
    codes_to_give: list[int] = field(default_factory=list)  # to the next messages; 0 lets one pass
    sockets: Sockets = field(default_factory=Sockets)  # the subscribed one, if any
    files: FileStore = field(default_factory=FileStore)
    faults: Faults = field(default_factory=Faults)
    _by_code: dict[tuple[str, str], list[WeComMessage]] = field(default_factory=dict)  # and chat

    @property
    def socket(self) -> WebSocket | None:
        return self.sockets.open[-1] if self.sockets.open else None

    def add(self, message: WeComMessage) -> WeComMessage:
        message.id = f"{secrets.token_hex(4)}/{secrets.token_hex(4)}="
        if code := message.code:
            with_its_code = self._by_code.setdefault((message.chat_id, code), [])
            for other in with_its_code:
                if other.is_card:
                    other.after.append(message)
                elif message.is_card:
                    message.before.append(other.own_text)
            with_its_code.append(message)
        self.messages[message.id] = message
        return message

    def everything_in(self, chat_id: str) -> list[WeComMessage]:
        return [message for message in self.messages.values() if message.chat_id == chat_id]

    def chat(self, chat_id: str) -> list[ChatMessage]:
        """A card stands for all the messages that bear its code."""
        messages = self.everything_in(chat_id)
        codes = {each.code for each in messages if each.is_card}
        return [
            each for each in messages if each.is_card or not each.code or each.code not in codes
        ]
