"""What a later turn, or the person who takes over, needs to know of the earlier ones."""

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from cards.wording import Phrasebook, excerpt
from db.billing import invoices
from db.billing.invoices import Subscription
from db.core.connection import Connection
from db.tickets import turns
from db.tickets.turns import Category

_SUMMARY_LINES = 8


def summary_after(situation: Situation, category: Category, answer: Answer) -> str:
    """A line for each turn. A long ticket keeps its first, which says what it is about."""
    say, last = situation.tell_staff, situation.last_turn
    lines = last.summary.splitlines() if last else []
    lines.append(
        say(
            "card.summary_line",
            words=excerpt(" ".join(situation.words.split()), 80),
            category=say(f"category.{category}"),
            outcome=say(f"outcome.{answer.outcome}"),
        )
    )
    if len(lines) > _SUMMARY_LINES:
        lines = [lines[0], "…", *lines[2 - _SUMMARY_LINES :]]
    return "\n".join(lines)


async def profile(conn: Connection, situation: Situation) -> str:
    """The customer's plans and latest other tickets."""
    say, customer = situation.tell_staff, situation.customer
    if customer is None:
        return ""
    lines = [
        subscription_line(say, each)
        for each in (await invoices.subscriptions_of(conn, customer.id))[-3:]
    ]
    lines += [
        say(
            "card.past_ticket_line",
            day=each.opened_on,
            words=excerpt(" ".join(each.first_message.split()), 40),
        )
        for each in await turns.past_tickets(conn, customer.id, situation.ticket, 3)
    ]
    return "\n".join(lines)


def subscription_line(say: Phrasebook, subscription: Subscription) -> str:
    return say(
        "card.subscription_line",
        plan=say.term("plan", subscription.plan),
        cycle=say.term("cycle", subscription.billing_cycle),
        seats=subscription.seats,
        day=subscription.current_period_end,
    )
