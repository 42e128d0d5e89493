"""Hearing mentions during set-up, when no group and no person is known yet."""

import asyncio
from dataclasses import dataclass, field

from handlers.chat.events import Mention
from handlers.context import Context


@dataclass(frozen=True, slots=True)
class ListeningContext(Context):
    """Under this context a mention is only handed over: it is not stored, run or answered."""

    heard: asyncio.Queue[Mention] = field(default_factory=asyncio.Queue)
