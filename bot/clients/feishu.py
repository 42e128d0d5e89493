"""Feishu's REST API: as much of it as a bot needs."""

import asyncio
import json
import logging
import time
from typing import Any
from urllib.parse import quote

import httpx

from bot.clients.errors import CallFailed, OutcomeUnknown, Refused, TryLater
from bot.clients.http import call, json_of
from cards import feishu as render
from cards.card import Card

log = logging.getLogger(__name__)

_BAD_TOKEN = {99991661, 99991663, 99991664, 99991665, 99991671}
_BUSY = {99991400, 230020, 11232, 11233, 230049}
_NO_SUCH_THREAD = {230011, 230019, 230071}
_CARD_GONE = {230011, 230031}
# Faults of the whole set-up. Messages wait while somebody mends them.
_TO_MEND = {
    10003: "check FEISHU_APP_ID and FEISHU_APP_SECRET",
    10014: "check FEISHU_APP_ID and FEISHU_APP_SECRET",
    10015: "check FEISHU_APP_SECRET",
    99991401: "add this machine to the app's IP allow-list (安全设置)",
    99991403: "the tenant's monthly quota of API calls is spent",
    99991672: "add the scope im:message:send_as_bot (权限管理) and publish the app again",
}
_HINTS = {
    230002: "add the bot to the group",
    230006: "turn on the app's Bot feature (添加应用能力)",
    230013: "the person is outside the app's availability (可用范围)",
    230028: "the tenant's data-leak filter stopped it",
    232009: "the group was dissolved",
}


class FeishuRefused(Refused):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class Feishu:
    def __init__(self, http: httpx.AsyncClient, base_url: str, app_id: str, secret: str) -> None:
        self._http = http
        self._base = base_url.rstrip("/") + "/open-apis"
        self._credentials = {"app_id": app_id, "app_secret": secret}
        self._token = ""
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()
        self._own_id = ""

    async def own_id(self) -> str:
        if not self._own_id:
            self._own_id = (await self._call("GET", "/bot/v3/info"))["bot"]["open_id"]
        return self._own_id

    async def post(
        self, chat_id: str, content: Card | str, key: str, reply_to: str | None = None
    ) -> str:
        """Post once for each key, in a thread if possible, and return the message's id."""
        is_card = isinstance(content, Card)
        body = {
            "msg_type": "interactive" if is_card else "text",
            "content": _serialised(content),
            "uuid": key,
        }
        if reply_to:
            try:
                path = f"/im/v1/messages/{quote(reply_to, safe='')}/reply"
                return _message_id(await self._call("POST", path, body | {"reply_in_thread": True}))
            except FeishuRefused as refusal:
                if refusal.code not in _NO_SUCH_THREAD:
                    raise
        path = "/im/v1/messages?receive_id_type=chat_id"
        return _message_id(await self._call("POST", path, body | {"receive_id": chat_id}))

    async def update(self, message_id: str, card: Card) -> bool:
        """False if the card is gone, or too old to change."""
        path = f"/im/v1/messages/{quote(message_id, safe='')}"
        try:
            await self._call("PATCH", path, {"content": _serialised(card)})
        except FeishuRefused as refusal:
            if refusal.code not in _CARD_GONE:
                raise
            return False
        return True

    async def _call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        for _ in range(2):
            token = await self._access_token()
            headers = {"authorization": f"Bearer {token}"}
            url = self._base + path
            response = await call(self._http, "Feishu", method, url, json=body, headers=headers)
            if json_of(response).get("code") not in _BAD_TOKEN:
                break
            self._renew_at = 0
        return _checked(response)

    async def _access_token(self) -> str:
        async with self._renewing:
            if time.monotonic() >= self._renew_at:
                url = self._base + "/auth/v3/tenant_access_token/internal"
                answer = _checked(
                    await call(self._http, "Feishu", "POST", url, json=self._credentials)
                )
                self._token = answer["tenant_access_token"]
                self._renew_at = time.monotonic() + answer["expire"] - 600
            return self._token


def _serialised(content: Card | str) -> str:
    drawn = render.card(content) if isinstance(content, Card) else render.text(content)
    return json.dumps(drawn, ensure_ascii=False)


def _message_id(answer: dict[str, Any]) -> str:
    return str(answer["data"]["message_id"])


def _checked(response: httpx.Response) -> dict[str, Any]:
    """The code in the body decides: errors come with HTTP 200, and throttling with HTTP 400."""
    answer = json_of(response)
    if answer.get("code") == 0:
        return answer
    failure = _failure(response, answer.get("code"), str(answer.get("msg", ""))[:200])
    log.warning("%s (x-tt-logid %s)", failure, response.headers.get("x-tt-logid"))
    raise failure


def _failure(response: httpx.Response, code: object, said: str) -> CallFailed:
    if not isinstance(code, int) or response.is_server_error:
        return OutcomeUnknown(f"Feishu answered HTTP {response.status_code}")
    message = f"Feishu {code}: {_TO_MEND.get(code) or _HINTS.get(code) or said}"
    locked_by_a_click = code == 230099 and "lock" in said
    if code in _BUSY or code in _BAD_TOKEN or code in _TO_MEND or locked_by_a_click:
        wait = response.headers.get("x-ogw-ratelimit-reset", "")
        return TryLater(message, after=int(wait) if wait.isdecimal() else 0)
    return FeishuRefused(message, code)
