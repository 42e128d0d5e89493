"""Feishu's REST API: as much of it as a bot needs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx
from pydantic import Field, model_validator

from bot.clients.attachments import FileHosts
from bot.clients.chat.feishu import errors
from bot.clients.chat.feishu.errors import FeishuRefused
from bot.clients.chat.platform import Posted
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import TryLater
from bot.clients.http import AccessToken, Http, json_of
from bot.config.environment import BaseUrl, Settings
from cards import feishu as render
from cards.card import Card
from db.tickets.attachments import Downloaded
from db.tickets.tickets import Thread

# The reply is refused because of the message that it answers, so it is sent on its own.
_TAKES_NO_REPLY = {
    errors.RECALLED,
    errors.DELETED,
    errors.HIDDEN,
    errors.SELF_DESTRUCTING,
    errors.TOPIC_GONE,
    errors.GROUP_HAS_NO_TOPICS,
    errors.AGGREGATED,
    errors.WRONG_TYPE,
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


class FeishuApi:
    def __init__(self, http: Http, settings: FeishuSettings, limiter: RateLimiter) -> None:
        self.settings = settings
        self.token = AccessToken(self._fetch_token)
        self._http = http
        self._limiter = limiter
        self._base = settings.feishu_base_url + "/open-apis"
        self._app_page = f"{settings.feishu_base_url}/app/{settings.feishu_app_id}"
        self._own_id = ""

    async def own_id(self) -> str:
        if not self._own_id:
            self._own_id = (await self.call("GET", "/bot/v3/info"))["bot"]["open_id"]
        return self._own_id

    async def open_connection(self) -> tuple[str, dict[str, Any]]:
        """The address of a long connection, and its timings."""
        url = self.settings.feishu_base_url + "/callback/ws/endpoint"
        body = {"AppID": self.settings.feishu_app_id, "AppSecret": self.settings.feishu_app_secret}
        response = await self._http.call("Feishu", "POST", url, json=body, headers={"locale": "zh"})
        opened = errors.checked(response, self._app_page)["data"]
        return opened["URL"], opened.get("ClientConfig") or {}

    async def message(self, message_id: str) -> list[dict[str, Any]]:
        """The message, and after it those that it forwards."""
        items: list[dict[str, Any]] = (await self.call("GET", _path(message_id)))["data"]["items"]
        return items

    async def resource(
        self, files: FileHosts, handle: Mapping[str, str], most_bytes: int
    ) -> Downloaded:
        """A picture or a file of a message. Only a refusal is JSON."""
        path = f"{_path(handle['message_id'])}/resources/{quote(handle['key'], safe='')}"
        url = f"{self._base}{path}?type={handle['type']}"

        def check(response: httpx.Response) -> None:
            if json_of(response).get("code") in errors.BAD_TOKEN:
                self.token.discard()
            errors.checked(response, self._app_page)

        async def get() -> Downloaded:
            headers = {"authorization": f"Bearer {await self.token.get()}"}
            return await files.get(url, most_bytes, headers, check)

        try:
            return await get()
        except TryLater:  # such as a token that was withdrawn
            return await get()

    async def post(
        self, to: Thread, content: Card | str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        body = _body(content, key, calls_on)
        return await self._post(to, body, body)

    async def post_in_thread(
        self, to: Thread, text: str, alone: str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        return await self._post(to, _body(text, key, calls_on), _body(alone, key, calls_on))

    async def post_file(self, to: Thread, name: str, content: bytes, key: str) -> None:
        form, file = {"file_type": "stream", "file_name": name}, {"file": ("file", content)}
        uploaded = await self.call("POST", "/im/v1/files", data=form, files=file)
        shown = json.dumps({"file_key": uploaded["data"]["file_key"]})
        body = {"msg_type": "file", "content": shown, "uuid": key}
        await self._post(to, body, body)

    async def update(self, message_id: str, card: Card) -> bool:
        content = json.dumps(render.card(card), ensure_ascii=False)
        try:
            await self.call("PATCH", _path(message_id), {"content": content})
        except FeishuRefused as refusal:
            if refusal.code == errors.DELETED:  # it comes back only if a decision is still due
                return not card.buttons
            if refusal.code not in (errors.RECALLED, errors.HIDDEN, errors.TOO_OLD):
                raise
            return False
        return True

    async def _post(self, to: Thread, as_reply: dict[str, str], alone: dict[str, str]) -> Posted:
        if most := self.settings.feishu_messages_per_second:
            await self._limiter.wait(f"feishu:{to.chat_id}", most, seconds=1)
        if to.message_id and (posted := await self._reply(to.message_id, as_reply)):
            return posted
        return await self._send(to.chat_id, alone)

    async def _reply(
        self, message_id: str, body: dict[str, str], *, in_thread: bool = True
    ) -> Posted | None:
        """None if that message takes no reply."""
        reply = body | {"reply_in_thread": in_thread}
        try:
            return _posted(await self.call("POST", f"{_path(message_id)}/reply", reply))
        except FeishuRefused as refusal:
            if in_thread and refusal.code in (errors.AGGREGATED, errors.GROUP_HAS_NO_TOPICS):
                return await self._reply(message_id, body, in_thread=False)
            if refusal.code not in _TAKES_NO_REPLY:
                raise
            return None

    async def _send(self, chat_id: str, body: dict[str, str]) -> Posted:
        receiver = chat_id.removeprefix("user:")
        path = f"/im/v1/messages?receive_id_type={'chat_id' if receiver == chat_id else 'open_id'}"
        try:
            return _posted(await self.call("POST", path, body | {"receive_id": receiver}))
        except FeishuRefused as refusal:
            if refusal.code != errors.WRONG_TYPE:
                raise
            advice = "a connection group (私有互通群) takes no cards; use an ordinary group"
            raise FeishuRefused(f"Feishu {refusal.code}: {advice}", refusal.code) from None

    async def call(
        self, method: str, path: str, body: object = None, **form: Any
    ) -> dict[str, Any]:
        for _ in range(2):
            headers = {"authorization": f"Bearer {await self.token.get()}"}
            url = self._base + path
            response = await self._http.call(
                "Feishu", method, url, json=body, headers=headers, **form
            )
            if json_of(response).get("code") not in errors.BAD_TOKEN:
                break
            self.token.discard()
        return errors.checked(response, self._app_page)

    async def _fetch_token(self) -> tuple[str, int]:
        url = self._base + "/auth/v3/tenant_access_token/internal"
        body = {
            "app_id": self.settings.feishu_app_id,
            "app_secret": self.settings.feishu_app_secret,
        }
        response = await self._http.call("Feishu", "POST", url, json=body)
        answer = errors.checked(response, self._app_page)
        return answer["tenant_access_token"], answer["expire"]


def _body(content: Card | str, key: str, calls_on: Sequence[str]) -> dict[str, str]:
    drawn = render.card(content) if isinstance(content, Card) else render.text(content, calls_on)
    return {
        "msg_type": "interactive" if isinstance(content, Card) else "text",
        "content": json.dumps(drawn, ensure_ascii=False),
        "uuid": key,
    }


def _path(message_id: str) -> str:
    return f"/im/v1/messages/{quote(message_id, safe='')}"


def _posted(answer: dict[str, Any]) -> Posted:
    return Posted(answer["data"]["message_id"])
