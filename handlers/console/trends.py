"""Charts of the last weeks, and the questions that the help centre could not answer."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from cards.wording import Phrasebook
from db.core.money import Money
from db.reporting import trends
from db.reporting.trends import Figures
from handlers.console.rendering import PageRoute, phrasebook, render
from handlers.console.visitors import SignedIn
from handlers.context import AppContext

router = APIRouter(route_class=PageRoute)

Reading = tuple[float, str]  # a bar's size, and how it is written


@dataclass(frozen=True, slots=True)
class Chart:
    name: str
    overall: str
    bars: dict[date, Reading | None]

    @property
    def top(self) -> Reading | None:
        highest = max(filter(None, self.bars.values()), default=None)
        return highest if highest and highest[0] else None


@router.get("/trends")
async def charts(
    request: Request,
    context: AppContext,
    visitor: SignedIn,
    days: Annotated[int, Query(ge=1, le=90)] = 14,
) -> Response:
    config = context.config()
    midnight = datetime.now(config.timezone).replace(hour=0, minute=0, second=0, microsecond=0)
    since = midnight - timedelta(days - 1)
    async with context.db.connection() as conn:
        found = {
            each.day: each
            for each in await trends.by_day(
                conn, since, config.timezone.key, config.approval.currency
            )
        }
        gaps = await trends.gaps(conn, since, limit=30)
    period = [since.date() + timedelta(offset) for offset in range(days)]
    drawn = [
        Chart(
            name,
            (read(found[None]) or (0, "—"))[1],
            {day: read(found[day]) if day in found else None for day in period},
        )
        for name, read in _readers(phrasebook(request), config.approval.currency).items()
    ]
    return render(request, "trends.html", charts=drawn, period=period, gaps=gaps)


def _readers(say: Phrasebook, currency: str) -> dict[str, Callable[[Figures], Reading | None]]:
    def share(day: Figures) -> Reading | None:
        part = day.without_a_person / day.tickets if day.tickets else None
        return None if part is None else (part, f"{part:.0%}")

    def wait(day: Figures) -> Reading | None:
        if (minutes := day.minutes_to_approval) is None:
            return None
        unit, count = ("minutes", minutes) if minutes < 120 else ("hours", minutes / 60)
        return minutes, say(f"console.{unit}", count=f"{count:.1f}".removesuffix(".0"))

    def cost(amount: Decimal) -> Reading:
        return float(amount), f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.4f}"

    return {
        "volume": lambda day: (day.tickets, f"{day.tickets:,}"),
        "without_a_person": share,
        "time_to_approval": wait,
        "refunded": lambda day: (float(day.refunded), str(Money(day.refunded, currency))),
        "model_cost": lambda day: cost(day.model_cost),
    }
