"""What the core gives a skill while it works on one message or one action."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import Field, dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, JsonValue

from supportpilot.skills.results import File

Language = Literal["zh-CN", "en"]

S_co = TypeVar("S_co", bound=BaseModel, covariant=True)
A = TypeVar("A", bound=BaseModel)
R = TypeVar("R", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Asker:
    """As the platform or the ticket system has proven them, and never as a message claims."""

    name: str
    roles: tuple[str, ...]  # a customer has CUSTOMER alone


@dataclass(frozen=True, slots=True)
class Customer:
    id: str
    name: str
    email: str = ""


@dataclass(frozen=True, slots=True)
class Tool(Generic[A, R]):
    """Made by `@tool`, and run only through `Desk.use`."""

    name: str
    function: Callable[["Desk[Any]", A], Awaitable[R]]
    roles: tuple[str, ...]
    seconds: float


class Desk(Protocol[S_co]):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]  # so that LangGraph takes it as a context

    @property
    def settings(self) -> S_co:
        """As `supportpilot.toml` has them now."""

    @property
    def secrets(self) -> Mapping[str, str]:
        """Those of the skill's environment variables that are set."""

    @property
    def asker(self) -> Asker: ...

    @property
    def customer(self) -> Customer | None:
        """The customer who wrote, or the one whom a colleague's message or thread is about."""

    @property
    def text(self) -> str:
        """The message, as it was written."""

    @property
    def quoted(self) -> str:
        """Another person's message that a colleague's quotes."""

    @property
    def files(self) -> Sequence[File]:
        """Those sent with the message or quoted by it. For an action, those of its proposal."""

    @property
    def signed_by(self) -> Sequence[str]:
        """For an action, the names of those who approved it, in order."""

    @property
    def language(self) -> Language: ...

    @property
    def now(self) -> datetime:
        """In the company's time zone."""

    @property
    def memory(self) -> dict[str, JsonValue]:
        """What this skill left here earlier in the same conversation. Change it freely."""

    @property
    def is_follow_up(self) -> bool:
        """Whether this skill also answered the message before."""

    @property
    def has_model(self) -> bool: ...

    def say(self, name: str, /, **values: object) -> str:
        """An entry of the skill's wording, in `language`."""

    async def use(self, tool: Tool[A, R], arguments: A) -> R:
        """Runs it within its time, and audits that. Raises NotAllowed or TimedOut."""

    async def ask_model(self, instructions: str, data: str, shape: type[R]) -> R | None:
        """None if there is no model, its budget is spent, it fails, or it gives another shape.

        Phone, ID and bank card numbers in `data` are masked first. What the model says is a
        claim: check it against `data`.
        """

    async def audit(self, event: str, /, **detail: str | int | bool | None) -> None:
        """Adds a row to the audit log. It is kept for ever, so give ids and not personal text."""
