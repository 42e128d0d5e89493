"""Turns an authentic Feishu event into a mention or a click, whichever transport brought it."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Protocol

from pydantic import BaseModel, ValidationError

from cards import feishu as feishu_cards
from db.core.text import storable
from db.tickets import tickets
from db.tickets.tickets import Thread
from handlers.approvals import clicks
from handlers.approvals.clicks import Click
from handlers.chat import mentions
from handlers.chat.events import Mention
from handlers.context import Context
from handlers.http.bodies import Key, Text, json_object
from handlers.http.errors import faults_in

log = logging.getLogger(__name__)

MESSAGE = "im.message.receive_v1"
CLICK = "card.action.trigger"


class Lookups(Protocol):
    """What an event does not carry, and Feishu has to be asked for."""

    async def own_id(self) -> str: ...
    async def message(self, message_id: str) -> list[dict[str, Any]]: ...


_PLACEHOLDER = re.compile(r"@_user_\d+")  # in one pass, since @_user_1 begins @_user_10


class _UserId(BaseModel):
    open_id: Key


class _Mentioned(BaseModel):
    key: str
    id: _UserId
    name: Text = ""


class _Sender(BaseModel):
    sender_id: _UserId
    sender_type: str


class _Message(BaseModel):
    message_id: Key
    root_id: Key | None = None
    parent_id: Key | None = None
    chat_id: Key
    chat_type: str
    message_type: str
    content: Text
    mentions: list[_Mentioned] | None = None


class _MessageEvent(BaseModel):
    sender: _Sender
    message: _Message


class _Body(BaseModel):
    content: str = ""


class _Fetched(BaseModel):
    msg_type: str = ""
    body: _Body = _Body()
    sender: dict[str, Any] = {}

    @property
    def is_from_a_person(self) -> bool:
        return self.sender.get("sender_type") == "user"


class _Action(BaseModel):
    value: Any = None
    name: Any = None
    form_value: dict[str, Any] | None = None


class _Card(BaseModel):
    open_message_id: Key


class _ClickEvent(BaseModel):
    operator: _UserId
    action: _Action
    context: _Card


async def dispatch(context: Context, lookups: Lookups, kind: str, event: object) -> dict[str, Any]:
    """Act on an event, and return the answer that Feishu is waiting for."""
    try:
        if kind == CLICK:
            return feishu_cards.click_answer(*await clicks.receive(context, read_click(event)))
        if kind != MESSAGE:
            log.info("Ignored a Feishu event of type %.80r", kind)
        elif mention := await read_mention(event, lookups):
            await mentions.receive(context, await _with_quote(context, lookups, mention, event))
    except ValidationError as error:
        # Sending it again would not help, so it is acknowledged all the same.
        log.warning("Could not read a Feishu %s event: %s", kind, faults_in(error))
    return {}


def read_click(event: object) -> Click:
    click = _ClickEvent.model_validate(event)
    action = click.action
    token = action.value.get("token") if isinstance(action.value, dict) else None
    form = action.form_value or {}
    return Click(
        platform="feishu",
        card_id=click.context.open_message_id,
        user_id=click.operator.open_id,
        token=str(token or action.name),
        typed=storable(feishu_cards.typed_in(form, feishu_cards.REASON_FIELD)),
        amount=storable(feishu_cards.typed_in(form, feishu_cards.AMOUNT_FIELD)),
    )


async def read_mention(event: object, lookups: Lookups) -> Mention | None:
    """None unless a person is speaking to the bot. @all does not count."""
    parsed = _MessageEvent.model_validate(event)
    message, mentioned = parsed.message, parsed.message.mentions or []
    if parsed.sender.sender_type != "user":
        return None
    bot = await lookups.own_id() if mentioned else None
    direct = message.chat_type == "p2p"
    if not direct and not any(each.id.open_id == bot for each in mentioned):
        return None

    names = {each.key: "" if each.id.open_id == bot else f"@{each.name}" for each in mentioned}
    text = _PLACEHOLDER.sub(
        lambda found: names.get(found[0], found[0]), _text_of(message.message_type, message.content)
    )
    return Mention(
        message_id=message.message_id,
        thread=Thread("feishu", message.chat_id, message.root_id or message.message_id),
        user_id=parsed.sender.sender_id.open_id,
        text=storable(text.strip()),
        direct=direct,
        is_threaded=not direct,
        replies_to=(message.parent_id,) if message.parent_id else (),
    )


async def _with_quote(
    context: Context, lookups: Lookups, mention: Mention, event: object
) -> Mention:
    """Adds the words of the message that it replies to or forwards, unless we have seen them."""
    message = _MessageEvent.model_validate(event).message
    source = message.message_id if message.message_type == "merge_forward" else message.parent_id
    if source is None or context.config().person("feishu", mention.user_id) is None:
        return mention
    async with context.db.connection() as conn:
        if await tickets.linked_to(conn, "feishu", [source]):
            return mention
    items = map(_Fetched.model_validate, await lookups.message(source))
    texts = (_text_of(each.msg_type, each.body.content) for each in items if each.is_from_a_person)
    return replace(mention, quoted=storable(_PLACEHOLDER.sub("", "\n".join(texts)).strip()))


def _text_of(kind: str, serialised: str) -> str:
    try:
        content = json_object(serialised)
    except ValueError:
        return ""
    if kind == "post":
        return "\n".join(filter(None, _lines_of_post(content)))
    return str(content.get("text", "")) if kind == "text" else ""


def _lines_of_post(post: dict[str, Any]) -> Iterator[str]:
    if "content" not in post:  # wrapped in a locale
        post = next((inner for inner in post.values() if isinstance(inner, dict)), {})
    yield str(post.get("title") or "")
    for paragraph in _items(post.get("content"), list):
        yield "".join(
            str(node.get("user_id" if node.get("tag") == "at" else "text") or "")
            for node in _items(paragraph, dict)
        )


def _items(values: object, kind: type) -> list[Any]:
    return [each for each in values if isinstance(each, kind)] if isinstance(values, list) else []
