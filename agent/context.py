from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from cachetools import TTLCache

from agent.conversation.answer import Answer
from agent.knowledge.library import Library
from agent.llm.chat import Models
from agent.settings import AgentConfig
from agent.skills.hosting import Host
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
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # for skills' secrets
    cache: MutableMapping[object, Answer] = field(default_factory=new_cache)

    @property
    def skill_host(self) -> Host:
        return Host(self.db, self.config, self.models, self.env, self.today)
