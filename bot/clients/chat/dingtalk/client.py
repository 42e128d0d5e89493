"""Signed calls to DingTalk's REST API, with its errors sorted."""

import logging
from typing import Any, Literal, Self

import httpx
from pydantic import Field, model_validator

from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import (
    CallFailed,
    MissingScope,
    Moderated,
    OutcomeUnknown,
    QuotaSpent,
    Refused,
    TryLater,
    WaitYourTurn,
)
from bot.clients.http import AccessToken, Http, json_of
from bot.config.environment import BaseUrl, Settings

log = logging.getLogger(__name__)

Json = dict[str, Any]

_THROTTLED = ("QpsLimit", "too.fast", "tooFast", "too.many")  # which is a 400 or a 403
_BUSY = ("system.busy", "InvalidAuthentication")
_MODERATED = ("contentUnsafe", "contain.unsafe.url", "contain.notAllowed.text")
# Faults of the whole set-up. Messages wait while somebody mends them.
_TO_MEND = {
    "invalidClientIdOrSecret": "check DINGTALK_CLIENT_ID and DINGTALK_CLIENT_SECRET",
    "AccessTokenPermissionDenied": "grant qyapi_robot_sendmsg and Card.Instance.Write (权限管理)",
    "IpNotInWhiteList": "add this machine to the app's IP allow-list (安全设置)",
}
_HINTS = {
    "ApiCountLimitForOrg": "the organisation's monthly quota is spent (资源管理)",
    "param.template": "check DINGTALK_CARD_TEMPLATE_ID, and publish the template",
    "openSpaceIdInvalid": "check the group's chat_id, and add the robot to it",
    "invalid.openConversationId": "check the group's chat_id, and add the robot to it",
    "group.disbanded": "the group was dissolved",
    "bot.stopped": "the robot is turned off; turn it on and publish it (应用能力 > 机器人)",
    "param.userIdNotExist": "check each person's dingtalk id in supportpilot.toml",
}


class DingTalkSettings(Settings):
    dingtalk_client_id: str
    dingtalk_client_secret: str = Field(repr=False)
    dingtalk_corp_id: str
    dingtalk_card_secret: str | None = Field(None, repr=False)
    dingtalk_card_template_id: str | None = None
    dingtalk_robot_name: str = ""
    dingtalk_base_url: BaseUrl = "https://api.dingtalk.com"
    dingtalk_mode: Literal["stream", "webhook"] = "stream"
    public_url: BaseUrl | None = None

    @model_validator(mode="after")
    def _webhook_is_signed(self) -> Self:
        if self.dingtalk_mode == "webhook" and not (self.dingtalk_card_secret and self.public_url):
            raise ValueError("webhook mode needs DINGTALK_CARD_SECRET and PUBLIC_URL")
        return self


class DingTalkRefused(Refused):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class DingTalkClient:
    def __init__(self, http: Http, settings: DingTalkSettings, limiter: RateLimiter) -> None:
        self._http = http
        self.settings = settings
        self._limiter = limiter
        self.token = AccessToken(self._fetch_token)

    async def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: Json | None = None,
        endpoint: str = "",
    ) -> Json:
        """Each endpoint has its own rate limit. `endpoint` names one whose path holds an id."""
        await self._limiter.wait(f"dingtalk:{endpoint or path}", most=18, seconds=1)
        for _ in range(2):
            headers = {"x-acs-dingtalk-access-token": await self.token.get()}
            response = await self._request(method, path, json=body, params=query, headers=headers)
            if _field(json_of(response), "code") != "InvalidAuthentication":
                break
            self.token.discard()
        return _checked(response)

    async def _call_without_token(self, path: str, body: Json) -> Json:
        return _checked(await self._request("POST", path, json=body))

    async def _fetch_token(self) -> tuple[str, int]:
        settings = self.settings
        body = {"appKey": settings.dingtalk_client_id, "appSecret": settings.dingtalk_client_secret}
        answer = await self._call_without_token("/v1.0/oauth2/accessToken", body)
        return answer["accessToken"], answer["expireIn"]

    async def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        url = self.settings.dingtalk_base_url + path
        return await self._http.call("DingTalk", method, url, **options)


def _field(answer: Json, name: str) -> str:
    return str(answer.get(name) or answer.get(name.capitalize()) or "")


def _checked(response: httpx.Response) -> Json:
    answer = json_of(response)
    if response.is_success and answer and answer.get("success") is not False:
        return answer
    failure = _failure(response, _field(answer, "code"), _field(answer, "message")[:200])
    if not isinstance(failure, WaitYourTurn):
        log.warning(
            "%s (requestid %s)", failure, answer.get("requestid") or answer.get("RequestId")
        )
    raise failure


def _failure(response: httpx.Response, code: str, said: str) -> CallFailed:
    advice = next((text for part, text in (_TO_MEND | _HINTS).items() if part in code), said)
    message = f"DingTalk {code}: {advice}"
    if any(part in code for part in _THROTTLED):
        return WaitYourTurn(message)
    if "AccessTokenPermissionDenied" in code:
        return MissingScope(message)
    if "ApiCountLimitForOrg" in code:
        return QuotaSpent(message)
    if any(part in code for part in (*_BUSY, *_TO_MEND)):
        return TryLater(message)
    if not code or response.is_server_error:
        return OutcomeUnknown(f"DingTalk answered HTTP {response.status_code}")
    if any(part in code for part in _MODERATED):
        return Moderated(message)
    return DingTalkRefused(message, code)
