from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from cachetools import TTLCache

from agent.conversation.answer import Answer
from agent.knowledge.library import Library
from agent.llm.chat import Models
from agent.settings import AgentConfig
from db.core.connection import Database

if TYPE_CHECKING:
    from agent.tools.remote import ToolServer


def new_cache() -> MutableMapping[object, Answer]:
    return TTLCache(maxsize=2000, ttl=24 * 3600)


@dataclass(frozen=True, slots=True)
class Context:
    """What `bot` hands to the agent."""

    db: Database
    config: Callable[[], AgentConfig]
    library: Library
    models: Models | None = None
    today: date | None = None  # pins the policy's date
    servers: Sequence["ToolServer"] = ()  # the company's own, over MCP
    cache: MutableMapping[object, Answer] = field(default_factory=new_cache)
