"""Creates a Feishu or Lark app by a QR scan, with the scopes and subscriptions that we need."""

import base64
import gzip
import json
from typing import Any

import httpx
from pydantic import BaseModel, Field, HttpUrl

from bot.clients.chat.registration import (
    OUR_NAME,
    NewApp,
    Registration,
    Scan,
    scan_address,
    their_words,
)
from bot.clients.errors import Refused, TryLater, WaitYourTurn
from bot.clients.http import Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings
from handlers.chat.feishu.events import CLICK, MESSAGE

_FEISHU, _LARK = "https://open.feishu.cn", "https://open.larksuite.com"

# Without the preset, which is broad, and without im:message.group_msg, which is sensitive.
_ADDONS = {
    "preset": False,
    "scopes": {
        "tenant": [
            "im:message:send_as_bot",
            "im:message.group_at_msg:readonly",
            "im:message.p2p_msg:readonly",
            "im:message:readonly",  # quotes in a direct chat, pictures and files
            "im:resource",  # to send a file
        ]
    },
    "events": {"items": {"tenant": [MESSAGE]}},
    "callbacks": {"items": [CLICK]},
}
_ENDINGS = {
    "access_denied": "it was declined in Feishu",
    "expired_token": "the QR code has expired",
    "invalid_grant": "the QR code has expired",
}


class _Addresses(Settings):
    feishu_base_url: BaseUrl = _FEISHU
    feishu_scan_url: BaseUrl | None = None
    feishu_scan_lark_url: BaseUrl | None = None


class _Begun(BaseModel):
    device_code: str = Field(min_length=1)
    verification_uri_complete: HttpUrl
    interval: float = 5
    expires_in: float = 600


class _Scanner(BaseModel):
    open_id: str | None = None
    tenant_brand: str | None = None


class _Polled(BaseModel):
    client_id: str | None = None
    client_secret: str | None = None
    user_info: _Scanner | None = None
    error: str | None = None
    error_description: str | None = None


class AppRegistration(Registration):
    title, id_setting, secret_setting = "Feishu", "FEISHU_APP_ID", "FEISHU_APP_SECRET"
    mentions = "names"

    def __init__(self, env: Environment, http: Http) -> None:
        given = _Addresses.of(env)
        base = _FEISHU if given.feishu_base_url == _LARK else given.feishu_base_url
        self._http = http
        self._url = given.feishu_scan_url or scan_address(
            base, _FEISHU, "https://accounts.feishu.cn"
        )
        self._lark_url = given.feishu_scan_lark_url or scan_address(
            base, _FEISHU, "https://accounts.larksuite.com"
        )
        self._is_on_lark = False

    async def begin(self) -> Scan:
        self._is_on_lark = False
        offered = await self._call(action="init")
        if "client_secret" not in (offered.get("supported_auth_methods") or ()):
            raise Refused("Feishu does not offer an app with a secret by this route")
        answer = await self._call(
            action="begin",
            archetype="PersonalAgent",
            auth_method="client_secret",
            request_user_info="open_id",
        )
        if error := answer.get("error"):
            raise Refused(f"Feishu: {their_words(answer.get('error_description') or error)}")
        begun = self.read(_Begun, answer)
        packed = gzip.compress(json.dumps(_ADDONS, separators=(",", ":")).encode(), mtime=0)
        query = {
            "from": "sdk",
            "tp": "sdk",
            "source": OUR_NAME,
            "name": "SupportPilot",
            "createOnly": "true",
            "addons": base64.urlsafe_b64encode(packed).decode().rstrip("="),
        }
        url = httpx.URL(str(begun.verification_uri_complete)).copy_merge_params(query)
        return Scan(str(url), begun.device_code, begun.expires_in, begun.interval)

    async def poll(self, scan: Scan) -> NewApp | None:
        polled = self.read(_Polled, await self._call(action="poll", device_code=scan.code))
        scanner, was_on_lark = polled.user_info or _Scanner(), self._is_on_lark
        self._is_on_lark = was_on_lark or scanner.tenant_brand == "lark"
        if polled.client_id and polled.client_secret:
            settings = {
                self.id_setting: polled.client_id,
                self.secret_setting: polled.client_secret,
            }
            on_lark = {"FEISHU_BASE_URL": _LARK} if self._is_on_lark else {}
            return NewApp(settings | on_lark, scanner.open_id or "")
        if polled.error in (None, "authorization_pending") or self._is_on_lark != was_on_lark:
            return None
        if polled.error == "slow_down":
            raise WaitYourTurn("Feishu asks us to poll less often")
        said = their_words(polled.error_description or polled.error, scan)
        raise Refused(_ENDINGS.get(str(polled.error), f"Feishu: {said}"))

    async def _call(self, **form: str) -> dict[str, Any]:
        """The body decides, since "pending" comes with HTTP 400."""
        url = f"{self._lark_url if self._is_on_lark else self._url}/oauth/v1/app/registration"
        response = await self._http.call("Feishu", "POST", url, data=form)
        answer = json_of(response)
        if response.is_server_error or not (response.is_success or "error" in answer):
            raise TryLater(f"Feishu answered HTTP {response.status_code}")
        return answer
