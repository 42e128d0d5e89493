"""Chatwoot, as an agent bot: ours are the conversations that are `pending`."""

import hmac
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import AwareDatetime, Field

from handlers.http.bodies import Text, is_same
from handlers.webhooks.helpdesks import mail
from handlers.webhooks.helpdesks.pictures import picture
from handlers.webhooks.helpdesks.posts import Address, Author, Conversation, Id, Payload, Post

_WINDOW_SECONDS = 300


class _Sender(Payload):
    type: str = "contact"
    name: Text | None = None
    email: Address | None = None
    identifier: str | None = None


class _Meta(Payload):
    sender: _Sender = _Sender()
    hmac_verified: bool | None = None


class _Attributes(Payload):
    mail_subject: Text | None = None


class _Conversation(Payload):
    id: Id
    status: str
    meta: _Meta = _Meta()
    additional_attributes: _Attributes | None = None


class _Part(Payload):
    quoted: Text | None = None  # despite its name, the text without the quotes


class _Mail(Payload):
    sent_from: list[Address] | None = Field(None, alias="from")
    subject: Text | None = None
    auto_reply: bool | None = None
    text_content: _Part | None = None
    html_content: _Part | None = None


class _Content(Payload):
    email: _Mail | None = None


class _Attachment(Payload):
    file_type: Text | None = None
    data_url: Text | None = None


class _Message(Payload):
    id: Id
    content: Text | None = None
    content_attributes: _Content | None = None
    message_type: str  # a word in an event, and a number in an answer of the API
    private: bool = False
    sender: _Sender | None = None
    created_at: AwareDatetime
    attachments: list[_Attachment] | None = None


def is_authentic(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    stamp = headers.get("x-chatwoot-timestamp", "")
    if not (stamp.isascii() and stamp.isdigit() and len(stamp) == 10):
        return False
    expected = hmac.digest(secret.encode(), f"{stamp}.".encode() + body, "sha256").hex()
    is_fresh = abs(time.time() - int(stamp)) <= _WINDOW_SECONDS
    return is_fresh and is_same(headers.get("x-chatwoot-signature"), f"sha256={expected}")


def read_event(payload: dict[str, Any]) -> Conversation | None:
    # Not conversation_created, whose first message may be the inbox's own greeting.
    if payload.get("event") != "message_created":
        return None
    return read_conversation(payload.get("conversation"), [payload])


def read_conversation(raw_conversation: object, messages: list[Any]) -> Conversation:
    conversation = _Conversation.model_validate(raw_conversation)
    posts = (_post(conversation.meta, each) for each in map(_Message.model_validate, messages))
    return Conversation(
        id=conversation.id,
        subject=(conversation.additional_attributes or _Attributes()).mail_subject or "",
        requester=conversation.meta.sender.email,
        posts=tuple(filter(None, posts)),
        is_closed=conversation.status == "resolved",
        is_with_a_person=conversation.status != "pending",
    )


def _post(meta: _Meta, message: _Message) -> Post | None:
    sender, text = message.sender or _Sender(), message.content or ""
    if message.message_type in ("incoming", "0"):
        letter = message.content_attributes.email if message.content_attributes else None
        post = _from_mail(message, sender, letter) if letter else _from_chat(message, sender, meta)
        pictures = (
            found
            for each in message.attachments or ()
            for found in picture(each.data_url or "", each.data_url, each.file_type)
        )
        return replace(post, pictures=tuple(pictures))
    # Greetings, out-of-office texts and automations have no sender.
    if message.message_type in ("outgoing", "1") and message.sender:
        name, at = sender.name or "", message.created_at
        return Post(message.id, "staff", text, not message.private, name=name, at=at)
    return None


def _from_chat(message: _Message, sender: _Sender, meta: _Meta) -> Post:
    # A visitor can type any address. The site's HMAC vouches for the identifier alone.
    is_proven = meta.hmac_verified and (sender.identifier or "").lower() == (
        (sender.email or "@").lower()
    )
    return Post(
        id=message.id,
        author="requester",
        text=message.content or "",
        is_public=not message.private,
        email=sender.email,
        proof="signed_in" if is_proven else None,
        at=message.created_at,
    )


def _from_mail(message: _Message, sender: _Sender, letter: _Mail) -> Post:
    """Any mail in the thread has the conversation's contact as its sender, whoever wrote it.

    `from` can show that someone else wrote. It proves nothing: it holds Reply-To if there is one,
    which no mail server checks.
    """
    email = letter.sent_from[0] if letter.sent_from else None
    parts = (part.quoted for part in (letter.text_content, letter.html_content) if part)
    text = next(filter(None, parts), message.content or "")
    author: Author = (
        "requester" if (email or "@").lower() == (sender.email or "").lower() else "other"
    )
    if letter.auto_reply or mail.reads_as_automatic(letter.subject or "", "", email):
        author = "machine"
    return Post(message.id, author, text, email=email, is_mail=True, at=message.created_at)
