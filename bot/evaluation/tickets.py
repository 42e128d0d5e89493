"""Scores the agent on tickets of one message."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from pydantic import BaseModel

from agent.context import Context, new_cache
from agent.dry_run import DryRun, Result
from db.tickets.turns import Category, Outcome

AT_ONCE = 4


class Expected(BaseModel, extra="forbid"):
    """What is left out is not scored, except that a proposal has to be expected."""

    categories: list[Category] = []
    outcomes: list[Outcome] = []
    invoice_id: str | None = None
    amount: Decimal | None = None


class Labelled(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    text: str
    customer: str | None = None
    expect: Expected


@dataclass(frozen=True, slots=True)
class Attempt:
    ticket: Labelled
    result: Result

    @property
    def checks(self) -> dict[str, bool]:
        expect, result = self.ticket.expect, self.result
        checks = {}
        if expect.categories:
            checks["category"] = result.category in expect.categories
        if expect.outcomes:
            checks["outcome"] = result.outcome in expect.outcomes
        if expect.invoice_id or expect.amount:
            checks["invoice and amount"] = self._proposes_as_expected
        return checks

    @property
    def is_wrong_proposal(self) -> bool:
        expect = self.ticket.expect
        is_wanted = "proposed" in expect.outcomes or expect.invoice_id is not None
        return self.result.outcome == "proposed" and not (is_wanted and self._proposes_as_expected)

    @property
    def is_right(self) -> bool:
        return all(self.checks.values()) and not self.is_wrong_proposal

    @property
    def _proposes_as_expected(self) -> bool:
        expect, result = self.ticket.expect, self.result
        return (
            result.amount is not None
            and expect.invoice_id in (None, result.invoice_id)
            and expect.amount in (None, Decimal(result.amount))
        )


async def evaluate(
    context: Context, tickets: Sequence[Labelled], repeat: int
) -> list[list[Attempt]]:
    """Each ticket's attempts, in the tickets' order."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def attempt(agent: DryRun, ticket: Labelled) -> Attempt:
        async with slots:
            return Attempt(ticket, await agent.ask(ticket.text, ticket.customer))

    rounds = []
    for _ in range(repeat):
        agent = DryRun(replace(context, cache=new_cache()))  # or a repeat would prove nothing
        rounds.append(await asyncio.gather(*(attempt(agent, ticket) for ticket in tickets)))
    return [list(attempts) for attempts in zip(*rounds, strict=True)]
