"""A provider's answer, read into one shape whatever its quirks."""

import json
import re
import secrets
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from agent.llm.errors import Filtered, ModelFailed
from db.core.text import storable

Json = dict[str, Any]
Count = Annotated[int, Field(ge=0, lt=10**8)] | None

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_REASONING_TAG = "(?:think|thinking|thought|thoughts|reasoning)"
_REASONING_BEGINS = re.compile(rf"<{_REASONING_TAG}(?:\s[^<>]*+)?>", re.IGNORECASE)
_REASONING_ENDS = re.compile(rf"</{_REASONING_TAG}\s*+>", re.IGNORECASE)

BASE64 = re.compile(r"(?<=;base64,)[\w+/=\\]+", re.ASCII)  # of a data URL, perhaps inside JSON
_TOKENS_OF_A_PICTURE = 1500

# Our own keys, which no provider is sent. The first is on an answer, and names who gave it.
ANSWERED_BY = "_answered_by"
# The second is on a message or a tool call, and holds the fields that only its author may get.
_PRIVATE = "_private"


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Json | None  # None if they were not a JSON object


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    tool_calls: list[ToolCall]
    message: Json  # to be sent back in the next request


@dataclass(frozen=True, slots=True)
class Usage:
    input: int
    cached: int
    output: int


class _Function(BaseModel):
    name: str
    arguments: Any = None


class _ToolCall(BaseModel, extra="allow"):
    id: Any = None
    type: Any = None
    index: Any = None
    function: _Function


class _Message(BaseModel, extra="allow"):
    content: Any = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Answer(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Details(BaseModel):
    cached_tokens: Count = None


class _Usage(_Details):
    prompt_tokens: Count
    completion_tokens: Count
    prompt_cache_hit_tokens: Count = None
    prompt_tokens_details: _Details | None = None


def read_completion(answer: Json, used_ids: set[str]) -> Completion:
    try:
        choice = _Answer.model_validate(answer).choices[0]
    except ValidationError:
        raise ModelFailed("the answer holds no message") from None
    if choice.finish_reason in ("sensitive", "content_filter"):
        raise Filtered("the provider's content filter stopped it")
    if choice.finish_reason in ("length", "network_error", "model_context_window_exceeded"):
        raise ModelFailed(f"the answer was cut off ({choice.finish_reason})")

    taken = set(used_ids)
    raw_calls, content = choice.message.tool_calls or [], choice.message.content
    calls = [_tool_call(call, taken) for call in raw_calls]
    text = _without_reasoning(_text_in(content))
    # Some providers refuse the next request unless their reasoning comes back, even when empty.
    extra = choice.message.model_extra or {}
    message: Json = {
        name: storable(extra[name])
        for name in _REASONING_FIELDS
        if isinstance(extra.get(name), str)
    }
    message |= {"role": "assistant", "content": text}
    # Signed reasoning is in a list of parts on Mistral, and in `reasoning_details` on OpenRouter.
    signed = {"content": content, "reasoning_details": extra.get("reasoning_details")}
    author = answer.get(ANSWERED_BY)
    message |= _private(author, {k: v for k, v in signed.items() if isinstance(v, list) and v})
    if calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                # Broken arguments sent back would get the whole request refused.
                "function": {"name": call.name, "arguments": json.dumps(call.arguments or {})},
                **_private(author, raw.model_extra or {}),  # such as Gemini's thought signature
            }
            for call, raw in zip(calls, raw_calls, strict=True)
        ]
    return Completion(text, calls, message)


def addressed_to(reader: str, message: Json) -> Json:
    """The message as one model is sent it: with its own private fields, and nobody else's."""
    sent = _with_private_fields(reader, message)
    if calls := message.get("tool_calls"):
        sent["tool_calls"] = [_with_private_fields(reader, call) for call in calls]
    return sent


def read_usage(answer: Json, request: object) -> Usage:
    try:
        usage = _Usage.model_validate(answer.get("usage"))
    except ValidationError:
        usage = _Usage(prompt_tokens=None, completion_tokens=None)
    details = usage.prompt_tokens_details
    cached = (
        (details and details.cached_tokens) or usage.prompt_cache_hit_tokens or usage.cached_tokens
    )
    # Guessed where it is not reported, or the budgets would never run out.
    prompt = usage.prompt_tokens or _guess_at(request)
    return Usage(prompt, min(cached or 0, prompt), usage.completion_tokens or len(str(answer)) // 2)


def _guess_at(request: object) -> int:
    """A picture costs far fewer tokens than its Base64 has characters."""
    text, pictures = BASE64.subn("", str(request))
    return len(text) // 2 + pictures * _TOKENS_OF_A_PICTURE


def _tool_call(call: _ToolCall, taken: set[str]) -> ToolCall:
    arguments = call.function.arguments or {}
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None
    usable = isinstance(call.id, str) and call.id.isascii() and call.id and call.id not in taken
    call_id = call.id if usable else f"call_{secrets.token_hex(8)}"
    taken.add(call_id)
    name = re.sub(r"[^\w-]", "_", call.function.name, flags=re.ASCII)[:64] or "unnamed"
    return ToolCall(call_id, name, arguments if isinstance(arguments, dict) else None)


def _private(author: object, fields: Json) -> Json:
    if not fields:
        return {}
    try:
        # Kept as text, so that the message can be stored whatever the fields hold.
        serialised = storable(json.dumps(fields, ensure_ascii=False, allow_nan=False))
    except (ValueError, RecursionError):
        return {}
    return {_PRIVATE: {"author": author, "fields": serialised}}


def _with_private_fields(reader: str, part: Json) -> Json:
    sent = dict(part)
    private = sent.pop(_PRIVATE, None)
    if private and private["author"] == reader:
        sent |= json.loads(private["fields"])
    return sent


def _text_in(content: object) -> str:
    """Of a list of parts, only those of type `text` are the answer."""
    if isinstance(content, list):
        parts = (each for each in content if isinstance(each, dict) and each.get("type") == "text")
        content = "".join(each["text"] for each in parts if isinstance(each.get("text"), str))
    text: str = storable(content) if isinstance(content, str) else ""
    return text


def _without_reasoning(text: str) -> str:
    """Either tag can be missing. What follows one that never closes is no answer."""
    answer = _REASONING_ENDS.split(text)[-1]
    return "" if _REASONING_BEGINS.search(answer) else answer.strip()
