"""Feishu's REST API: as much of it as a bot needs."""

import json
import logging
import re
from collections.abc import Sequence
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx
from pydantic import Field, model_validator

from bot.clients.chat.platform import Posted
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import (
    CallFailed,
    MissingScope,
    Moderated,
    OutcomeUnknown,
    Refused,
    TryLater,
    WaitYourTurn,
)
from bot.clients.http import AccessToken, Http, json_of
from bot.config.environment import BaseUrl, Settings
from cards import feishu as render
from cards.card import Card
from db.tickets.tickets import Thread

log = logging.getLogger(__name__)

_BAD_TOKEN = {99991661, 99991663, 99991664, 99991665, 99991671}
_THROTTLED = {99991400, 230020, 11232, 11233}
_BUSY = {*_THROTTLED, 230049}
_NO_SUCH_THREAD = {230011, 230019, 230071}
_MODERATED = {230022, 230028}
_CARD_GONE = {230011, 230031}
_MISSING_SCOPE = 99991672
# Faults of the whole set-up. Messages wait while somebody mends them.
_TO_MEND = {
    10003: "check FEISHU_APP_ID and FEISHU_APP_SECRET",
    10014: "check FEISHU_APP_ID and FEISHU_APP_SECRET",
    10015: "check FEISHU_APP_SECRET",
    99991401: "add this machine to the app's IP allow-list (安全设置)",
    99991403: "the tenant's monthly quota of API calls is spent",
}
_HINTS = {
    230002: "add the bot to the group",
    230006: "turn on the app's Bot feature (添加应用能力)",
    230013: "the person is outside the app's availability (可用范围)",
    230028: "the tenant's data-leak filter stopped it",
    232009: "the group was dissolved",
}


class FeishuSettings(Settings):
    feishu_app_id: str
    feishu_app_secret: str = Field(repr=False)
    feishu_encrypt_key: str | None = Field(None, repr=False)
    feishu_verification_token: str | None = Field(None, repr=False)
    feishu_base_url: BaseUrl = "https://open.feishu.cn"
    feishu_mode: Literal["websocket", "webhook"] = "websocket"
    # A group takes five a second from all its bots together. 0 lifts our limit.
    feishu_messages_per_second: int = Field(4, ge=0)

    @model_validator(mode="after")
    def _webhook_is_signed(self) -> Self:
        has_keys = self.feishu_encrypt_key and self.feishu_verification_token
        if self.feishu_mode == "webhook" and not has_keys:
            raise ValueError("webhook mode needs FEISHU_ENCRYPT_KEY and FEISHU_VERIFICATION_TOKEN")
        return self


class FeishuRefused(Refused):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class FeishuApi:
    def __init__(self, http: Http, settings: FeishuSettings, limiter: RateLimiter) -> None:
        self.settings = settings
        self.token = AccessToken(self._fetch_token)
        self._http = http
        self._limiter = limiter
        self._base = settings.feishu_base_url + "/open-apis"
        self._own_id = ""

    async def own_id(self) -> str:
        if not self._own_id:
            self._own_id = (await self.call("GET", "/bot/v3/info"))["bot"]["open_id"]
        return self._own_id

    async def message(self, message_id: str) -> list[dict[str, Any]]:
        """The message, and after it those that it forwards."""
        items: list[dict[str, Any]] = (await self.call("GET", _path(message_id)))["data"]["items"]
        return items

    async def post(
        self, to: Thread, content: Card | str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        is_card = isinstance(content, Card)
        drawn = (
            render.card(content) if isinstance(content, Card) else render.text(content, calls_on)
        )
        body = {
            "msg_type": "interactive" if is_card else "text",
            "content": json.dumps(drawn, ensure_ascii=False),
            "uuid": key,
        }
        if most := self.settings.feishu_messages_per_second:
            await self._limiter.wait(f"feishu:{to.chat_id}", most, seconds=1)
        if to.message_id:
            try:
                reply = body | {"reply_in_thread": True}
                return _posted(await self.call("POST", f"{_path(to.message_id)}/reply", reply))
            except FeishuRefused as refusal:
                if refusal.code not in _NO_SUCH_THREAD:
                    raise
        receiver = to.chat_id.removeprefix("user:")
        path = (
            f"/im/v1/messages?receive_id_type={'chat_id' if receiver == to.chat_id else 'open_id'}"
        )
        return _posted(await self.call("POST", path, body | {"receive_id": receiver}))

    async def update(self, message_id: str, card: Card) -> bool:
        content = json.dumps(render.card(card), ensure_ascii=False)
        try:
            await self.call("PATCH", _path(message_id), {"content": content})
        except FeishuRefused as refusal:
            if refusal.code not in _CARD_GONE:
                raise
            return False
        return True

    async def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        for _ in range(2):
            headers = {"authorization": f"Bearer {await self.token.get()}"}
            url = self._base + path
            response = await self._http.call("Feishu", method, url, json=body, headers=headers)
            if json_of(response).get("code") not in _BAD_TOKEN:
                break
            self.token.discard()
        return _checked(response)

    async def _fetch_token(self) -> tuple[str, int]:
        url = self._base + "/auth/v3/tenant_access_token/internal"
        body = {
            "app_id": self.settings.feishu_app_id,
            "app_secret": self.settings.feishu_app_secret,
        }
        answer = _checked(await self._http.call("Feishu", "POST", url, json=body))
        return answer["tenant_access_token"], answer["expire"]


def _path(message_id: str) -> str:
    return f"/im/v1/messages/{quote(message_id, safe='')}"


def _posted(answer: dict[str, Any]) -> Posted:
    return Posted(answer["data"]["message_id"])


def _checked(response: httpx.Response) -> dict[str, Any]:
    """The code in the body decides: errors come with HTTP 200, and throttling with HTTP 400."""
    answer = json_of(response)
    if answer.get("code") == 0:
        return answer
    failure = _failure(response, answer.get("code"), str(answer.get("msg", ""))[:200])
    if not isinstance(failure, WaitYourTurn):
        log.warning("%s (x-tt-logid %s)", failure, response.headers.get("x-tt-logid"))
    raise failure


def _failure(response: httpx.Response, code: object, said: str) -> CallFailed:
    if not isinstance(code, int) or response.is_server_error:
        return OutcomeUnknown(f"Feishu answered HTTP {response.status_code}")
    if code == _MISSING_SCOPE:
        named = re.search(r"\[([\w:., ]+)", said)  # any one of them is enough
        scope = named[1].replace(", ", " or ") if named else "that the docs list for this"
        return MissingScope(
            f"Feishu {code}: add the scope {scope} (权限管理) and publish the app again"
        )
    message = f"Feishu {code}: {_TO_MEND.get(code) or _HINTS.get(code) or said}"
    locked_by_a_click = code == 230099 and "lock" in said
    if code in _BUSY or code in _BAD_TOKEN or code in _TO_MEND or locked_by_a_click:
        wait = response.headers.get("x-ogw-ratelimit-reset", "")
        kind = WaitYourTurn if code in _THROTTLED else TryLater
        return kind(message, after=int(wait) if wait.isdecimal() else 0)
    return Moderated(message) if code in _MODERATED else FeishuRefused(message, code)
