"""Group robots, which can only send. Their addresses are secrets, and appear in no message."""

import base64
import hmac
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import httpx
from pydantic import Field, HttpUrl, field_validator

from bot.clients.errors import Moderated, OutcomeUnknown, Refused, TryLater, WaitYourTurn
from bot.clients.http import Http, json_of
from bot.config.environment import Environment, Settings
from cards import feishu as feishu_cards
from cards.wording import cut_to_bytes

Json = dict[str, Any]


class RobotSettings(Settings):
    feishu_robot_url: HttpUrl | None = Field(None, repr=False)
    feishu_robot_secret: str | None = Field(None, repr=False)
    dingtalk_robot_url: HttpUrl | None = Field(None, repr=False)
    dingtalk_robot_secret: str | None = Field(None, repr=False)
    wecom_robot_url: HttpUrl | None = Field(None, repr=False)

    @field_validator("wecom_robot_url", mode="before")
    @classmethod
    def _key_alone(cls, text: str) -> str:
        return (
            text if "/" in text else f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={text}"
        )


@dataclass(frozen=True)
class Robot(ABC):
    http: Http
    url: str
    secret: str | None = None

    name: ClassVar[str]
    most_bytes: ClassVar[int]
    # Under the limit of 20, since going over it silences a DingTalk robot for ten minutes.
    most_a_minute: ClassVar[int] = 18
    throttled: ClassVar[tuple[str, ...]]
    moderated: ClassVar[tuple[str, ...]] = ()

    async def send(self, text: str, key: str) -> None:
        query, body = self._request(text, key)
        url = str(httpx.URL(self.url).copy_merge_params(query))
        response = await self.http.call(f"The {self.name} robot", "POST", url, json=body)
        answer = json_of(response)  # a failure is an HTTP 200 too
        code = str(answer.get("errcode", answer.get("code", "")))
        if code == "0":
            return
        message = (
            f"The {self.name} robot {code}: {str(answer.get('errmsg', answer.get('msg')))[:200]}"
        )
        if not code:
            raise OutcomeUnknown(f"The {self.name} robot answered HTTP {response.status_code}")
        if code in self.throttled:
            raise WaitYourTurn(message, after=60)
        if code == "-1":  # the system is busy
            raise TryLater(message, after=60)
        raise Moderated(message) if code in self.moderated else Refused(message)

    @abstractmethod
    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        """What to add to the query, and the body."""


class FeishuRobot(Robot):
    name, most_bytes, throttled = "feishu", 9000, ("11232",)

    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        body: Json = {"msg_type": "text", "content": feishu_cards.text(text)}
        if self.secret:
            stamp = str(int(time.time()))
            body |= {"timestamp": stamp, "sign": _hmac(f"{stamp}\n{self.secret}", "")}
        return {}, body


class DingTalkRobot(Robot):
    name, most_bytes, throttled = "dingtalk", 9000, ("410100", "130101")
    moderated = ("430101", "430102", "430103", "430104")

    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        query = {}
        if self.secret:
            stamp = str(int(time.time() * 1000))
            query = {"timestamp": stamp, "sign": _hmac(self.secret, f"{stamp}\n{self.secret}")}
        return query, {"msgtype": "text", "text": {"content": text}, "msgUuid": key}


class WeComRobot(Robot):
    name, most_bytes, throttled = "wecom", 2048, ("45009",)

    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        content = cut_to_bytes(text.replace("<", "＜"), self.most_bytes)  # <@id> is a live mention
        return {}, {"msgtype": "text", "text": {"content": content}}


def robots_in(env: Environment, http: Http) -> dict[str, Robot]:
    settings = RobotSettings.of(env)
    robots = [
        FeishuRobot(http, str(settings.feishu_robot_url or ""), settings.feishu_robot_secret),
        DingTalkRobot(http, str(settings.dingtalk_robot_url or ""), settings.dingtalk_robot_secret),
        WeComRobot(http, str(settings.wecom_robot_url or "")),
    ]
    return {robot.name: robot for robot in robots if robot.url}


def _hmac(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()
