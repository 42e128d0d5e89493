"""DingTalk's REST API: as much of it as a robot with cards needs."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

import httpx

from bot.clients.chat.dingtalk.client import DingTalkClient, DingTalkSettings, Json
from bot.clients.chat.platform import Posted
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import (
    Refused,
    TryLater,
    WaitYourTurn,
)
from bot.clients.http import Http, json_of
from cards import dingtalk as render
from cards.card import Card, Fact
from db.tickets.tickets import Thread
from handlers.settings import Config

_OLD_BAD_TOKEN, _OLD_BUSY = (40014, 42001), -1  # codes of the older API


class DingTalkApi(DingTalkClient):
    def __init__(
        self,
        http: Http,
        settings: DingTalkSettings,
        limiter: RateLimiter,
        config: Callable[[], Config],
    ) -> None:
        super().__init__(http, settings, limiter)
        self._config = config
        self._robot = {"robotCode": settings.dingtalk_client_id}
        self._as_form = settings.dingtalk_card_template_id is not None
        self._route_key: str | None = None

    async def post(
        self, to: Thread, content: Card | str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        if isinstance(content, str) and calls_on and not _user_of(to):
            return await self._post_mention(to, content, key, calls_on)
        if isinstance(content, str):
            return await self._post_text(to, render.text(content))
        for fact in self._too_long_for(content):
            await self._post_text(to, render.text(f"{content.title}\n{fact.text}"))
        return await self._post_card(to, content, key, {})

    async def post_file(self, to: Thread, name: str, content: bytes, key: str) -> None:
        """Like text, it has no idempotency key."""
        media_id, ending = await self._upload(name, content), name.rpartition(".")[2].lower()
        await self._send(
            to, "sampleFile", {"mediaId": media_id, "fileName": name, "fileType": ending}
        )

    async def _upload(self, name: str, content: bytes) -> str:
        """Only the older API has this. It has a host of its own, and refuses with HTTP 200."""
        base = self.settings.dingtalk_base_url.replace("//api.dingtalk.", "//oapi.dingtalk.")
        query = {"access_token": await self.token.get(), "type": "file"}
        response = await self._http.call(
            "DingTalk",
            "POST",
            f"{base}/media/upload",
            params=query,
            files={"media": (name, content)},
        )
        answer = json_of(response)
        if answer.get("media_id"):
            return str(answer["media_id"])
        code = answer.get("errcode")
        said = f"DingTalk did not take the file ({code or f'HTTP {response.status_code}'})"
        if code in _OLD_BAD_TOKEN:
            self.token.discard()
        may_pass = response.is_server_error or code in (*_OLD_BAD_TOKEN, _OLD_BUSY)
        raise TryLater(said) if may_pass else Refused(said)

    async def download_link(self, codes: Sequence[str]) -> str:
        """A picture may have a second code, for when its first is refused."""
        body = {**self._robot, "downloadCode": codes[0]}
        try:
            answer = await self.call("POST", "/v1.0/robot/messageFiles/download", body)
        except Refused:
            if len(codes) == 1:
                raise
            return await self.download_link(codes[1:])
        if not answer.get("downloadUrl"):
            raise Refused("DingTalk gave no link to the file")
        return str(answer["downloadUrl"])

    def messages_for(self, card: Card) -> int:
        return 1 + len(self._too_long_for(card))

    def _too_long_for(self, card: Card) -> list[Fact]:
        return [
            fact
            for fact in card.facts
            if fact.is_vital and not render.is_shown_whole(fact, card, as_form=self._as_form)
        ]

    async def update(self, message_id: str, card: Card) -> bool:
        body = {
            "outTrackId": message_id,
            **render.click_answer(card, self._config().say, as_form=self._as_form),
        }
        try:
            await self.call("PUT", "/v1.0/card/instances", body)
        except Refused as refusal:
            if "cardNotExist" not in str(refusal):
                raise
            return False
        return True

    async def open_stream(self, topics: Sequence[str]) -> tuple[str, str]:
        """An address, and a ticket that works once."""
        body = {
            "clientId": self.settings.dingtalk_client_id,
            "clientSecret": self.settings.dingtalk_client_secret,
            "subscriptions": [{"type": "CALLBACK", "topic": topic} for topic in topics],
        }
        answer = await self._call_without_token("/v1.0/gateway/connections/open", body)
        return answer["endpoint"], answer["ticket"]

    def may_reply_at(self, address: str) -> bool:
        """It came in a body that nothing signs, so it could point anywhere."""
        try:
            url, base = httpx.URL(address), httpx.URL(self.settings.dingtalk_base_url)
        except httpx.InvalidURL:
            return False
        allowed = {("https", "oapi.dingtalk.com", None), (base.scheme, base.host, base.port)}
        return (url.scheme, url.host, url.port) in allowed

    async def _post_text(self, to: Thread, text: str) -> Posted:
        if await self._reply(to, text):
            return Posted("")
        return await self._send(to, "sampleText", {"content": text})

    async def _send(self, to: Thread, kind: str, parameters: Json) -> Posted:
        body = self._robot | {
            "msgKey": kind,
            "msgParam": json.dumps(parameters, ensure_ascii=False),
        }
        if user_id := _user_of(to):
            answer = await self.call(
                "POST", "/v1.0/robot/oToMessages/batchSend", body | {"userIds": [user_id]}
            )
            if answer.get("flowControlledStaffIdList"):
                raise WaitYourTurn("DingTalk is throttling messages to this person")
            if answer.get("invalidStaffIdList") or answer.get("filteredStaffIdList"):
                raise Refused("DingTalk cannot reach this person")
        else:
            group = {"openConversationId": to.chat_id}
            answer = await self.call("POST", "/v1.0/robot/groupMessages/send", body | group)
        return Posted(str(answer.get("processQueryKey", "")))

    async def _reply(self, to: Thread, text: str) -> bool:
        """Through the message's own reply address, which spares the quota of API calls."""
        is_fresh = to.reply_until is None or to.reply_until > datetime.now(UTC)
        if not (to.reply_url and is_fresh and self.may_reply_at(to.reply_url)):
            return False
        body = {"msgtype": "text", "text": {"content": text}}
        try:
            answer = json_of(await self._http.call("DingTalk", "POST", to.reply_url, json=body))
        except TryLater:
            return False
        return str(answer.get("errcode")) == "0"  # it can expire early, with 300001

    async def _post_mention(
        self, to: Thread, text: str, key: str, calls_on: Sequence[str]
    ) -> Posted:
        """Only a card can mention anyone. Text that does not fit on one goes before it."""
        config = self._config()
        names = {person.ids.get("dingtalk"): person.name for person in config.people}
        called = {user_id: names.get(user_id, user_id) for user_id in calls_on}
        title = config.say("card_title.reminder")
        heading, *lines = text.split("\n") if "\n" in text else (title, text)
        card = Card("waiting", heading, rows=tuple((Fact("·", line),) for line in lines))
        if not render.fits(card, called):
            await self._post_text(to, render.text(text))
            card = Card("waiting", title, rows=((Fact("·", text[:40] + "…"),),))
        return await self._post_card(to, card, key, called)

    async def _post_card(
        self, to: Thread, card: Card, key: str, called: Mapping[str, str]
    ) -> Posted:
        """`called` are the people to mention: each one's name, by their id."""
        space: Json = {"outTrackId": key, "userIdType": 1}
        if user_id := _user_of(to):
            space["openSpaceId"] = f"dtv1.card//IM_ROBOT.{user_id}"
            space["imRobotOpenDeliverModel"] = {"spaceType": "IM_ROBOT", **self._robot}
        else:
            space["openSpaceId"] = f"dtv1.card//IM_GROUP.{to.chat_id}"
            mentions = {"atUserIds": called} if called else {}
            space["imGroupOpenDeliverModel"] = {**self._robot, **mentions}
        as_form = self._as_form and not called
        template = self.settings.dingtalk_card_template_id if as_form else render.BUILT_IN_TEMPLATE
        variables = render.variables(card, self._config().say, as_form=as_form, called=called)
        body = {
            "cardTemplateId": template,
            "cardData": {"cardParamMap": variables},
            # atUserIds notifies them, and this lets the card show that it did.
            **({"cardAtUserIds": list(called)} if called else {}),
            f"im{'Robot' if user_id else 'Group'}OpenSpaceModel": render.space_model(card),
            **await self._callback(),
            **space,
        }
        try:
            answer = await self.call("POST", "/v1.0/card/instances/createAndDeliver", body)
            results = answer["result"]["deliverResults"]
        except Refused as refusal:
            if "cardAlreadyExist" not in str(refusal):
                raise
            # An earlier attempt made it, which does not prove that it was delivered.
            results = (await self.call("POST", "/v1.0/card/instances/deliver", space))["result"]
        if not results or not all(each.get("success") for each in results):
            cause = str(results[0].get("errorMsg"))[:200] if results else "no result"
            raise TryLater(f"DingTalk did not deliver the card: {cause}")
        return Posted(key, str(results[0].get("carrierId", "")))

    async def _callback(self) -> Json:
        settings = self.settings
        if settings.dingtalk_mode == "stream":
            return {"callbackType": "STREAM"}
        if self._route_key is None:
            address = f"{settings.public_url}/webhooks/dingtalk/cards"
            # Named after its address, so that another deployment's cards are never redirected.
            route_key = f"supportpilot_{hashlib.sha256(address.encode()).hexdigest()[:16]}"
            body = {
                "callbackRouteKey": route_key,
                "callbackUrl": address,
                "apiSecret": settings.dingtalk_card_secret,
                "forceUpdate": True,
            }
            await self.call("POST", "/v1.0/card/callbacks/register", body)
            self._route_key = route_key
        return {"callbackType": "HTTP", "callbackRouteKey": self._route_key}


def _user_of(to: Thread) -> str:
    return to.chat_id.removeprefix("user:") if to.chat_id.startswith("user:") else ""
