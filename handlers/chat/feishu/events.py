"""Turns an authentic Feishu event into a mention or a click, whichever transport brought it."""

import logging
import re
from dataclasses import replace
from typing import Any, Protocol

from pydantic import BaseModel, ValidationError

from cards import feishu as feishu_cards
from db.core.text import storable
from db.tickets.attachments import Attachment
from db.tickets.tickets import Thread
from handlers.approvals import clicks
from handlers.approvals.clicks import Click
from handlers.chat import mentions, quotes
from handlers.chat.events import Colleague, Mention
from handlers.chat.feishu.content import attachments_of, text_of
from handlers.chat.quotes import UnreadQuote
from handlers.context import Context
from handlers.http.bodies import Key, Text
from handlers.http.errors import faults_in

log = logging.getLogger(__name__)

MESSAGE = "im.message.receive_v1"
CLICK = "card.action.trigger"


class LookupFailed(Exception):
    """Its message is fit to show to staff."""


class Lookups(Protocol):
    """What an event does not carry, and Feishu has to be asked for."""

    @property
    def app_id(self) -> str: ...

    async def own_id(self) -> str: ...

    async def message(self, message_id: str) -> list[dict[str, Any]]:
        """Raises LookupFailed."""


_PLACEHOLDER = re.compile(r"@_user_\d+")  # in one pass, since @_user_1 begins @_user_10


class _UserId(BaseModel):
    open_id: Key


class _MentionedId(BaseModel):
    open_id: Key | None = None


class _Mentioned(BaseModel):
    key: str
    id: _MentionedId | None = None
    name: Text | None = None
    mentioned_type: str | None = None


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
    content: str | None = None


class _Author(BaseModel):
    id: str | None = None
    sender_type: str | None = None


class _Fetched(BaseModel):
    message_id: Key | None = None
    msg_type: str = ""
    body: _Body | None = None  # a recalled message has none
    sender: _Author | None = None

    @property
    def text(self) -> str:
        return text_of(self.msg_type, (self.body and self.body.content) or "")

    def attachments(self, asked_for: str) -> list[Attachment]:
        content, holder = (self.body and self.body.content) or "", self.message_id or asked_for
        return list(attachments_of(holder, self.msg_type, content, is_quoted=True))

    def may_be_from(self, app_id: str) -> bool:
        """Our own cards are full of refunds and customers, and must not be read as requests."""
        author = self.sender or _Author()
        return author.sender_type != "user" and author.id in (None, "", app_id)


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
            await _receive(context, lookups, mention, event)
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
        token=storable(str(token or action.name)),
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
    own_keys = {each.key for each in mentioned if each.id and each.id.open_id == bot}
    direct = message.chat_type == "p2p"
    if not direct and not own_keys:
        return None

    text, quoted = text_of(message.message_type, message.content), ""
    if message.message_type == "interactive":  # forwarded: nobody types a card
        text, quoted = "", _without_mentions(text)
    names = {each.key: "" if each.key in own_keys else f"@{each.name or ''}" for each in mentioned}
    text = _PLACEHOLDER.sub(lambda found: names.get(found[0], found[0]), text)
    return Mention(
        message_id=message.message_id,
        thread=Thread("feishu", message.chat_id, message.root_id or message.message_id),
        user_id=parsed.sender.sender_id.open_id,
        text=storable(text.strip()),
        direct=direct,
        quoted=quoted,
        is_threaded=not direct,
        replies_to=(message.parent_id,) if message.parent_id else (),
        mentioned=tuple(
            Colleague(each.id.open_id, each.name or "")
            for each in mentioned
            if each.id and each.id.open_id and each.key not in own_keys
            if each.mentioned_type != "bot"
        ),
        attachments=tuple(
            attachments_of(message.message_id, message.message_type, message.content)
        ),
    )


async def _receive(context: Context, lookups: Lookups, mention: Mention, event: object) -> None:
    """Adds what is in the message that it replies to or forwards, unless we have seen that."""
    message = _MessageEvent.model_validate(event).message
    source = message.message_id if message.message_type == "merge_forward" else message.parent_id
    if source is None or not await quotes.is_wanted(context, mention, [source]):
        return await mentions.receive(context, mention)
    try:
        items = [_Fetched.model_validate(each) for each in await lookups.message(source)]
    except LookupFailed as failure:
        return await quotes.receive_without(context, mention, UnreadQuote(source, str(failure)))
    theirs = [each for each in items if not each.may_be_from(lookups.app_id)]
    words = _without_mentions("\n".join(each.text for each in theirs))
    attached = [found for each in theirs for found in each.attachments(source)]
    if theirs and not (words or attached):
        return await quotes.receive_without(context, mention, UnreadQuote(source))
    quoted = "\n".join(filter(None, [mention.quoted, words]))
    whole = replace(mention, quoted=quoted, attachments=(*mention.attachments, *attached))
    return await mentions.receive(context, whole)


def _without_mentions(text: str) -> str:
    return str(storable(_PLACEHOLDER.sub("", text).strip()))
