"""One OpenAI-compatible endpoint: its deadline, its errors sorted, and a rest after it fails."""

import asyncio
import json
import re
import time
from typing import Any

import httpx2

from agent.llm.completion import BASE64
from agent.llm.errors import BadRequest, Busy, Down, Filtered, ModelFailed
from db.queue import leases

_FILTERED = re.compile(
    r"content exists risk|data_?inspection_?failed|sensitivecontent|high risk|content_filter"
    r"|code\W+1301\b",
    re.IGNORECASE,
)
# insufficient_quota is not here: on Qwen it can be just a rate limit.
_UNPAID = re.compile(r"Arrearage|AccountOverdue|exceeded_current_quota|code\W+1113\b")
# llama.cpp reports a long input as a fault of its own.
_TOO_LONG = re.compile(r"too (?:large|long)|context (?:length|size)", re.IGNORECASE)
_REST_SECONDS = 30


class Endpoint:
    def __init__(self, base_url: str, api_key: str | None) -> None:
        self.client = httpx2.AsyncClient(
            base_url=base_url,
            follow_redirects=True,
            timeout=httpx2.Timeout(None, connect=5),  # each request has a deadline of its own
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
        )
        self._headers = {b"Authorization": f"Bearer {api_key or 'none'}".encode()}
        self._resting_until = 0.0

    async def request(self, path: str, body: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The answer's JSON object. `path` may be a whole address."""
        if time.monotonic() < self._resting_until:
            raise Down("the endpoint failed a moment ago")
        try:
            with leases.waiting():
                return await self._request(path, body, seconds)
        except Down:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise

    async def _request(self, path: str, body: dict[str, Any], seconds: float) -> dict[str, Any]:
        try:
            # Around the whole call: a busy provider can send blank lines for minutes.
            async with asyncio.timeout(seconds):
                response = await self.client.post(path, json=body, headers=self._headers)
        except TimeoutError:
            raise Down(f"no answer in {seconds:g} s") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            raise Down(f"unreachable ({type(error).__name__})") from None
        text = response.text
        if not response.is_success:
            raise _failure(response.status_code, text)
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
    if status in (400, 413, 422) or (status == 500 and _TOO_LONG.search(said)):
        return BadRequest(BASE64.sub("…", said)[:300])  # which may quote a picture back
    return Busy(f"HTTP {status}")
