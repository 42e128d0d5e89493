"""People typing and clicking, delivered over the robot's connection."""

import asyncio
import json
import secrets
import time
from dataclasses import dataclass

from bot.sandbox.chat import Json
from bot.sandbox.wecom.organisation import Callback, Organisation, WeComMessage, words_on


@dataclass
class WeComPeople:
    org: Organisation
    own_url: str

    async def mention(
        self, user_id: str, chat_id: str, text: str, thread: WeComMessage | None = None
    ) -> WeComMessage:
        """There are no threads, so replying in one means quoting: the words, with no id."""
        typed = self._typed(chat_id, text)
        content = _text(typed)
        if thread:
            content["quote"] = _text(thread.own_text.replace("**", ""))
        return await self.send(user_id, chat_id, typed, content)

    async def show(
        self,
        user_id: str,
        chat_id: str,
        text: str,
        content: bytes,
        *,
        name: str = "",
        quoted: bool = False,
    ) -> WeComMessage:
        """A picture, or a file if it has a name. A file is sent bare, or else has to be quoted."""
        kind, is_direct = "file" if name else "image", chat_id.startswith("user:")
        attached = {"msgtype": kind, kind: self.org.files.put(self.own_url, content, name)}
        typed = self._typed(chat_id, text)
        if is_direct and not (text or quoted):
            message = attached
        elif quoted or name:
            message = _text(typed) | {"quote": attached}
        else:
            message = {"msgtype": "mixed", "mixed": {"msg_item": [_text(typed), attached]}}
        return await self.send(user_id, chat_id, f"{typed} [{name or '图片'}]", message)

    async def send(self, user_id: str, chat_id: str, shown: str, content: Json) -> WeComMessage:
        """A message of any type. `shown` is how it looks in the chat."""
        message = self.org.add(WeComMessage(chat_id, user_id, {"text": shown}))
        self.org.heard_in.add(chat_id)
        body = self._about(user_id, chat_id) | {"msgid": message.id} | content
        await self.push("aibot_msg_callback", body, Callback(chat_id))
        return message

    async def click(
        self, user_id: str, card: WeComMessage, label: str, form: dict[str, str] | None = None
    ) -> Json:
        """There is no toast, so success means that the card changed for everyone."""
        seen = card.seen_by(user_id)
        key = next(each["key"] for each in seen["button_list"] if each["text"] == label)
        pressed = {"card_type": seen["card_type"], "event_key": key, "task_id": seen["task_id"]}
        if selection := seen.get("button_selection"):
            ids = {each["text"]: each["id"] for each in selection["option_list"]}
            chosen = ids[form["reason"]] if form else next(iter(ids.values()))
            item = {
                "question_key": selection["question_key"],
                "option_ids": {"option_id": [chosen]},
            }
            pressed["selected_items"] = {"selected_item": [item]}
        body = self._about(user_id, card.chat_id) | {
            "msgid": secrets.token_urlsafe(12),
            "create_time": int(time.time()),
            "msgtype": "event",
            "event": {"eventtype": "template_card_event", "template_card_event": pressed},
        }
        callback = Callback(card.chat_id, self.org.messages[card.id])
        await self.push("aibot_event_callback", body, callback)
        await asyncio.wait([callback.update], timeout=self.org.seconds_to_update)
        if not callback.update.done():
            return {"type": "error"}
        update = callback.update.result()
        kind = "error" if update.get("userids") else "success"
        return {"type": kind, "shown": words_on(update["template_card"])}

    async def push(self, name: str, body: Json, callback: Callback) -> None:
        """Nothing acknowledges it. A person waits for the robot to be there, as WeCom would not."""
        async with asyncio.timeout(30):
            while (socket := self.org.socket) is None:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        request_id = secrets.token_urlsafe(16)
        callback.at = time.monotonic()
        self.org.callbacks[request_id] = callback
        frame = {"cmd": name, "headers": {"req_id": request_id}, "body": body}
        await socket.send_text(json.dumps(frame))

    def _typed(self, chat_id: str, text: str) -> str:
        return text if chat_id.startswith("user:") else f"@{self.org.robot_name}\u2005{text}"

    def _about(self, user_id: str, chat_id: str) -> Json:
        is_direct = chat_id.startswith("user:")
        where = {"chattype": "single"} if is_direct else {"chattype": "group", "chatid": chat_id}
        return {"aibotid": self.org.bot_id, "from": {"userid": user_id}, **where}


def _text(content: str) -> Json:
    return {"msgtype": "text", "text": {"content": content}}
