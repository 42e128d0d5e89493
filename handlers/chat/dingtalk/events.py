"""Turns DingTalk's messages and card callbacks into mentions and clicks, from either transport."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasGenerator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from cards import dingtalk as dingtalk_cards
from cards.wording import Phrasebook
from db.audit import audit_log
from db.core.text import storable
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets.attachments import Attachment
from db.tickets.tickets import Thread
from handlers.approvals import clicks
from handlers.approvals.clicks import Click
from handlers.chat import mentions, quotes
from handlers.chat.dingtalk.content import (
    attachments_in,
    pieces_of,
    quoted_text,
    unpacked,
    without_robot,
)
from handlers.chat.events import Colleague, Mention
from handlers.chat.quotes import UnreadQuote
from handlers.context import Context
from handlers.http.bodies import Key, Text, json_object

log = logging.getLogger(__name__)

Json = dict[str, Any]

_NOT_A_DECISION = ("user_cancel", "fromConfig")


@dataclass(frozen=True, slots=True)
class App:
    corp_id: str
    uses_form: bool
    robot_name: str = ""


class _Payload(BaseModel):
    model_config = ConfigDict(alias_generator=AliasGenerator(validation_alias=to_camel))


class _Mentioned(_Payload):
    dingtalk_id: str | None = None
    staff_id: Text | None = None


class _Message(_Payload):
    msg_id: Key
    conversation_id: Key
    conversation_type: str | int
    sender_staff_id: Key | None = None
    sender_corp_id: str | None = None
    sender_nick: Text | None = None
    conversation_title: Text | None = None
    chatbot_corp_id: Text | None = None
    chatbot_user_id: str | None = None
    is_in_at_list: bool = True
    at_users: list[_Mentioned] | None = None
    session_webhook: Text | None = None
    session_webhook_expired_time: int | None = Field(None, ge=0, lt=10**14)
    original_process_query_key: Key | None = None
    error_message: Any = None
    msgtype: Any = None
    text: Json | None = None
    content: Annotated[Any, BeforeValidator(unpacked)] = None
    rich_text: Any = None  # an older place for rich text

    @property
    def is_direct(self) -> bool:
        return str(self.conversation_type) == "1"

    @property
    def is_forward(self) -> bool:
        return bool(self.msgtype == "chatRecord")

    @property
    def quote(self) -> Json:
        """It is under `text` on a plain message, and under `content` on rich text."""
        under_text = _object(self.text).get("repliedMsg")
        return _object(under_text or _object(self.content).get("repliedMsg"))

    @property
    def quotes_the_bot(self) -> bool:
        author = self.quote.get("senderId")
        is_the_robot = author is not None and author == self.chatbot_user_id
        return is_the_robot or bool(self.original_process_query_key)


class _Callback(_Payload):
    out_track_id: Key
    corp_id: str
    user_id: Key
    content: str


async def receive_message(context: Context, app: App, payload: Json) -> None:
    """Raises ValueError if it cannot be read."""
    message = _Message.model_validate(payload)
    if message.error_message and not (message.text or message.content):
        await _report_spent_quota(context)
    elif message.is_direct or message.is_in_at_list:
        await _receive(context, message, read_mention(app, payload))


async def _receive(context: Context, message: _Message, mention: Mention) -> None:
    has_quote = message.is_forward or (message.quote and not message.quotes_the_bot)
    was_read = mention.quoted or any(each.is_quoted for each in mention.attachments)
    is_unread = has_quote and not was_read
    if is_unread and await quotes.is_wanted(context, mention, mention.replies_to):
        await quotes.receive_without(context, mention, UnreadQuote(mention.message_id))
    else:
        await mentions.receive(context, mention)


async def receive_click(context: Context, app: App, payload: Json) -> Json:
    """Raises ValueError if it cannot be read."""
    say = context.config().say
    click = read_click(payload, say)
    if click is None:
        return {}
    if payload["corpId"] != app.corp_id:  # the same user id is another person there
        async with context.db.connection() as conn:
            await audit_log.record(
                conn, "click.refused", actor=click.account, why="other_organisation"
            )
        return {}

    toast, card = await clicks.receive(context, click)
    if toast.tone == "error":
        # A card has no toast of ours. Once for each reason, to spare the quota.
        notice = Notice(text=toast.text, to=Thread("dingtalk", f"user:{click.user_id}"))
        async with context.db.transaction() as conn:
            cause = f"refused:{click.card_id[:100]}:{click.user_id[:100]}:{toast.text}"
            await deliveries.add(conn, notice, cause=cause, ticket_id=None)
    return dingtalk_cards.click_answer(card, say, as_form=app.uses_form)


def read_mention(app: App, payload: Json) -> Mention:
    message = _Message.model_validate(payload)
    # The app has no corp_id only during set-up, which learns it from a message.
    is_ours = message.sender_corp_id in (None, app.corp_id or message.chatbot_corp_id)
    user_id = (message.sender_staff_id or "") if is_ours else ""
    direct = message.is_direct
    quote = message.quote
    known_as = (quote.get("msgId"), message.original_process_query_key)
    quoted = quoted_text(message.content if message.is_forward else quote.get("content"))
    quoted = storable(quoted.strip())
    expiry = message.session_webhook_expired_time
    return Mention(
        message_id=message.msg_id,
        thread=Thread(
            "dingtalk",
            f"user:{user_id}" if direct else message.conversation_id,
            message.msg_id,
            message.session_webhook,
            datetime.fromtimestamp(expiry / 1000, UTC) if expiry else None,
        ),
        user_id=user_id,
        text=storable(_own_words(app, message).strip()),
        direct=direct,
        quoted="" if message.quotes_the_bot else quoted,
        replies_to=tuple(storable(each) for each in known_as if isinstance(each, str)),
        bots_words=quoted if message.quotes_the_bot else "",
        attachments=_attachments(message),
        mentioned=tuple(
            Colleague(each.staff_id)
            for each in message.at_users or ()
            if each.staff_id and each.dingtalk_id != message.chatbot_user_id
        ),
        user_name=message.sender_nick or "",
        chat_name=message.conversation_title or "",
        organisation=message.chatbot_corp_id or "",
    )


def _attachments(message: _Message) -> tuple[Attachment, ...]:
    body = [message.content, message.rich_text]
    own = attachments_in(body, message.msgtype, is_quoted=message.is_forward)
    quote = {} if message.quotes_the_bot else message.quote
    return (*own, *attachments_in(quote, None, is_quoted=True))


def _own_words(app: App, message: _Message) -> str:
    if message.text and "content" in message.text:  # DingTalk has removed the robot's @name
        return str(message.text["content"] or "")
    if message.is_forward:
        return ""
    pieces = list(pieces_of([message.content, message.rich_text]))
    first = message.at_users[0].dingtalk_id if message.at_users else None
    is_named_first = first is not None and first == message.chatbot_user_id
    return without_robot(pieces, app.robot_name, is_named_first=is_named_first)


def read_click(payload: Json, say: Phrasebook) -> Click | None:
    """None for a tap that decides nothing."""
    callback = _Callback.model_validate(payload)
    private = _object(json_object(callback.content).get("cardPrivateData"))
    params = _object(private.get("params"))
    form = _object(params.get("form"))
    decision = form.get("decision")
    if not decision and any(name in params for name in _NOT_A_DECISION):
        return None
    action_ids = private.get("actionIds")
    pressed = (
        _object(decision).get("value")
        or decision
        or params.get("id")
        or params.get("action")
        or (action_ids[0] if isinstance(action_ids, list) and action_ids else "")
    )
    token, _, preset = storable(str(pressed)).partition(":")
    presets = dict(zip("0123456789", say.section("reject_reason").values(), strict=False))
    typed = form.get("reason") or presets.get(preset, "")
    return Click("dingtalk", callback.out_track_id, callback.user_id, token, storable(str(typed)))


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


async def _report_spent_quota(context: Context) -> None:
    log.error("DingTalk sent a message without its text: the organisation's monthly quota is spent")
    config = context.config()
    text = config.say("notice.quota_spent")
    notice = Notice(text=text, to="support", for_robots=True)
    async with context.db.transaction() as conn:
        cause = f"quota:{datetime.now(config.timezone).date()}"
        await deliveries.add(conn, notice, cause=cause, ticket_id=None)
