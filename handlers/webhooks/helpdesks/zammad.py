"""Zammad. Nothing that it signs carries a time, so an article's id is remembered for ever."""

import hmac
import re
from collections.abc import Iterator, Mapping
from email.utils import parseaddr
from typing import Any

from pydantic import AwareDatetime, Field

from agent.language.html import text_of
from db.tickets.attachments import Attachment
from handlers.http.bodies import Text, is_same
from handlers.webhooks.helpdesks import mail
from handlers.webhooks.helpdesks.pictures import is_a_logo, picture
from handlers.webhooks.helpdesks.posts import Address, Author, Conversation, Id, Payload, Post


class _Customer(Payload):
    email: Address | None = None


class _Ticket(Payload):
    id: Id
    title: Text | None = None
    state: str = ""
    customer_id: str
    customer: _Customer
    article_ids: tuple[Id, ...] = ()


class _Preferences(Payload):
    is_automatic: bool | None = Field(None, alias="is-auto-response")


class _Headers(Payload):
    content_type: Text | None = Field(None, alias="Content-Type")
    mime_type: Text | None = Field(None, alias="Mime-Type")
    content_id: Text | None = Field(None, alias="Content-ID")


class _Attachment(Payload):
    id: Id
    filename: Text | None = None
    size: int | None = None
    preferences: _Headers | None = None


class _Article(Payload):
    id: Id
    type: str
    sender: str
    internal: bool
    sent_from: Text | None = Field(None, alias="from")
    subject: Text | None = None
    content_type: str = "text/plain"
    body: Text | None = None
    preferences: _Preferences | None = None
    created_by_id: str
    origin_by_id: str | None = None
    created_at: AwareDatetime
    attachments: list[_Attachment] | None = None


def is_authentic(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    expected = hmac.digest(secret.encode(), body, "sha1").hex()
    return is_same(headers.get("x-hub-signature"), f"sha1={expected}")


def read_event(payload: dict[str, Any]) -> Conversation | None:
    article = payload.get("article")
    return read_conversation(payload.get("ticket"), [article]) if article else None


def read_conversation(raw_ticket: object, articles: list[Any]) -> Conversation:
    ticket = _Ticket.model_validate(raw_ticket)
    parsed = [_Article.model_validate(each) for each in articles]
    return Conversation(
        id=ticket.id,
        subject=ticket.title or "",
        requester=ticket.customer.email or None,
        posts=tuple(_post(ticket, article) for article in parsed),
        is_closed=ticket.state in ("closed", "merged", "removed"),
        other_posts=tuple(set(ticket.article_ids) - {each.id for each in parsed}),
    )


def _post(ticket: _Ticket, article: _Article) -> Post:
    body, (name, address) = article.body or "", parseaddr((article.sent_from or "")[:500])
    is_requester = (article.origin_by_id or article.created_by_id) == ticket.customer_id
    email = ticket.customer.email if is_requester else address
    author: Author = "requester" if is_requester else "other"
    # An agent can write down a call, or anything else, as if the customer had.
    is_taken_down = (
        article.type != "email" and article.created_by_id != ticket.customer_id and is_requester
    )
    if article.sender != "Customer" or is_taken_down:
        author = "staff"
    elif (article.preferences and article.preferences.is_automatic) or mail.reads_as_automatic(
        article.subject or "", "", address
    ):
        author = "machine"
    # The web form files under any typed address, and looks just like a customer who signed in.
    is_mail = article.type == "email" and address.lower() == (email or "").lower()
    text = text_of(body) if article.content_type == "text/html" else body
    return Post(
        id=article.id,
        author=author,
        text=text,
        is_public=not article.internal and article.sender != "System",
        email=email or None,
        proof="mail" if is_mail else None,
        is_mail=article.type == "email",
        name=name or address,
        at=article.created_at,
        pictures=tuple(_pictures(ticket, article, text)),
    )


def _pictures(ticket: _Ticket, article: _Article, text: str) -> Iterator[Attachment]:
    """Only this article's own: a customer can write any address into its HTML."""
    path, listed = f"/ticket_attachment/{ticket.id}/{article.id}/", article.attachments or []
    for each in listed:
        headers = each.preferences or _Headers()
        is_inline, is_mail = bool(headers.content_id), article.type == "email"
        if not is_a_logo(each.size, is_inline=is_inline, is_mail=is_mail, text=text):
            media_type = headers.content_type or headers.mime_type
            yield from picture(path + each.id, each.filename, media_type)
    # Some releases leave a pasted picture out of that list.
    pasted = re.findall(rf'src="/api/v1{path}([0-9]{{1,20}})', article.body or "")
    known = {each.id for each in listed}
    for number in dict.fromkeys(pasted):
        if number not in known:
            yield from picture(path + number, None, "image")
