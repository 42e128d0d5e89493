"""Turns DingTalk's messages and card callbacks into mentions and clicks, from either transport."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import AliasGenerator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from cards import dingtalk as dingtalk_cards
from cards.wording import Phrasebook
from db.audit import audit_log
from db.core.text import storable
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets.tickets import Thread
from handlers.approvals import clicks
from handlers.approvals.clicks import Click
from handlers.chat import mentions
from handlers.chat.events import Mention
from handlers.context import Context
from handlers.http.bodies import Key, Text, json_object

log = logging.getLogger(__name__)

Json = dict[str, Any]

_OWN_MENTION = re.compile(r"^\s*@\S+")
_NOT_A_DECISION = ("user_cancel", "fromConfig")


@dataclass(frozen=True, slots=True)
class App:
    corp_id: str
    uses_form: bool


class _Payload(BaseModel):
    model_config = ConfigDict(alias_generator=AliasGenerator(validation_alias=to_camel))


class _Message(_Payload):
    msg_id: Key
    conversation_id: Key
    conversation_type: str | int
    sender_staff_id: Key | None = None
    sender_corp_id: str | None = None
    chatbot_user_id: str | None = None
    is_in_at_list: bool = True
    session_webhook: Text | None = None
    session_webhook_expired_time: int | None = Field(None, ge=0, lt=10**14)
    original_process_query_key: Key | None = None
    error_message: Any = None
    text: Json | None = None
    content: Any = None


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
    elif message.is_in_at_list:
        await mentions.receive(context, read_mention(app, payload))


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
    is_ours = message.sender_corp_id in (None, app.corp_id)
    user_id = (message.sender_staff_id or "") if is_ours else ""
    direct = str(message.conversation_type) == "1"

    if message.text:
        text = str(message.text.get("content") or "")
    else:  # here the robot's @name may still be in front
        text = "".join(_texts_in(message.content))
        text = text if direct else _OWN_MENTION.sub("", text)
    quote = (message.text or {}).get("repliedMsg")
    quote = quote if isinstance(quote, dict) else {}
    known_as = (quote.get("msgId"), message.original_process_query_key)
    quotes_the_bot = bool(message.original_process_query_key) or (
        "senderId" in quote and quote["senderId"] == message.chatbot_user_id
    )
    quoted = storable("\n".join(_texts_in(quote.get("content"))).strip())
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
        text=storable(text.strip()),
        direct=direct,
        quoted="" if quotes_the_bot else quoted,
        replies_to=tuple(storable(each) for each in known_as if isinstance(each, str)),
        bots_words=quoted if quotes_the_bot else "",
    )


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
    token, _, preset = str(pressed).partition(":")
    presets = dict(zip("0123456789", say.section("reject_reason").values(), strict=False))
    typed = form.get("reason") or presets.get(preset, "")
    return Click("dingtalk", callback.out_track_id, callback.user_id, token, storable(str(typed)))


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _texts_in(node: object, depth: int = 0) -> Iterator[str]:
    """The text of rich text or of a quote, whose shapes are many and not documented."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list) and depth < 10:
        for item in node:
            yield from _texts_in(item, depth + 1)
    elif isinstance(node, dict) and depth < 10:
        for name in (
            "text",
            "content",
            "recognition",
            "richText",
            "cardContent",
            "children",
            "value",
        ):
            yield from _texts_in(node.get(name), depth + 1)


async def _report_spent_quota(context: Context) -> None:
    log.error("DingTalk sent a message without its text: the organisation's monthly quota is spent")
    config = context.config()
    text = config.say("notice.quota_spent")
    notice = Notice(text=text, to="support", for_robots=True)
    async with context.db.transaction() as conn:
        cause = f"quota:{datetime.now(config.timezone).date()}"
        await deliveries.add(conn, notice, cause=cause, ticket_id=None)
