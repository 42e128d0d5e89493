"""Turns a smart robot's callbacks into mentions and clicks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import BaseModel, Field

from cards.wecom import buttons, markdown
from db.core.connection import Connection
from db.core.text import storable
from db.outbox import wecom_posts
from db.tickets.attachments import Attachment, Kind
from db.tickets.tickets import Thread
from handlers.approvals.clicks import Click
from handlers.chat import mentions, quotes
from handlers.chat.events import Mention
from handlers.chat.quotes import UnreadQuote
from handlers.context import Context
from handlers.http.bodies import Key, Text

Json = dict[str, Any]

_REPLIES_LAST = timedelta(hours=23)  # of 24
_AT_SOMEBODY = re.compile(r"(?<![A-Za-z0-9_.+*-])@\S+")  # and not an email address
_ABOUT_A_TICKET = re.compile(r"(?:工单|Ticket) \S{1,128}?[:：]")
_KINDS: dict[str, Kind] = {"image": "picture", "file": "file"}


class _Sender(BaseModel):
    userid: Key = Field(min_length=1)


class _Callback(BaseModel):
    sender: _Sender = Field(alias="from")
    chatid: Key | None = None  # only a group has one

    @property
    def chat_id(self) -> str:
        return self.chatid or f"user:{self.sender.userid}"


class _Message(_Callback):
    msgid: Key = Field(min_length=1)


class _Pressed(BaseModel):
    task_id: Key
    event_key: Text
    selected_items: Any = None


def chat_of(body: Json) -> Thread:
    """Raises ValueError if it cannot be read, as the others here do."""
    return Thread("wecom", _Callback.model_validate(body).chat_id)


async def receive_message(context: Context, robot_name: str, request_id: str, body: Json) -> None:
    mention = read_mention(robot_name, request_id, body)
    async with context.db.connection() as conn:
        if mention.quoted:
            mention = await _with_its_quote_known(conn, robot_name, mention)
        chat_id, code = mention.thread.chat_id, _code_of(_words(body))
        await wecom_posts.begin(conn, mention.message_id, chat_id, code, subject_id=None)
    has_words = mention.quoted or mention.replies_to or mention.bots_words
    was_read = has_words or any(each.is_quoted for each in mention.attachments)
    if body.get("quote") and not was_read and await quotes.is_wanted(context, mention, ()):
        await quotes.receive_without(context, mention, UnreadQuote(mention.message_id))
    else:
        await mentions.receive(context, mention)


def read_mention(robot_name: str, request_id: str, body: Json) -> Mention:
    message = _Message.model_validate(body)
    direct, until = not message.chatid, datetime.now(UTC) + _REPLIES_LAST
    return Mention(
        message_id=message.msgid,
        thread=Thread("wecom", message.chat_id, message.msgid, storable(request_id), until),
        user_id=message.sender.userid,
        text=_without_robot(_words(body), robot_name, is_mentioned=not direct),
        direct=direct,
        quoted=_words(body.get("quote")),
        attachments=(
            *_attachments(body, is_quoted=False),
            *_attachments(body.get("quote"), is_quoted=True),
        ),
    )


def read_click(body: Json) -> Click:
    event = _object(body.get("event"))
    # Real frames nest it, and the official SDK's types do not.
    pressed = _Pressed.model_validate(event.get("template_card_event") or event)
    token = pressed.event_key.removesuffix(buttons.TAKES_CHOICE)
    choice = _chosen(pressed.selected_items) if token != pressed.event_key else ""
    user_id = _Callback.model_validate(body).sender.userid
    return Click("wecom", pressed.task_id, user_id, token, storable(choice))


async def _with_its_quote_known(conn: Connection, robot_name: str, mention: Mention) -> Mention:
    """A quote has no id or sender. Ours is known by its code, and a colleague's by its words."""
    chat_id = mention.thread.chat_id
    code, words = markdown.read_back(mention.quoted)
    if code and (post_id := await wecom_posts.with_code(conn, chat_id, code)):
        return replace(mention, quoted="", bots_words=words, replies_to=(post_id,))
    if _ABOUT_A_TICKET.match(words):  # a client may cut a quote short, and the code off
        return replace(mention, quoted="", bots_words=words)
    if theirs := await wecom_posts.only_one_with_code(conn, chat_id, _code_of(mention.quoted)):
        quoted = _without_robot(mention.quoted, robot_name, is_mentioned=not mention.direct)
        return replace(mention, quoted=quoted, replies_to=(theirs,))
    return mention


def _code_of(words: str) -> str:
    """Too short to give the words away, and unlike any code that we print."""
    return "said:" + markdown.code_for("".join(words.split()))


def _parts(message: object) -> list[Json]:
    """A mixed message has several, and any other is its own one part."""
    items = _object(_object(message).get("mixed")).get("msg_item")
    return list(map(_object, items if isinstance(items, list) else [message]))


def _words(message: object) -> str:
    texts = (_object(part.get("text") or part.get("voice")) for part in _parts(message))
    lines = (text["content"] for text in texts if isinstance(text.get("content"), str))
    return str(storable("\n".join(lines).strip()))


def _attachments(message: object, *, is_quoted: bool) -> Iterator[Attachment]:
    for part in _parts(message):
        for name, kind in _KINDS.items():
            match part.get(name):
                case {"url": str(url), "aeskey": str(key)}:
                    handle = {"url": storable(url), "aeskey": storable(key)}
                    yield Attachment(kind, handle, is_quoted=is_quoted)


def _without_robot(text: str, name: str, *, is_mentioned: bool) -> str:
    """WeCom leaves the @name in. Unless it is known, it is the one that leads, or the only one."""
    if name and f"@{name}" in text:
        return text.replace(f"@{name}", "", 1).strip()
    found = list(_AT_SOMEBODY.finditer(text)) if is_mentioned else []
    if len(found) == 1 or (found and found[0].start() == 0):
        return (text[: found[0].start()] + text[found[0].end() :]).strip()
    return text


def _chosen(selected: object) -> str:
    match selected:
        case {"selected_item": [{"option_ids": {"option_id": [str(choice), *_]}}, *_]}:
            return "" if choice == buttons.NO_CHOICE else choice
    return ""


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
