"""Charts of the last weeks, and the questions that the help centre could not answer."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response

from cards.wording import Phrasebook
from db.core.money import Money
from db.reporting import trends
from db.reporting.trends import Figures
from db.tickets import questions
from db.tickets.questions import Wording
from handlers.console.answers import MOST_ASKED
from handlers.console.rendering import PageRoute, phrasebook, render
from handlers.console.visitors import SignedIn
from handlers.context import AppContext
from handlers.settings import Config

if TYPE_CHECKING:
    from agent.learning.gaps import Gap

router = APIRouter(route_class=PageRoute)

Reading = tuple[float, str]  # a bar's size, and how it is written

_MOST_WORDINGS = 3000  # every pair of them is compared
_PAGE = 50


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
    skip: Annotated[int, Query(ge=0)] = 0,
    saved: bool = False,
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
        wordings = await questions.unanswered(conn, since, _MOST_WORDINGS)
    gaps = await asyncio.to_thread(_gaps, wordings)
    period = [since.date() + timedelta(offset) for offset in range(days)]
    drawn = [
        Chart(
            name,
            (read(found[None]) or (0, "—"))[1],
            {day: read(found[day]) if day in found else None for day in period},
        )
        for name, read in _readers(phrasebook(request), config).items()
    ]
    return render(
        request,
        "trends.html",
        charts=drawn,
        period=period,
        overall=found[None],
        gaps=gaps[skip : skip + _PAGE],
        next_skip=skip + _PAGE,
        more_gaps=max(len(gaps) - skip - _PAGE, 0),
        cut_at=_MOST_WORDINGS if len(wordings) == _MOST_WORDINGS else None,
        most_asked=MOST_ASKED,
        saved=saved,
    )


def _gaps(wordings: list[Wording]) -> "list[Gap]":
    from agent.learning.gaps import gaps_among  # and with it NumPy and a dictionary

    return gaps_among(wordings)


def _readers(say: Phrasebook, config: Config) -> dict[str, Callable[[Figures], Reading | None]]:
    def share(day: Figures) -> Reading | None:
        part = day.resolved / day.tickets if day.tickets else None
        return None if part is None else (part, f"{part:.0%}")

    def wait(day: Figures) -> Reading | None:
        if (minutes := day.minutes_to_approval) is None:
            return None
        unit, count = ("minutes", minutes) if minutes < 120 else ("hours", minutes / 60)
        return minutes, say(f"console.{unit}", count=f"{count:.1f}".removesuffix(".0"))

    currency = config.approval.currency
    return {
        "volume": lambda day: (day.tickets, f"{day.tickets:,}"),
        "resolved": share,
        "time_to_approval": wait,
        "refunded": lambda day: (float(day.refunded), str(Money(day.refunded, currency))),
        "model_cost": lambda day: (float(day.model_cost), str(config.model_cost(day.model_cost))),
    }
