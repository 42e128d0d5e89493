"""One OpenAI-compatible endpoint: its deadline, its errors sorted, and a rest after it fails."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import openai

from agent.llm.completion import BASE64
from agent.llm.errors import BadRequest, Busy, Down, Filtered, ModelFailed
from db.core.errors import is_a_reset
from db.queue import slots

_FILTERED = re.compile(
    r"content exists risk|data_?inspection_?failed|sensitivecontent|high risk|content_filter"
    r"|code\W+1301\b",
    re.IGNORECASE,
)
# insufficient_quota is not here: on Qwen it can be just a rate limit.
_UNPAID = re.compile(r"Arrearage|AccountOverdue|exceeded_current_quota|code\W+1113\b")
_REST_SECONDS = 30


class RawAnswer(Protocol):
    @property
    def text(self) -> str: ...


class Endpoint:
    def __init__(self, base_url: str, api_key: str | None) -> None:
        # The SDK would retry even a spent balance, and wait ten minutes for each read.
        self.client = openai.AsyncOpenAI(
            base_url=base_url, api_key=api_key or "none", max_retries=0
        )
        # The SDK imports this on first use, which would stall whatever else is being answered.
        self.complete = self.client.chat.completions.with_raw_response.create
        self._resting_until = 0.0

    async def request(
        self, send: Callable[[], Awaitable[RawAnswer]], seconds: float
    ) -> dict[str, Any]:
        """The answer's JSON object. The SDK validates nothing, so it is read from the raw text."""
        if time.monotonic() < self._resting_until:
            raise Down("the endpoint failed a moment ago")
        try:
            async with slots.waiting():
                return await self._request(send, seconds)
        except Down:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise

    async def _request(
        self, send: Callable[[], Awaitable[RawAnswer]], seconds: float
    ) -> dict[str, Any]:
        try:
            # Around the whole call: a busy provider can send blank lines for minutes.
            async with asyncio.timeout(seconds):
                text = (await send()).text
        except TimeoutError:
            raise Down(f"no answer in {seconds:g} s") from None
        except openai.APIStatusError as error:
            raise _failure(error.status_code, error.response.text) from None
        except openai.OpenAIError as error:
            raise Down(f"unreachable ({type(error).__name__})") from None
        except AttributeError as error:
            if not is_a_reset(error):
                raise
            raise Down("unreachable (it closed the connection)") from None
        try:
            answer = json.loads(text)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise Busy("the answer is not JSON")
        if answer.get("error"):
            raise _failure(200, text)
        return answer


def _failure(status: int, said: str) -> ModelFailed:
    if _FILTERED.search(said):
        return Filtered("the provider's content filter refused it")
    if status == 402 or _UNPAID.search(said):
        return Down("the account is out of money")
    if status in (401, 403, 404):
        return Down(f"HTTP {status}: check the base URL, the key and the model's name")
    if status in (400, 413, 422):
        return BadRequest(BASE64.sub("…", said)[:300])  # which may quote a picture back
    return Busy(f"HTTP {status}")
