from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from bot.cli.running import AsJson, command, json_lines, print_json, print_rows
from db.errors import SetupError
from db.records import Category

if TYPE_CHECKING:
    from bot.evaluation import Attempt


@command
async def evaluate(
    file: Annotated[Path, typer.Argument(help="Lines of {id, customer, text, expect}.")],
    repeat: Annotated[int, typer.Option(min=1, help="Run each K times, for pass^K.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Score the agent on labelled tickets. Nothing is stored or sent."""
    from pydantic import ValidationError

    from bot import evaluation
    from bot.agents import open_agent_alone
    from bot.settings import environment
    from handlers.wire import faults_in

    tickets = []
    for number, row in enumerate(json_lines(file, "text"), start=1):
        try:
            tickets.append(evaluation.Labelled.model_validate(row))
        except ValidationError as error:
            raise SetupError(f"{file}, ticket {number}: {faults_in(error)}.") from None
    if not tickets:
        raise SetupError(f"{file} has no tickets.")

    async with open_agent_alone(environment()) as context:
        scored = await evaluation.evaluate(context, tickets, repeat)
    # A ticket is shown by its first wrong attempt, if it has one.
    worst = [min(attempts, key=lambda attempt: attempt.is_right) for attempts in scored]
    if as_json:
        for each in worst:
            verdict = {"right": each.is_right, "wrong_proposal": each.is_wrong_proposal}
            print_json({"id": each.ticket.id, **verdict, **asdict(each.result)})
        return
    attempts = [attempt for group in scored for attempt in group]
    model = context.models.main.name if context.models else "no model"
    print(f"{len(tickets)} tickets, with {model}\n")
    _print_scores(attempts)
    if repeat > 1:
        print(f"{f'pass^{repeat}':20}{_share([each.is_right for each in worst])}")
    _print_confusion(attempts)
    _print_failures([each for each in worst if not each.is_right])


def _share(marks: list[bool]) -> str:
    return f"{sum(marks)}/{len(marks)}  {sum(marks) / len(marks):.1%}"


def _print_scores(attempts: "list[Attempt]") -> None:
    for name in ("category", "outcome", "invoice and amount"):
        if marks := [each.checks[name] for each in attempts if name in each.checks]:
            print(f"{name:20}{_share(marks)}")
    print(f"{'wrong proposals':20}{sum(each.is_wrong_proposal for each in attempts)}")
    calls = sum(each.result.model_calls for each in attempts)
    print(f"{'model calls':20}{calls}  ({calls / len(attempts):.2f} a ticket)")
    print(f"{'cost':20}{sum(each.result.cost for each in attempts):.4f}")
    print(f"{'fully right':20}{_share([each.is_right for each in attempts])}")


def _print_confusion(attempts: "list[Attempt]") -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for each in attempts:
        got, wanted = each.result.category, each.ticket.expect.categories
        if wanted:
            counts[got if got in wanted else wanted[0], got] += 1
    names = get_args(Category)
    rows = [
        {"expected \\ got": wanted, **{got: counts[wanted, got] or "·" for got in names}}
        for wanted in names
    ]
    print()
    print_rows(rows, ["expected \\ got", *names], as_json=False)


def _print_failures(failures: "list[Attempt]") -> None:
    for each in failures:
        expect, result = each.ticket.expect, each.result
        wanted = [
            "|".join(expect.categories),
            "|".join(expect.outcomes),
            expect.invoice_id,
            expect.amount,
        ]
        got = [result.category, result.outcome, result.invoice_id, result.amount]
        print(f"\n✕ {each.ticket.id or ''} {' '.join(each.ticket.text.split())[:100]}")
        print("    expected", *filter(None, wanted))
        print("    got     ", *filter(None, got))
