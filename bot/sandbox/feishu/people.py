"""People typing and clicking, delivered over the long connection or as encrypted callbacks."""

import base64
import hashlib
import json
import re
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from bot.clients.chat.feishu.frames import DATA, Frame
from bot.sandbox.chat import ChatMessage
from bot.sandbox.feishu import card_rules
from bot.sandbox.feishu.card_rules import Json
from bot.sandbox.feishu.gateway import SERVICE
from bot.sandbox.feishu.tenant import FeishuMessage, Tenant
from bot.sandbox.files import ChatFile

_ADDRESS = re.compile(
    r"(https?://[\w./?=&%#-]+)|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII
)


def _with_links(text: str) -> str:
    """The client links the addresses that someone types, and they arrive as markup."""
    return _ADDRESS.sub(lambda found: f"[{found[0]}]({found[1] or 'mailto:' + found[0]})", text)


@dataclass
class FeishuPeople:
    tenant: Tenant
    http: httpx.AsyncClient
    callback_url: str | None  # None for the long connection

    async def mention(
        self, user_id: str, chat_id: str, text: str, thread: ChatMessage | None = None
    ) -> ChatMessage:
        root_id = (thread.root_id or thread.id) if thread else None
        shown = {"text": f"@SupportPilot {text}"}
        message = self.tenant.add(FeishuMessage(chat_id, user_id, shown, root_id))
        event = self.message_event(message, "text", {"text": f"@_user_1 {_with_links(text)}"})
        (await self.push("im.message.receive_v1", event)).raise_for_status()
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
    ) -> ChatMessage:
        """A picture, or a file if it has a name. A file can hold no @, so a group quotes it."""
        key, is_direct = f"v3_{secrets.token_hex(8)}", chat_id.startswith("user:")
        kind = "file" if name else "image"
        alone = {"file_key": key, "file_name": name} if name else {"image_key": key}
        message = FeishuMessage(chat_id, user_id, {"text": name or "[图片]"}, is_direct=is_direct)
        message.file, message.file_key = ChatFile(name, content), key
        self.tenant.add(message)
        if quoted or (name and (text or not is_direct)):
            sender = {"sender_type": "user", "id": user_id}
            item = {"message_id": message.id, "msg_type": kind, "sender": sender}
            message.items = [item | {"body": {"content": json.dumps(alone)}}]
            return await self.mention(user_id, chat_id, text, message)
        if is_direct and not text:
            event = self.message_event(message, kind, alone)
            event["message"] |= {"chat_type": "p2p", "mentions": None}
        else:
            message.content = {"text": f"@SupportPilot {text} [图片]"}
            words = [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": f" {text}"}]
            post = {"title": "", "content": [words, [{"tag": "img", **alone}]]}
            event = self.message_event(message, "post", post)
        (await self.push("im.message.receive_v1", event)).raise_for_status()
        return message

    def message_event(self, message: ChatMessage, kind: str, content: Json) -> Json:
        body: Json = {
            "message_id": message.id,
            "create_time": str(int(message.sent_at * 1000)),
            "chat_id": message.chat_id,
            "chat_type": "group",
            "message_type": kind,
            "content": json.dumps(content, ensure_ascii=False),
            "mentions": [
                {"key": "@_user_1", "id": {"open_id": self.tenant.bot_id}, "name": "SupportPilot"}
            ],
        }
        if message.root_id:
            body |= {"root_id": message.root_id, "parent_id": message.root_id}
        sender = {"sender_id": {"open_id": message.sender}, "sender_type": "user"}
        return {"sender": sender, "message": body}

    async def click(
        self, user_id: str, card: ChatMessage, label: str, form: dict[str, str] | None = None
    ) -> Json:
        """Press a button of the card as it now stands, and return the toast."""
        return await self.act(user_id, card, self.action_of(card.buttons[label], form))

    @staticmethod
    def action_of(button: Json, form: dict[str, str] | None = None) -> Json:
        action = {"tag": "button", "value": button["behaviors"][0]["value"]}
        if button.get("form_action_type") == "submit":
            action |= {"name": button["name"], "form_value": form or {}}
        return action

    async def act(self, user_id: str, card: ChatMessage, action: Json) -> Json:
        event = {
            "operator": {"open_id": user_id},
            "token": f"c-{secrets.token_hex(16)}",
            "action": action,
            "host": "im_message",
            "context": {"open_message_id": card.id, "open_chat_id": card.chat_id},
        }
        card.clicks_in_flight += 1
        try:
            response = await self.push("card.action.trigger", event)
        except httpx.HTTPError:
            return {"type": "error", "content": "200341"}
        finally:
            card.clicks_in_flight -= 1
        if response.status_code != httpx.codes.OK:
            return {"type": "error", "content": "200671"}
        answer = response.json()
        if "card" in answer:
            card_rules.check(answer["card"]["data"])
            card.content = answer["card"]["data"]
        toast: Json = answer.get("toast", {})
        return toast

    async def push(self, kind: str, event: Json) -> httpx.Response:
        is_click, now = kind == "card.action.trigger", time.time()
        header = {
            "event_id": secrets.token_hex(16),
            "event_type": kind,
            "create_time": str(int(now * (1_000_000 if is_click else 1000))),
            "token": self.tenant.verification_token,
            "app_id": self.tenant.app_id,
        }
        envelope = {"schema": "2.0", "header": header, "event": event}
        if self.callback_url is None:
            return await self._over_connection(json.dumps(envelope).encode())
        body = self._encrypt(envelope)
        go_time = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f} +0000 UTC m=+4321.000000001"
        stamp, nonce = go_time if is_click else str(int(now)), str(secrets.randbelow(10**9))
        signed = (stamp + nonce + self.tenant.encrypt_key).encode() + body
        headers = {
            "Content-Type": "application/json;charset=utf-8",
            "X-Lark-Request-Timestamp": stamp,
            "X-Lark-Request-Nonce": nonce,
            "X-Lark-Signature": hashlib.sha256(signed).hexdigest(),
        }
        return await self.http.post(self.callback_url, content=body, headers=headers)

    async def _over_connection(self, payload: bytes) -> httpx.Response:
        """Sent in two parts, as a large event is. The answer is given the shape of an HTTP one."""
        frame_id, half = secrets.token_hex(8), len(payload) // 2
        headers = {"type": "event", "message_id": frame_id, "sum": "2", "trace_id": frame_id}
        parts = enumerate((payload[:half], payload[half:]))
        frames = (
            Frame(DATA, headers | {"seq": str(seq)}, part, service=SERVICE).encode()
            for seq, part in parts
        )
        ack = await self.tenant.sockets.push(frame_id, *frames)
        content = base64.b64decode(ack["data"]) if ack.get("data") else b"{}"
        return httpx.Response(ack["code"], content=content, request=httpx.Request("POST", "/"))

    def _encrypt(self, envelope: Json) -> bytes:
        plain, iv = json.dumps(envelope).encode(), secrets.token_bytes(16)
        padding = 16 - len(plain) % 16
        key = hashlib.sha256(self.tenant.encrypt_key.encode()).digest()
        cipher = Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor()
        sealed = iv + cipher.update(plain + bytes([padding]) * padding) + cipher.finalize()
        return json.dumps({"encrypt": base64.b64encode(sealed).decode()}).encode()
