"""A chat model at an endpoint."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agent.llm.completion import ANSWERED_BY, Json, addressed_to
from agent.llm.errors import BadRequest, Busy

if TYPE_CHECKING:
    from agent.llm.endpoint import Endpoint

log = logging.getLogger(__name__)

# What Gemini accepts in place of a signature, on a call that another model made.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


@dataclass(frozen=True, slots=True)
class ChatModel:
    endpoint: "Endpoint"
    name: str
    extra_body: Json = field(default_factory=dict)

    async def ask(self, messages: Sequence[Json], tools: Sequence[Json], seconds: float) -> Json:
        """The raw answer, after at most one more try."""
        messages = [addressed_to(self._identity, each) for each in messages]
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
            elif "thought_signature" in str(refusal):
                messages = [_marked_unsigned(each) for each in messages]
            else:
                raise
        return await self._ask(messages, tools, seconds)

    @property
    def _identity(self) -> str:
        # With the name, as one gateway serves many providers. Hashed, as a URL can hold a key.
        return hashlib.sha256(f"{self.endpoint.client.base_url} {self.name}".encode()).hexdigest()

    async def _ask(self, messages: Sequence[Json], tools: Sequence[Json], seconds: float) -> Json:
        # No temperature, tool_choice or response_format: each is an error at some provider.
        request: dict[str, Any] = {"model": self.name, "messages": messages}
        if tools:
            request["tools"] = tools
        answer = await self.endpoint.request(
            lambda: self.endpoint.complete(**request, extra_body=self.extra_body), seconds
        )
        return answer | {ANSWERED_BY: self._identity}


@dataclass(frozen=True, slots=True)
class Models:
    main: ChatModel
    triage: ChatModel
    fallback: ChatModel | None = None


def _marked_unsigned(message: Json) -> Json:
    if "tool_calls" not in message:
        return message
    return message | {"tool_calls": [_UNSIGNED | call for call in message["tool_calls"]]}
