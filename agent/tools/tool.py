from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from inspect import getdoc
from typing import Any, get_type_hints

from pydantic import BaseModel

from agent.conversation.situation import Situation
from agent.knowledge.library import Audience, Library
from db.billing.customers import Customer
from db.core.connection import Database

Result = dict[str, Any]


class ToolError(Exception):
    """Worded so that a model can correct its call."""


class Arguments(BaseModel, extra="forbid"):
    pass


@dataclass(frozen=True, slots=True)
class Scope:
    """What a tool may read."""

    db: Database
    library: Library
    situation: Situation

    @property
    def audience(self) -> Audience:
        """Staff-only articles stay out of any ticket that a customer or a program can read."""
        ticket = self.situation.ticket
        is_among_staff = ticket.began_with_staff and not ticket.is_for_a_program
        return Audience(self.situation.language, is_among_staff)

    @property
    def customer(self) -> Customer:
        """Filled in by us. No tool takes a customer as an argument."""
        if self.situation.customer is None:
            raise ToolError("The sender is not a known customer.")
        return self.situation.customer


Function = Callable[[Scope, Any], Awaitable[BaseModel]]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    result: type[BaseModel]
    function: Function
    reads_account: bool = True
    seconds: float = 5
    is_remote: bool = False

    @property
    def schema(self) -> dict[str, Any]:
        function = {
            "name": self.name,
            "description": self.description,
            "parameters": self.arguments.model_json_schema(),
        }
        return {"type": "function", "function": function}


def tool(*, reads_account: bool = True, seconds: float = 5) -> Callable[[Function], Tool]:
    """The function's name, docstring and annotations are what a model is told about it."""

    def describe(function: Function) -> Tool:
        hints = get_type_hints(function)
        return Tool(
            name=function.__name__,
            description=getdoc(function) or "",
            arguments=hints["arguments"],
            result=hints["return"],
            function=function,
            reads_account=reads_account,
            seconds=seconds,
        )

    return describe
