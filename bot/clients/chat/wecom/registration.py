"""Creates a WeCom smart robot by a QR scan. WeCom does not document this route."""

import sys
from typing import Any

from pydantic import AnyUrl, BaseModel, Field, HttpUrl

from bot.clients.chat.registration import OUR_NAME, NewApp, Registration, Scan, scan_address
from bot.clients.errors import TryLater
from bot.clients.http import Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings

_WECOM = "wss://openws.work.weixin.qq.com"
_SYSTEMS = {"darwin": 1, "win32": 2, "linux": 3}


class _Addresses(Settings):
    wecom_base_url: AnyUrl = AnyUrl(_WECOM)
    wecom_scan_url: BaseUrl | None = None


class _Begun(BaseModel):
    scode: str = Field(min_length=1)
    auth_url: HttpUrl


class _Created(BaseModel):
    botid: str = Field(min_length=1)
    secret: str = Field(min_length=1)


class AppRegistration(Registration):
    title, id_setting, secret_setting = "WeCom", "WECOM_BOT_ID", "WECOM_BOT_SECRET"
    mentions = "nothing"

    def __init__(self, env: Environment, http: Http) -> None:
        given = _Addresses.of(env)
        self._http = http
        self._url = given.wecom_scan_url or scan_address(
            str(given.wecom_base_url), _WECOM, "https://work.weixin.qq.com"
        )

    async def begin(self) -> Scan:
        answer = await self._call("generate", source=OUR_NAME, plat=_SYSTEMS.get(sys.platform, 0))
        begun = self.read(_Begun, answer)
        return Scan(str(begun.auth_url), begun.scode, seconds=300, interval=3)

    async def poll(self, scan: Scan) -> NewApp | None:
        answer = await self._call("query_result", scode=scan.code)
        if answer.get("status") != "success":
            return None
        robot = self.read(_Created, answer.get("bot_info"))
        return NewApp({self.id_setting: robot.botid, self.secret_setting: robot.secret})

    async def _call(self, step: str, **query: str | int) -> dict[str, Any]:
        response = await self._http.call("WeCom", "GET", f"{self._url}/ai/qc/{step}", params=query)
        if not response.is_success:
            raise TryLater(f"WeCom answered HTTP {response.status_code}")
        data = json_of(response).get("data")
        return data if isinstance(data, dict) else {}
