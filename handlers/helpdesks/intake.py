"""What each post on a helpdesk means for us, whether a webhook brought it or a poll."""

from datetime import datetime
from typing import Literal

from db import helpdesks, outbox, prompts, tickets
from db.connection import Connection
from db.outgoing import HelpdeskNote
from db.records import Actor, HelpdeskName, Ticket
from handlers.helpdesks import mail
from handlers.helpdesks.posts import Conversation, Post
from handlers.settings import Config

Verdict = Literal["accepted", "duplicate", "ignored"]


async def take_in(
    conn: Connection,
    config: Config,
    helpdesk: HelpdeskName,
    conversation: Conversation,
    since: datetime | None = None,
) -> Verdict:
    """Call it in a transaction, so that no question is run before a later reply is known of.

    What customers wrote before `since` is history, and is not answered.
    """
    posts = [post for post in conversation.posts if post.is_public]
    if not posts:
        return "ignored"
    ticket = await tickets.of_helpdesk(
        conn, helpdesk, conversation.id, conversation.subject, conversation.requester
    )
    unseen = await helpdesks.mark_seen(conn, helpdesk, [post.id for post in posts])
    verdict: Verdict = "ignored" if unseen else "duplicate"
    for post in (each for each in posts if each.id in unseen):
        if post.author == "staff":
            await _hear_staff(conn, ticket, post)
        elif conversation.is_with_a_person or (since and post.at and post.at < since):
            continue
        elif post.author == "machine" or mail.reads_as_automatic("", post.text, post.email):
            # We may be wrong about it, so it is left where people will see it.
            cause = f"unanswered:{helpdesk}:{post.id}"
            await outbox.add(conn, HelpdeskNote(hands_over=True), cause=cause, ticket_id=ticket.id)
        else:
            await _hear_customer(conn, config, ticket, post)
            verdict = "accepted"
    return verdict


async def _hear_customer(conn: Connection, config: Config, ticket: Ticket, post: Post) -> None:
    is_proven = post.proof == "signed_in" or (post.proof == "mail" and config.replies.trust_mail)
    await tickets.receive_from_customer(
        conn,
        source=ticket.source,
        delivery_id=post.id,
        external_id=ticket.external_id,
        subject=ticket.subject,
        body=post.text,
        # Without the requester's address to compare it with, another's would become the ticket's.
        email=post.email if post.author == "requester" or ticket.email else None,
        verified=is_proven and post.author == "requester",
    )


async def _hear_staff(conn: Connection, ticket: Ticket, post: Post) -> None:
    """Ours are known by their text, since an echo can come before we have learnt their id."""
    if not await helpdesks.is_ours(conn, ticket.id, post.id, post.text):
        by = Actor(post.name[:100] or ticket.source, f"{ticket.source}:{post.id}")
        if ticket.taken_by is None:
            await prompts.take_over(conn, ticket.id, by)
        await prompts.drop_drafts(conn, ticket.id, by)
