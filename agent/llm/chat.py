"""A chat model at an endpoint."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agent.llm.completion import Json
from agent.llm.errors import BadRequest, Busy

if TYPE_CHECKING:
    from agent.llm.endpoint import Endpoint

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ChatModel:
    endpoint: "Endpoint"
    name: str
    extra_body: Json = field(default_factory=dict)

    async def ask(self, messages: Sequence[Json], tools: Sequence[Json], seconds: float) -> Json:
        """The raw answer, after at most one more try."""
        try:
            return await self._ask(messages, tools, seconds)
        except Busy:
            await asyncio.sleep(0.5)
        except BadRequest as refusal:
            if "tool-choice" in str(refusal) or "does not support tools" in str(refusal):
                log.warning("%s has tool calls switched off, and answers without them", self.name)
                tools = ()
            elif "reasoning_content" in str(refusal):  # earlier turns were another provider's
                messages = [
                    {"reasoning_content": "", **each} if "tool_calls" in each else each
                    for each in messages
                ]
            else:
                raise
        return await self._ask(messages, tools, seconds)

    async def _ask(self, messages: Sequence[Json], tools: Sequence[Json], seconds: float) -> Json:
        # No temperature, tool_choice or response_format: each is an error at some provider.
        request: dict[str, Any] = {"model": self.name, "messages": messages}
        if tools:
            request["tools"] = tools
        create = self.endpoint.client.chat.completions.with_raw_response.create
        return await self.endpoint.request(
            lambda: create(**request, extra_body=self.extra_body), seconds
        )


@dataclass(frozen=True, slots=True)
class Models:
    main: ChatModel
    triage: ChatModel
    fallback: ChatModel | None = None
