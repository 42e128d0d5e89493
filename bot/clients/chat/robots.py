"""Group robots, which can only send. Their addresses are secrets, and appear in no message."""

import base64
import hmac
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import httpx2

from bot.clients.errors import Moderated, OutcomeUnknown, Refused, TryLater
from bot.clients.http import call, json_of
from cards import feishu as feishu_cards
from cards.wording import cut_to_bytes

Json = dict[str, Any]


@dataclass(frozen=True)
class Robot(ABC):
    http: httpx2.AsyncClient
    url: str
    secret: str | None = None

    name: ClassVar[str]
    most_bytes: ClassVar[int]
    # Under the limit of 20, since going over it silences a DingTalk robot for ten minutes.
    most_a_minute: ClassVar[int] = 18
    busy: ClassVar[tuple[str, ...]]
    moderated: ClassVar[tuple[str, ...]] = ()

    async def send(self, text: str, key: str) -> None:
        query, body = self._request(text, key)
        url = str(httpx2.URL(self.url).copy_merge_params(query))
        response = await call(self.http, f"The {self.name} robot", "POST", url, json=body)
        answer = json_of(response)  # a failure is an HTTP 200 too
        code = str(answer.get("errcode", answer.get("code", "")))
        if code == "0":
            return
        message = (
            f"The {self.name} robot {code}: {str(answer.get('errmsg', answer.get('msg')))[:200]}"
        )
        if not code:
            raise OutcomeUnknown(f"The {self.name} robot answered HTTP {response.status_code}")
        if code in self.busy:
            raise TryLater(message, after=60)
        raise Moderated(message) if code in self.moderated else Refused(message)

    @abstractmethod
    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        """What to add to the query, and the body."""


class FeishuRobot(Robot):
    name, most_bytes, busy = "feishu", 9000, ("11232",)

    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        body: Json = {"msg_type": "text", "content": feishu_cards.text(text)}
        if self.secret:
            stamp = str(int(time.time()))
            body |= {"timestamp": stamp, "sign": _hmac(f"{stamp}\n{self.secret}", "")}
        return {}, body


class DingTalkRobot(Robot):
    name, most_bytes, busy = "dingtalk", 9000, ("410100", "130101", "-1")
    moderated = ("430101", "430102", "430103", "430104")

    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        query = {}
        if self.secret:
            stamp = str(int(time.time() * 1000))
            query = {"timestamp": stamp, "sign": _hmac(self.secret, f"{stamp}\n{self.secret}")}
        return query, {"msgtype": "text", "text": {"content": text}, "msgUuid": key}


class WeComRobot(Robot):
    name, most_bytes, busy = "wecom", 2048, ("45009", "-1")

    def _request(self, text: str, key: str) -> tuple[dict[str, str], Json]:
        content = cut_to_bytes(text.replace("<", "＜"), self.most_bytes)  # <@id> is a live mention
        return {}, {"msgtype": "text", "text": {"content": content}}


def _hmac(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()
