"""Stops the bot from talking to another machine for ever, or to one sender all day."""

from hashlib import sha256

from agent.conversation.answer import Answer, hand_over
from agent.conversation.situation import Situation
from cards.wording import excerpt
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import Notice


def refusal(situation: Situation) -> Answer | None:
    """The answer to a message that is past a limit."""
    if situation.excess == "ticket":
        return hand_over(situation, "too_many_replies")
    if situation.excess == "sender":
        return Answer("escalated", situation.voice("too_many"))
    return None


async def report(conn: Connection, situation: Situation) -> None:
    """Once an hour for a sender, and not with a card for each of their tickets."""
    message, count = situation.message, situation.config.rates.messages_per_sender
    text = situation.tell_staff(
        "notice.too_many_from", sender=excerpt(message.email or ""), count=count
    )
    sender = sha256((message.email or "").lower().encode()).hexdigest()  # a cause is never erased
    cause = f"flood:{sender}:{message.received_at:%F %H}"
    await deliveries.add(conn, Notice(text=text, to="support"), cause=cause, ticket_id=None)
