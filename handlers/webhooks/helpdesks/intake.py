"""What each post on a helpdesk means for us, whether a webhook brought it or a poll."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import uuid4

from agent.language.patterns import may_want_money
from db.approvals import interactions
from db.audit import audit_log
from db.audit.actors import Actor
from db.billing.customers import address_of
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import HelpdeskNote
from db.refunds import refunds
from db.tickets import helpdesks, messages, tickets, turns
from db.tickets.pictures import Picture
from db.tickets.tickets import Ticket
from handlers.settings import Config
from handlers.webhooks.helpdesks import mail
from handlers.webhooks.helpdesks.posts import Conversation, Post

Verdict = Literal["accepted", "duplicate", "ignored"]


async def take_in(
    conn: Connection,
    config: Config,
    helpdesk: str,
    conversation: Conversation,
    since: datetime | None = None,
) -> Verdict:
    """Call it in a transaction. What customers wrote before `since` is history."""
    ticket = await tickets.of_helpdesk(
        conn, helpdesk, conversation.id, conversation.subject, conversation.requester
    )
    unseen = await helpdesks.mark_seen(conn, helpdesk, [post.id for post in conversation.posts])
    posts = [post for post in conversation.posts if post.id in unseen and post.is_public]
    intake = _Intake(conn, config, ticket, conversation)
    await intake.check_requester()

    # Staff first, so that no question is run before it is known that someone has answered it.
    answered = -1
    for place, post in enumerate(posts):
        if post.author == "staff" and await intake.hear_staff(post):
            answered = place
    heard = [
        await intake.hear_customer(post, is_answered=place < answered)
        for place, post in enumerate(posts)
        if post.author != "staff" and not (since and post.at and post.at < since)
    ]
    return (
        "accepted"
        if any(heard)
        else "duplicate"
        if conversation.posts and not unseen
        else "ignored"
    )


@dataclass(frozen=True, slots=True)
class _Intake:
    conn: Connection
    config: Config
    ticket: Ticket
    conversation: Conversation

    async def check_requester(self) -> None:
        """What we know of the account is not for whoever reads the ticket now. A person decides."""
        ticket, now = self.ticket, self.conversation.requester
        if ticket.email and now and ticket.email.lower() != now.lower():
            await tickets.change_requester(self.conn, ticket.id, now)
            await self._leave_to_a_person(ticket.source, "requester")
            await self._note("note_requester", f"requester:{uuid4()}", hands_over=True)

    async def hear_staff(self, post: Post) -> bool:
        """Whether a person wrote it. Our own echo can come before we have learnt its id."""
        if await helpdesks.is_ours(self.conn, self.ticket.id, post.id, post.text):
            return False
        by = await self._leave_to_a_person(post.name[:100] or self.ticket.source, post.id)
        await interactions.person_replied(self.conn, self.ticket.id, post.text, by)
        await audit_log.record(
            self.conn,
            "ticket.agent_replied",
            actor=by.name,
            ticket_id=self.ticket.id,
            personal=post.text[:2000],
        )
        return True

    async def hear_customer(self, post: Post, *, is_answered: bool) -> bool:
        """Whether the agent is to read it."""
        conn, ticket, conversation = self.conn, self.ticket, self.conversation
        if post.author == "machine" or (
            post.is_mail and mail.reads_as_automatic("", post.text, post.email)
        ):
            # We may be wrong. If nothing else has been said here, people have to see it.
            is_alone = await turns.last_turn(conn, ticket.id) is None and not ticket.taken_by
            hands_over = is_alone and not (is_answered or conversation.is_closed)
            await self._note("note_machine", f"machine:{ticket.id}", hands_over=hands_over)
            return False
        if is_answered or conversation.is_with_a_person or conversation.is_closed:
            # It is not ours to answer, but it may withdraw a refund that would otherwise be paid.
            if not any(
                each.state == "pending" for each in await refunds.of_ticket(conn, ticket.id)
            ):
                return False
            await self._leave_to_a_person(ticket.source, post.id)

        is_proven = post.proof == "signed_in" or (
            post.proof == "mail" and self.config.replies.trust_mail
        )
        received = messages.FromCustomer(
            source=ticket.source,
            delivery_id=post.id,
            external_id=ticket.external_id,
            subject=ticket.subject,
            body=post.text,
            pictures=[Picture(to_fetch=each) for each in post.pictures],
            goes_first=may_want_money(f"{ticket.subject} {post.text}"),
            # With no requester's address to compare it with, another's would become the ticket's.
            email=address_of(post.email) if post.author == "requester" or ticket.email else None,
            verified=is_proven and post.author == "requester",
        )
        (is_new,) = await messages.receive_from_customers(conn, [received])
        return is_new

    async def _leave_to_a_person(self, name: str, post_id: str) -> Actor:
        by = Actor(name, f"{self.ticket.source}:{post_id}")
        if (await tickets.ticket(self.conn, self.ticket.id)).taken_by is None:
            await interactions.take_over(self.conn, self.ticket.id, by)
        return by

    async def _note(self, sentence: str, cause: str, *, hands_over: bool) -> None:
        text = self.config.say(f"notice.{sentence}")
        note = HelpdeskNote(text=text, moves="to_people" if hands_over else None)
        await deliveries.add(self.conn, note, cause=cause, ticket_id=self.ticket.id)
