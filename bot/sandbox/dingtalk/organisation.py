"""What the stand-in DingTalk knows: one app, some groups, and their messages."""

import json
import re
import secrets
from dataclasses import dataclass, field
from functools import partial

from bot.sandbox.chat import ChatMessage, Json, Sockets
from bot.sandbox.faults import Faults
from bot.sandbox.files import ChatFile

BUTTONS_TEMPLATE = "1366a1eb-bc54-4859-ac88-517c56a9acb1.schema"
FORM_TEMPLATE = "sandbox-form.schema"
_MENTION = re.compile(r"<a atId=([^>]+)>([^<]*)</a>")


@dataclass
class DingTalkMessage(ChatMessage):
    carrier_id: str = field(default_factory=partial(secrets.token_hex, 8))
    route_key: str | None = None  # where its clicks go; None is the Stream
    calls_on: list[str] = field(
        default_factory=list
    )  # who is notified, which the card does not show
    may_show: list[str] = field(default_factory=list)  # whose mentions it can draw
    push_text: str = "你收到一条新消息"
    preview: Json = field(default_factory=dict)  # in the list of chats, by language
    file: ChatFile | None = None

    @property
    def text(self) -> str:
        shown = ("text", "title", "markdown", "tips", "question_title", "question_desc")
        text = "\n".join(self.content[name] for name in shown if self.content.get(name))
        return _MENTION.sub(lambda at: f"@{at[2]}" if at[1] in self.may_show else at[0], text)

    @property
    def buttons(self) -> dict[str, Json]:
        if self.content.get("card_status") == "pending":
            fields = json.loads(self.content["form"])["fields"]
            return {each["text"]: each for box in fields for each in box.get("options", [])}
        listed = json.loads(self.content.get("sys_full_json_obj", "{}")).get("msgButtons", [])
        return {button["text"]: button for button in listed}


@dataclass
class Organisation:
    chats: set[str]  # those that the robot is in
    corp_id: str = "dingsandbox"
    client_id: str = "dingsandboxclient"
    client_secret: str = field(default_factory=partial(secrets.token_hex, 16))
    messages: dict[str, DingTalkMessage] = field(default_factory=dict)
    cards: dict[str, DingTalkMessage] = field(default_factory=dict)  # made, delivered or not
    routes: dict[str, Json] = field(default_factory=dict)
    sessions: dict[str, str] = field(default_factory=dict)  # live reply addresses, and their chats
    download_codes: dict[str, ChatFile] = field(default_factory=dict)
    links: dict[str, ChatFile] = field(default_factory=dict)  # by signature
    links_begin: str = ""  # unless they are to the stand-in itself
    uploads: dict[str, ChatFile] = field(default_factory=dict)  # the robot's, by media id
    access_tokens: set[str] = field(default_factory=set)
    stream_tickets: set[str] = field(default_factory=set)
    counted_calls: list[str] = field(default_factory=list)  # against the monthly quota
    quota: int = 5000
    deliveries_to_fail: int = 0
    banned_words: list[str] = field(default_factory=list)
    sockets: Sockets = field(default_factory=Sockets)
    faults: Faults = field(default_factory=Faults)

    def add(self, message: DingTalkMessage) -> DingTalkMessage:
        message.id = message.id or f"msg{secrets.token_hex(8)}=="
        self.messages[message.id] = message
        return message

    def chat(self, chat_id: str) -> list[ChatMessage]:
        return [message for message in self.messages.values() if message.chat_id == chat_id]
