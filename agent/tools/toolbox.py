"""The tools that one message may use, and the checks around every use."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from agent.tools.registry import TOOLS
from agent.tools.tool import Result, Scope, Tool, ToolError
from agent.trace import Trace
from cards.wording import mask_numbers
from db.audit import audit_log
from db.core import telemetry
from db.queue import slots
from db.tickets.turns import Category

if TYPE_CHECKING:
    from agent.tools.remote import ToolServer

# These are offered only to a customer who has such a charge.
_KIND_READ_BY = {"list_orders": "order", "list_packages": "package"}
_IDS = ("id", "invoice_id", "subscription_id", "tracking_no", "link")  # may hold a long number
LARGEST_RESULT = 6000  # characters


@dataclass(frozen=True, slots=True)
class Toolbox:
    scope: Scope
    tools: dict[str, Tool]
    trace: Trace

    @classmethod
    def for_categories(
        cls,
        categories: Iterable[Category],
        scope: Scope,
        trace: Trace,
        servers: Sequence["ToolServer"] = (),
    ) -> Self:
        situation = scope.situation
        tools: dict[str, Tool] = {}
        may_read_account = situation.customer is not None and situation.message.verified
        kinds = {None, *(charge.kind for charge in situation.charges)}
        for category in categories:
            names = [*situation.config.tools_for(category), "calculate"]
            names += ["read_help"] * ("search_help" in names)
            names = [name for name in names if _KIND_READ_BY.get(name) in kinds]
            ours = (TOOLS[name] for name in names if name in TOOLS)
            tools |= {
                each.name: each for each in ours if may_read_account or not each.reads_account
            }
            for server in servers if may_read_account else ():
                tools |= server.tools_for(category, situation.config)
        return cls(scope, tools, trace)

    async def use(self, name: str, arguments: dict[str, Any] | None) -> Result:
        """Raises ToolError."""
        error = None
        try:
            return await self._use(name, arguments)
        except ToolError as failure:
            error = str(failure)
            raise
        finally:
            given = mask_numbers(as_json(arguments))[:400]
            self.trace.note("tool", f"{name} {given}" + (f": {error}" if error else ""))
            await self._audit(name, failed=error is not None)

    async def use_for_model(self, name: str, arguments: dict[str, Any] | None) -> Result:
        """The result or the error, masked and cut to size."""
        try:
            return _within_size(masked(await self.use(name, arguments)))
        except ToolError as error:
            return {"error": mask_numbers(str(error))}

    async def _use(self, name: str, arguments: dict[str, Any] | None) -> Result:
        if name not in self.tools:
            raise ToolError(
                f"There is no tool {name}. You have: {', '.join(self.tools) or 'none'}."
            )
        if arguments is None:
            raise ToolError("The arguments were not a JSON object. Send the call again with one.")
        tool = self.tools[name]
        try:
            checked = tool.arguments.model_validate(arguments)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
            )
            takes = ", ".join(tool.arguments.model_fields) or "no arguments"
            raise ToolError(f"{'; '.join(faults)[:300]}. {name} takes {takes}.") from None
        try:
            # In this order, so that the ticket's wait for its turn is not held against the tool.
            async with (
                slots.waiting() if tool.is_remote else nullcontext(),
                asyncio.timeout(tool.seconds),
            ):
                with telemetry.span(f"tool {name}"):
                    return (await tool.function(self.scope, checked)).model_dump()
        except TimeoutError:
            raise ToolError(f"{name} took too long. Ask for less, or go on without it.") from None

    async def _audit(self, name: str, *, failed: bool) -> None:
        message = self.scope.situation.message
        if not message.id:  # it is not stored, and so nor is anything about it
            return
        async with self.scope.db.connection() as conn:
            await audit_log.record(
                conn,
                "tool.refused" if failed else "tool.used",
                ticket_id=message.ticket_id,
                message_id=message.id,
                tool=name,
            )


def masked(value: Any, key: str = "") -> Any:
    """A result as a model may see it."""
    if isinstance(value, dict):
        return {name: masked(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [masked(inner) for inner in value]
    is_id = key in _IDS
    return mask_numbers(value) if isinstance(value, str) and not is_id else value


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _within_size(result: Result) -> Result:
    """Drops whole items from the end, and says so, rather than cutting the JSON in two."""
    while len(as_json(result)) > LARGEST_RESULT:
        items = next((each for each in result.values() if isinstance(each, list) and each), None)
        if items is None:
            return {"error": "The result is too large. Ask for less."}
        items.pop()
        result |= {"returned": len(items), "note": "Cut to size. Ask for less to see the rest."}
    return result
