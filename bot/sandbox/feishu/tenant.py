"""What the stand-in Feishu knows: one app, some groups, and their messages."""

import secrets
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from bot.sandbox.chat import ChatMessage, Sockets
from bot.sandbox.faults import Faults
from bot.sandbox.feishu.card_rules import Json, tagged
from bot.sandbox.files import ChatFile

BOT_OPEN_ID = "ou_supportpilot"
SCOPES = ("im:message:send_as_bot", "im:message:readonly", "im:message.group_msg", "im:resource")


@dataclass
class FeishuMessage(ChatMessage):
    state: Literal[
        "ordinary", "deleted", "hidden", "system", "self_destructing", "aggregated", "confidential"
    ] = "ordinary"
    is_direct: bool = False
    items: list[Json] | None = None  # what reading it gives, for a kind that is not modelled here
    file: ChatFile | None = None
    file_key: str = ""

    @property
    def text(self) -> str:
        """Everything that a person reads in it."""
        if not self.is_card:
            return str(self.content.get("text", ""))
        shown = [self.content["header"], self.content["body"]]
        return "\n".join(each["content"] for each in tagged(shown) if "content" in each)

    @property
    def buttons(self) -> dict[str, Json]:
        found = (each for each in tagged(self.content) if each["tag"] == "button")
        return {button["text"]["content"]: button for button in found}


@dataclass
class Tenant:
    chats: set[str]  # those that the bot is in
    app_id: str = "cli_sandbox"
    bot_id: str = BOT_OPEN_ID
    app_secret: str = field(default_factory=partial(secrets.token_hex, 16))
    encrypt_key: str = field(default_factory=partial(secrets.token_hex, 16))
    verification_token: str = field(default_factory=partial(secrets.token_hex, 16))
    messages: dict[str, FeishuMessage] = field(default_factory=dict)
    uploads: dict[str, ChatFile] = field(default_factory=dict)  # the bot's, by key
    access_tokens: set[str] = field(default_factory=set)
    by_uuid: dict[str, ChatMessage] = field(default_factory=dict)
    scopes: set[str] = field(default_factory=partial(set, SCOPES))
    is_app_enabled: bool = True
    connection_groups: set[str] = field(default_factory=set)  # 私有互通群, which take no cards
    is_rate_limited: bool = False
    banned_words: list[str] = field(default_factory=list)
    sockets: Sockets = field(default_factory=Sockets)
    most_connections: int = 50
    faults: Faults = field(default_factory=Faults)
    refusals: list[dict[str, Any]] = field(default_factory=list)

    def add(self, message: FeishuMessage) -> FeishuMessage:
        message.id = message.id or f"om_{secrets.token_hex(16)}"
        self.messages[message.id] = message
        return message

    def chat(self, chat_id: str) -> list[ChatMessage]:
        return [message for message in self.messages.values() if message.chat_id == chat_id]
