"""Answers "how much did we refund last week?" with a table, from a fixed query."""

from collections.abc import Iterable
from datetime import date, datetime

from agent.language.text import normalise
from agent.staff.patterns import has
from agent.staff.periods import period_of
from cards.wording import Phrasebook
from db.reporting import periods
from db.reporting.periods import Period
from handlers.chat.own_words.request import Request


async def report(request: Request) -> str:
    conn, say, zone = request.call.conn, request.call.say, request.call.config.timezone
    today, text = datetime.now(zone).date(), request.named.text
    span = period_of(normalise(request.reading.period), today) or period_of(text, today)
    first, last = span or (today.replace(day=1), today)
    period = Period(first, last, zone.key)
    parts = [say("report.period" if span else "report.no_period", first=first, last=last)]

    of_refunds, of_tickets = has("about_refunds", text), has("about_tickets", text)
    if of_refunds or not of_tickets:
        refunds = await periods.refunds_in(conn, period)
        rows = [(each.start, each.paid, each.amount, each.rejected) for each in refunds]
        parts.append(_table(say, "refunds", period, rows))
    if of_tickets or not of_refunds:
        counts = [
            (
                each.start,
                each.tickets,
                _with_share(each.resolved, each.tickets),
                _with_share(each.handed_over, each.tickets),
            )
            for each in await periods.tickets_in(conn, period)
        ]
        parts.append(_table(say, "tickets", period, counts))
    return "\n\n".join(parts)


def _table(
    say: Phrasebook,
    name: str,
    period: Period,
    rows: Iterable[tuple[date | None, object, object, object]],
) -> str:
    """As plain text, which both platforms show alike and which can be copied."""
    lines = [" | ".join(map(str, [start or say("report.total"), *rest])) for start, *rest in rows]
    if not lines:
        return say(f"report.no_{name}")
    return "\n".join([say(f"report.{name}", step=say(f"report.{period.step}")), *lines])


def _with_share(count: int, of: int) -> str:
    return f"{count} ({count / of:.0%})"
