"""The tools that one intent may use, and the checks around every use."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ValidationError

from agent.run import Run
from agent.tools import TOOLS
from agent.tools.tool import Result, Tool, ToolError
from agent.triage.intent import Intent
from cards.wording import mask_numbers
from db import audit, telemetry

LARGEST_RESULT = 6000  # characters


@dataclass(frozen=True, slots=True)
class Toolbox:
    run: Run
    tools: dict[str, Tool]

    @classmethod
    def for_intent(cls, run: Run, intent: Intent) -> Self:
        situation = run.situation
        may_read_account = situation.customer is not None and situation.message.verified
        tools = {
            name: TOOLS[name]
            for name in situation.config.tools_for(intent.category)
            if (may_read_account or not TOOLS[name].reads_account)
            and (intent.want == "refund" or TOOLS[name].level == "read")
        }
        for server in run.context.servers if may_read_account else ():
            tools |= server.tools_for(intent.category, situation.config)
        return cls(run, tools)

    async def use(self, name: str, arguments: dict[str, Any] | None) -> Result:
        """Raises ToolError."""
        error = None
        try:
            return await self._use(name, arguments)
        except ToolError as failure:
            error = str(failure)
            raise
        finally:
            given = mask_numbers(json.dumps(arguments, ensure_ascii=False, default=str))[:400]
            self.run.note("tool", f"{name} {given}" + (f": {error}" if error else ""))
            await self._audit(name, failed=error is not None)

    async def use_for_model(self, name: str, arguments: dict[str, Any] | None) -> str:
        """The result or the error, masked and cut to size."""
        try:
            result = masked(await self.use(name, arguments))
        except ToolError as error:
            return json.dumps({"error": mask_numbers(str(error))})
        text = _within_size(result)
        if self.tools[name].reads_account:
            self.run.account_facts.append(text if result.get("may_be_quoted", True) else "")
        return text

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
            async with asyncio.timeout(tool.seconds):
                with telemetry.span(f"tool {name}"):
                    return (await tool.function(self.run, checked)).model_dump()
        except TimeoutError:
            raise ToolError(f"{name} took too long. Ask for less, or go on without it.") from None

    async def _audit(self, name: str, *, failed: bool) -> None:
        if self.run.context.is_dry:
            return
        message = self.run.situation.message
        async with self.run.context.db.connection() as conn:
            await audit.record(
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
    is_id = key in ("id", "invoice_id", "subscription_id")  # which may be one long number
    return mask_numbers(value) if isinstance(value, str) and not is_id else value


def _within_size(result: Result) -> str:
    """Drops whole items from the end, and says so, rather than cutting the JSON in two."""
    while len(text := json.dumps(result, ensure_ascii=False, default=str)) > LARGEST_RESULT:
        items = next((each for each in result.values() if isinstance(each, list) and each), None)
        if items is None:
            return json.dumps({"error": "The result is too large. Ask for less."})
        items.pop()
        result |= {"returned": len(items), "note": "Cut to size. Ask for less to see the rest."}
    return text
