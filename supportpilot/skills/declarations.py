"""What a skill declares. A declaration that makes no sense is refused as it is imported."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue, ValidationInfo

from supportpilot.skills.desk import A, Desk, Language, R
from supportpilot.skills.desk import Tool as Tool
from supportpilot.skills.results import Reply

if TYPE_CHECKING:
    from langgraph.graph.state import CompiledStateGraph

STAFF = "staff"  # anybody in [[people]] who has a role
CUSTOMER = "customer"  # a customer whom the ticket system has verified

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_LONGEST_SECONDS = 300  # well inside the time that a job may take


def _beside_the_configuration(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path()
    return folder / path


ConfigPath = Annotated[Path, AfterValidator(_beside_the_configuration)]


class Settings(BaseModel):
    """Subclass it for the keys under `[skills.NAME.settings]`."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def tool(
    *, roles: Sequence[str], seconds: float = 10
) -> Callable[[Callable[[Desk[Any], A], Awaitable[R]]], Tool[A, R]]:
    def declare(function: Callable[[Desk[Any], A], Awaitable[R]]) -> Tool[A, R]:
        _check(function.__name__, roles, seconds)
        return Tool(function.__name__, function, tuple(roles), seconds)

    return declare


@dataclass(frozen=True, slots=True, kw_only=True)
class Intent:
    """Something that people ask of the skill."""

    name: str
    description: str  # by which a model recognises it
    examples: Sequence[str]  # by which it is recognised without a model
    roles: Sequence[str]
    # A function, or a graph that has the desk as its context and ends with a "reply" in its state.
    answer: "Callable[[Desk[Any]], Awaitable[Reply]] | CompiledStateGraph[Any, Any, Any, Any]"
    files: Sequence[str] = ()  # such as ".pdf". Sent with no words, such a file is for this intent
    seconds: float = 30
    model_calls: int = 3

    def __post_init__(self) -> None:
        _check(self.name, self.roles, self.seconds)
        if isinstance(self.examples, str) or not self.examples:
            raise ValueError(f"{self.name} needs a list of examples")


@dataclass(frozen=True, slots=True, kw_only=True)
class Action(Generic[A]):
    """Something that the skill does only when people have signed a `Proposal` of it."""

    name: str
    title: Mapping[Language, str]
    arguments: type[A]
    roles: Sequence[str]  # who signs, in order
    run: Callable[[Desk[Any], A], Awaitable[Reply]]  # raises Declined if it changed nothing
    group: str = "finance"  # the purpose of the group that gets its card
    is_repeatable: bool = False  # or else a person is asked when a run breaks off
    may_be_taken_over: bool = False  # a signer can end it, and deal with the matter themselves
    seconds: float = 30

    def __post_init__(self) -> None:
        _check(self.name, self.roles, self.seconds)
        if {STAFF, CUSTOMER} & set(self.roles):
            raise ValueError(f"{self.name} has to name the roles that sign it")
        if set(self.title) != {"zh-CN", "en"}:
            raise ValueError(f"{self.name} needs a title in zh-CN and in en")


@dataclass(frozen=True, slots=True, kw_only=True)
class Skill:
    """What an entry point in the group `supportpilot.skills` names."""

    intents: Sequence[Intent]
    tools: Sequence[Tool[Any, Any]] = ()
    actions: Sequence[Action[Any]] = ()
    settings: type[Settings] = Settings
    secrets: Sequence[str] = ()  # the environment variables that it is given
    wording: Path | None = None  # a TOML file of `name = { zh = "…", en = "…" }`, for `Desk.say`
    check: Callable[[Desk[Any]], Awaitable[Sequence[str]]] | None = None  # problems, for `doctor`
    # In place of the examples: from a message, to an intent's name or None. It is also given the
    # skill's memory, if the skill answered the message before. It has to be quick, and do no I/O.
    recognise: Callable[[str, Mapping[str, JsonValue]], str | None] | None = None

    def __post_init__(self) -> None:
        for parts in (self.intents, self.tools, self.actions):
            names = [each.name for each in parts]
            if len(set(names)) < len(names):
                raise ValueError(f"a name is repeated among {', '.join(names)}")


def _check(name: str, roles: Sequence[str], seconds: float) -> None:
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} has to be lower-case letters, digits and underscores")
    if isinstance(roles, str) or not roles:
        raise ValueError(f"{name} needs a list of roles")
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise ValueError(f"{name} may take up to {_LONGEST_SECONDS} seconds")
