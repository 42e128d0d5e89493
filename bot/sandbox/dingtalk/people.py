"""People typing and clicking, delivered over the Stream or as signed HTTP callbacks."""

import base64
import hmac
import json
import secrets
import time
from dataclasses import dataclass

import httpx

from bot.sandbox.chat import BOT, Json
from bot.sandbox.dingtalk.api import apply_update
from bot.sandbox.dingtalk.organisation import DingTalkMessage, Organisation
from bot.sandbox.files import ChatFile

ROBOT = "$:LWCP_v1:$robot"


@dataclass
class DingTalkPeople:
    org: Organisation
    http: httpx.AsyncClient
    own_url: str
    message_url: str | None  # None for the Stream
    _last_stamp: int = 0

    async def mention(
        self, user_id: str, chat_id: str, text: str, thread: DingTalkMessage | None = None
    ) -> DingTalkMessage:
        """There are no threads, so replying in one means quoting."""
        message = self.org.add(DingTalkMessage(chat_id, user_id, {"text": f"@SupportPilot {text}"}))
        event = self.message_event(message, text)
        if thread:
            quote: Json = {"msgId": thread.id, "content": {"content": thread.text}}
            if thread.sender == BOT:
                quote = {"msgId": secrets.token_hex(8), "senderId": ROBOT}
                if not thread.is_card:
                    quote["content"] = {"content": thread.text}
                event["originalProcessQueryKey"] = thread.carrier_id
            event["text"] |= {"isReplyMsg": True, "repliedMsg": quote}
        await self.push_message(event)
        return message

    async def show(
        self,
        user_id: str,
        chat_id: str,
        text: str,
        content: bytes,
        *,
        name: str = "",
        quoted: bool = False,
    ) -> DingTalkMessage:
        """A picture, or a file if it has a name. Only a direct chat lets a file be fetched."""
        file, code = ChatFile(name, content), secrets.token_urlsafe(16)
        self.org.download_codes[code] = file
        shown = {"text": f"@SupportPilot {text} {name or '[图片]'}"}
        message = self.org.add(DingTalkMessage(chat_id, user_id, shown, file=file))
        event, is_direct = self.message_event(message, text), chat_id.startswith("user:")
        kind, alone = ("file" if name else "picture"), {"downloadCode": code}
        if name:
            alone = {"fileName": name} | (alone if is_direct else {})
        if quoted or (name and (text or not is_direct)):
            quote = {"msgType": kind, "msgId": secrets.token_hex(8), "content": alone}
            event["text"] |= {"isReplyMsg": True, "repliedMsg": quote}
        elif is_direct and not text:
            del event["text"]
            event |= {"msgtype": kind, "content": alone}
        else:
            del event["text"]
            pieces = [{"text": "@SupportPilot"}, {"text": text}, {"type": "picture", **alone}]
            event |= {"msgtype": "richText", "content": {"richText": pieces}}
            event["atUsers"] = [{"dingtalkId": ROBOT}]
        await self.push_message(event)
        return message

    def message_event(self, message: DingTalkMessage, text: str) -> Json:
        session = secrets.token_hex(8)
        self.org.sessions[session] = message.chat_id
        return {
            "msgId": message.id,
            "conversationId": message.chat_id,
            "conversationType": "1" if message.chat_id.startswith("user:") else "2",
            "senderStaffId": message.sender,
            "senderCorpId": self.org.corp_id,
            "chatbotUserId": ROBOT,
            "sessionWebhook": f"{self.own_url}/v1.0/robot/sendBySession?session={session}",
            "sessionWebhookExpiredTime": int((message.sent_at + 5400) * 1000),
            "msgtype": "text",
            "text": {"content": f" {text}"},
        }

    async def can_save_address(self, url: str) -> bool:
        """The console probes an address first. How is not known, so this tries several ways."""
        probes = (("GET", b""), ("HEAD", b""), ("POST", b""), ("POST", b"{}"))
        answers = [await self.http.request(method, url, content=body) for method, body in probes]
        return all(answer.status_code == httpx.codes.OK for answer in answers)

    async def push_message(self, event: Json) -> None:
        if self.message_url is None:
            await self._over_stream("/v1.0/im/bot/messages/get", event)
            return
        stamp, secret = self._stamp(), self.org.client_secret
        headers = {"timestamp": stamp, "sign": _sign(secret, f"{stamp}\n{secret}")}
        (
            await self.http.post(self.message_url, content=json.dumps(event), headers=headers)
        ).raise_for_status()

    async def click(
        self, user_id: str, card: DingTalkMessage, label: str, form: dict[str, str] | None = None
    ) -> Json:
        """DingTalk has no toast, so this says only whether the card changed."""
        button = card.buttons[label]
        if "value" in button:
            params: Json = {"form": {"decision": button["value"], **(form or {})}}
        else:
            params = {"id": button["id"], "text": label}
        content = {"cardPrivateData": {"actionIds": ["single_button_node_1"], "params": params}}
        event = {
            "type": "actionCallback",
            "outTrackId": card.id,
            "corpId": self.org.corp_id,
            "userId": user_id,
            "content": json.dumps(content),
        }
        card.clicks_in_flight += 1
        try:
            answer = await self._push_click(card, event)
        finally:
            card.clicks_in_flight -= 1
        if answer:
            apply_update(self.org, card, answer)
        return {"type": "success" if answer else "error"}

    async def _push_click(self, card: DingTalkMessage, event: Json) -> Json:
        if card.route_key is None:
            return await self._over_stream("/v1.0/card/instances/callback", event)
        route, stamp = self.org.routes[card.route_key], self._stamp()
        headers = {
            "x-ddpaas-signature-timestamp": stamp,
            "x-ddpaas-signature": _sign(route["apiSecret"], stamp),
        }
        response = await self.http.post(route["callbackUrl"], json=event, headers=headers)
        answer: Json = response.raise_for_status().json()
        return answer

    async def _over_stream(self, topic: str, event: Json) -> Json:
        headers = {"topic": topic, "messageId": secrets.token_hex(8)}
        frame = {
            "specVersion": "1.0",
            "type": "CALLBACK",
            "headers": headers,
            "data": json.dumps(event),
        }
        ack = await self.org.sockets.push(headers["messageId"], json.dumps(frame))
        answer: Json = json.loads(ack["data"])["response"]
        return answer

    def _stamp(self) -> str:
        self._last_stamp = max(self._last_stamp + 1, int(time.time() * 1000))
        return str(self._last_stamp)


def _sign(secret: str, text: str) -> str:
    return base64.b64encode(hmac.digest(secret.encode(), text.encode(), "sha256")).decode()
