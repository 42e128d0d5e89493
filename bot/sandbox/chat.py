"""What the stand-in chat platforms have in common."""

import asyncio
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Protocol

from fastapi import WebSocket

Json = dict[str, Any]

BOT = "supportpilot"


@dataclass
class ChatMessage(ABC):
    chat_id: str
    sender: str
    content: Json  # {"text": ...}, or a card as it was sent
    root_id: str | None = None
    id: str = ""
    sent_at: float = field(default_factory=time.time)
    clicks_in_flight: int = 0

    @property
    def is_card(self) -> bool:
        return "text" not in self.content

    @property
    @abstractmethod
    def text(self) -> str:
        """Everything that a person reads in it."""

    @property
    @abstractmethod
    def buttons(self) -> dict[str, Json]:
        """By label."""

    @property
    def latest(self) -> "ChatMessage":
        """Itself, unless it is a card whose news had to come in another message."""
        return self

    def has_button(self, label: str) -> bool:
        return label in self.buttons


class People(Protocol):
    async def mention(
        self, user_id: str, chat_id: str, text: str, thread: Any = None
    ) -> ChatMessage: ...

    async def show(
        self,
        user_id: str,
        chat_id: str,
        text: str,
        content: bytes,
        *,
        name: str = "",
        quoted: bool = False,
    ) -> ChatMessage:
        """Send a picture, or a file if it has a name."""

    async def click(
        self, user_id: str, card: Any, label: str, form: dict[str, str] | None = None
    ) -> Json:
        """Press a button of the card as it now stands, and return the toast."""


@dataclass
class Sockets:
    """The product's open connections, and the pushes that are waiting for an answer on them."""

    open: list[WebSocket] = field(default_factory=list)
    opened: int = 0
    _waiting: dict[str, asyncio.Future[Json]] = field(default_factory=dict)

    async def push(self, frame_id: str, *frames: bytes | str) -> Json:
        answer = self._waiting[frame_id] = asyncio.Future[Json]()
        async with asyncio.timeout(15):
            while not self.open:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            for frame in frames:
                kind = "bytes" if isinstance(frame, bytes) else "text"
                await self.open[-1].send({"type": "websocket.send", kind: frame})
            return await answer

    def answered(self, frame_id: str, answer: Json) -> None:
        waiting = self._waiting.pop(frame_id, None)
        if waiting and not waiting.done():
            waiting.set_result(answer)

    async def drop(self) -> None:
        while self.open:
            await self.open.pop().close(1011)

    def forget(self, socket: WebSocket) -> None:
        self.open = [each for each in self.open if each is not socket]
