"""Zendesk. Its events carry no address and no flags, so each is only a cue to read the comments."""

import base64
import hmac
import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime

from agent.language.html import text_of
from handlers.http.bodies import Text, is_same
from handlers.webhooks.helpdesks.pictures import is_a_logo, picture
from handlers.webhooks.helpdesks.posts import Address, Author, Conversation, Cue, Id, Payload, Post

# Zendesk signs tests of a webhook that has not been saved with this, and publishes it.
PUBLIC_TEST_SECRET = base64.b64encode(b"this_secret_is_for_testing_only").decode()

_CUES = ("zen:event-type:ticket.created", "zen:event-type:ticket.comment_added")
_MADE_BY_A_MACHINE, _ON_THEIR_BEHALF = 4, 11


class _Named(Payload):
    id: Id


class _NewComment(_Named):
    is_public: bool = True


class _Change(Payload):
    comment: _NewComment | None = None


class _Event(Payload):
    detail: _Named
    event: _Change | None = None


class _Ticket(_Named):
    subject: Text | None = None
    status: str
    requester_id: str | None = None


class _User(_Named):
    name: Text | None = None
    email: Address | None = None
    role: str = "end-user"


class _Identity(Payload):
    type: str
    value: Text | None = None
    verified: bool | None = None


class _Metadata(Payload):
    """An ordinary comment has neither of these."""

    trusted: bool | None = None
    flags: list[int] | None = None


class _Via(Payload):
    channel: str = ""


class _Attachment(Payload):
    content_url: Text | None = None
    file_name: Text | None = None
    content_type: Text | None = None
    size: int | None = None
    inline: bool | None = None


class _Comment(_Named):
    author_id: str
    public: bool
    body: Text | None = None
    html_body: Text | None = None
    metadata: _Metadata = _Metadata()
    via: _Via = _Via()
    attachments: list[_Attachment] | None = None
    created_at: AwareDatetime


def is_authentic(secret: str, headers: Mapping[str, str], body: bytes, window: int) -> bool:
    stamp = headers.get("x-zendesk-webhook-signature-timestamp", "")
    try:
        is_fresh = abs(time.time() - datetime.fromisoformat(stamp).timestamp()) <= window
    except (ValueError, OverflowError):
        return False
    expected = base64.b64encode(hmac.digest(secret.encode(), stamp.encode() + body, "sha256"))
    return is_fresh and is_same(headers.get("x-zendesk-webhook-signature"), expected.decode())


def read_event(payload: dict[str, Any]) -> Cue | None:
    if payload.get("type") not in _CUES:
        return None
    event = _Event.model_validate(payload)
    comment = event.event.comment if event.event else None
    if comment is None:
        return Cue(event.detail.id)
    return Cue(event.detail.id, comment.id) if comment.is_public else None


def read_conversation(
    raw_ticket: object, comments: list[Any], users: list[Any], identities: list[Any]
) -> Conversation:
    """`identities` are the requester's."""
    ticket = _Ticket.model_validate(raw_ticket)
    by_id = {user.id: user for user in map(_User.model_validate, users)}
    requester = by_id.get(ticket.requester_id or "")
    is_confirmed = _has_confirmed_address(requester, identities)
    posts = (
        _post(ticket, comment, by_id.get(comment.author_id), is_confirmed)
        for comment in map(_Comment.model_validate, comments)
    )
    return Conversation(
        id=ticket.id,
        subject=ticket.subject or "",
        requester=requester.email if requester else None,
        posts=tuple(posts),
        is_closed=ticket.status in ("solved", "closed"),
    )


def _has_confirmed_address(user: _User | None, identities: list[Any]) -> bool:
    """A user's own `verified` will not do: it may be about their phone, or another address."""
    confirmed = {
        each.value.lower()
        for each in map(_Identity.model_validate, identities)
        if each.type == "email" and each.verified and each.value
    }
    return bool(user and user.email and user.email.lower() in confirmed)


def _post(ticket: _Ticket, comment: _Comment, user: _User | None, is_confirmed: bool) -> Post:
    flags = comment.metadata.flags or []
    author: Author = "requester" if comment.author_id == ticket.requester_id else "other"
    if user is None or _MADE_BY_A_MACHINE in flags:  # automations write as a user that is not one
        author = "machine"
    elif user.role != "end-user" or _ON_THEIR_BEHALF in flags:
        author = "staff"
    # No one field proves the address. The open web form takes any, and Zendesk then flags it.
    is_doubted = bool(flags) or comment.metadata.trusted is False
    is_their_own = author == "requester" and is_confirmed and not is_doubted
    channel = comment.via.channel if is_their_own else ""
    is_html = author != "staff" and comment.html_body
    text = text_of(comment.html_body or "") if is_html else comment.body or ""
    is_mail = comment.via.channel == "email"
    pictures = (
        found
        for each in comment.attachments or ()
        if not is_a_logo(each.size, is_inline=bool(each.inline), is_mail=is_mail, text=text)
        for found in picture(each.content_url or "", each.file_name, each.content_type)
    )
    return Post(
        id=comment.id,
        author=author,
        text=text,
        is_public=comment.public,
        email=user.email if user else None,
        proof="signed_in" if channel == "web" else "mail" if channel == "email" else None,
        is_mail=is_mail,
        name=(user and user.name) or "",
        at=comment.created_at,
        pictures=tuple(pictures),
    )
