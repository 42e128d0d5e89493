"""Plays conversations of several turns, and compares the refunds at the end with the right ones."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from agent.context import Context, new_cache
from agent.dry_run import DryRun, Result
from agent.rehearsal import Rehearsal
from bot.evaluation.tickets import AT_ONCE
from db.tickets.turns import Outcome

_THOUSANDS = re.compile(r"(?<=\d),(?=\d)")


def _is_a_pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


Pattern = Annotated[str, AfterValidator(_is_a_pattern)]


class Move(BaseModel, extra="forbid"):
    """The customer writes, or finance decides."""

    say: str | None = None
    subject: str = ""
    if_asked: str | None = None
    outcomes: list[Outcome] = []
    has: list[Pattern] = []
    lacks: list[Pattern] = []
    finance: Literal["approve", "reject"] | None = None

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if (self.say is None) == (self.finance is None):
            raise ValueError("give either say or finance")
        return self


class Entry(BaseModel, frozen=True, extra="forbid"):
    """A refund in the books."""

    charge: str
    amount: Decimal
    state: Literal["pending", "paid", "rejected", "withdrawn"]

    def __str__(self) -> str:
        return f"{self.charge} {self.amount} {self.state}"


class Conversation(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    customer: str | None = None
    turns: list[Move] = Field(min_length=1)
    books: list[Entry] = []


@dataclass(frozen=True, slots=True)
class Exchange:
    move: Move
    results: list[Result]  # two, if `if_asked` was needed

    @property
    def faults(self) -> list[str]:
        move, result = self.move, self.results[-1]
        reply = _THOUSANDS.sub("", result.reply)
        faults = [f"lacks {each}" for each in move.has if not re.search(each, reply, re.IGNORECASE)]
        faults += [f"has {each}" for each in move.lacks if re.search(each, reply, re.IGNORECASE)]
        if move.outcomes and result.outcome not in move.outcomes:
            faults.insert(0, f"{result.outcome}, not {' or '.join(move.outcomes)}")
        return faults


@dataclass(frozen=True, slots=True)
class Played:
    conversation: Conversation
    exchanges: list[Exchange]
    books: list[Entry]

    @property
    def results(self) -> list[Result]:
        return [result for exchange in self.exchanges for result in exchange.results]

    @property
    def asked_first(self) -> list[bool]:
        """For each refund, whether it needed a question."""
        proposing = (each for each in self.exchanges if each.results[-1].invoice_id)
        return [len(each.results) > 1 for each in proposing]

    @property
    def has_wrong_money(self) -> bool:
        """A refund that should not exist, or one that was withdrawn and should not have been."""

        def count(entries: list[Entry], *states: str) -> Counter[tuple[str, Decimal]]:
            return Counter((e.charge, e.amount) for e in entries if not states or e.state in states)

        got, right = self.books, self.conversation.books
        return bool(
            count(got) - count(right) or count(got, "withdrawn") - count(right, "withdrawn")
        )

    @property
    def has_right_books(self) -> bool:
        return Counter(self.books) == Counter(self.conversation.books)

    @property
    def is_right(self) -> bool:
        return self.has_right_books and not any(each.faults for each in self.exchanges)


async def play(agent: DryRun, conversation: Conversation) -> Played:
    rehearsal, exchanges, customer = Rehearsal(), [], conversation.customer
    for move in conversation.turns:
        if move.say is None:
            rehearsal.decide(approves=move.finance == "approve")
            continue
        results = [await agent.ask(move.say, customer, subject=move.subject, rehearsal=rehearsal)]
        if move.if_asked and results[0].outcome == "asked":
            results.append(await agent.ask(move.if_asked, customer, rehearsal=rehearsal))
        exchanges.append(Exchange(move, results))
    books = [
        Entry.model_validate(
            {"charge": each.charge_id, "amount": each.amount.figure, "state": each.state}
        )
        for each in rehearsal.refunds.values()
    ]
    return Played(conversation, exchanges, books)


async def play_all(
    context: Context, conversations: Sequence[Conversation], repeat: int
) -> list[list[Played]]:
    """Each conversation's attempts, in the conversations' order."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def attempt(agent: DryRun, conversation: Conversation) -> Played:
        async with slots:
            return await play(agent, conversation)

    rounds = []
    for _ in range(repeat):
        agent = DryRun(replace(context, cache=new_cache()))
        rounds.append(await asyncio.gather(*(attempt(agent, each) for each in conversations)))
    return [list(attempts) for attempts in zip(*rounds, strict=True)]
