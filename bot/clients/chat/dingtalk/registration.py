"""Creates a DingTalk robot by a QR scan. DingTalk does not document this route."""

from typing import Any

from pydantic import BaseModel, Field, HttpUrl

from bot.clients.chat.registration import (
    OUR_NAME,
    NewApp,
    Registration,
    Scan,
    scan_address,
    their_words,
)
from bot.clients.errors import TryLater
from bot.clients.http import Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings

_DINGTALK = "https://api.dingtalk.com"


class _Addresses(Settings):
    dingtalk_base_url: BaseUrl = _DINGTALK
    dingtalk_scan_url: BaseUrl | None = None
    dingtalk_scan_source: str = OUR_NAME  # in case DingTalk gives the company a name to use


class _Nonce(BaseModel):
    nonce: str


class _Begun(BaseModel):
    device_code: str = Field(min_length=1)
    verification_uri_complete: HttpUrl
    interval: float = 3
    expires_in: float = 7200


class _Created(BaseModel):
    client_id: str = Field(min_length=1)
    client_secret: str = Field(min_length=1)


class AppRegistration(Registration):
    title, id_setting, secret_setting = "DingTalk", "DINGTALK_CLIENT_ID", "DINGTALK_CLIENT_SECRET"
    organisation_setting = "DINGTALK_CORP_ID"
    mentions = "ids"

    def __init__(self, env: Environment, http: Http) -> None:
        given = _Addresses.of(env)
        self._http = http
        self._source = given.dingtalk_scan_source
        self._url = given.dingtalk_scan_url or scan_address(
            given.dingtalk_base_url, _DINGTALK, "https://oapi.dingtalk.com"
        )

    async def begin(self) -> Scan:
        nonce = self.read(_Nonce, await self._call("init", {"source": self._source})).nonce
        begun = self.read(_Begun, await self._call("begin", {"nonce": nonce}))
        url = str(begun.verification_uri_complete)
        return Scan(url, begun.device_code, begun.expires_in, begun.interval)

    async def poll(self, scan: Scan) -> NewApp | None:
        answer = await self._call("poll", {"device_code": scan.code}, scan)
        # DingTalk's own connector asks again after a failure or an expiry, and so do we.
        match answer.get("status"):
            case "SUCCESS":
                app = self.read(_Created, answer)
                return NewApp(
                    {self.id_setting: app.client_id, self.secret_setting: app.client_secret}
                )
            case "FAIL":
                raise TryLater(f"DingTalk: {their_words(answer.get('fail_reason', 'FAIL'), scan)}")
            case "EXPIRED":
                raise TryLater("the QR code has expired")
        return None

    async def _call(
        self, step: str, body: dict[str, str], scan: Scan | None = None
    ) -> dict[str, Any]:
        url = f"{self._url}/app/registration/{step}"
        response = await self._http.call("DingTalk", "POST", url, json=body)
        answer = json_of(response)
        if "errcode" not in answer:
            raise TryLater(f"DingTalk answered HTTP {response.status_code}")
        if str(answer["errcode"]) != "0":
            said = their_words(f"{answer['errcode']}: {answer.get('errmsg', '')}", scan)
            raise TryLater(f"DingTalk {said}")
        return answer
