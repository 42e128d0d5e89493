"""What `eval` prints."""

from collections import Counter
from dataclasses import asdict
from typing import get_args

from agent.dry_run import Result
from bot.cli.running import print_json, print_rows
from bot.evaluation.conversations import Played
from bot.evaluation.tickets import Attempt
from db.tickets.turns import Category


def print_tickets(scored: list[list[Attempt]], model: str, *, as_json: bool) -> None:
    # A ticket is shown by its first wrong attempt, if it has one.
    worst = [min(attempts, key=lambda attempt: attempt.is_right) for attempts in scored]
    if as_json:
        for each in worst:
            verdict = {"right": each.is_right, "wrong_proposal": each.is_wrong_proposal}
            print_json({"id": each.ticket.id, **verdict, **asdict(each.result)})
        return
    attempts = [attempt for group in scored for attempt in group]
    print(f"{len(scored)} tickets, with {model}\n")
    _print_scores(attempts)
    if (repeat := len(scored[0])) > 1:
        print(f"{f'pass^{repeat}':20}{_share([each.is_right for each in worst])}")
    _print_confusion(attempts)
    _print_failures([each for each in worst if not each.is_right])


def print_conversations(scored: list[list[Played]], model: str, *, as_json: bool) -> None:
    worst = [
        min(group, key=lambda each: (not each.has_wrong_money, each.is_right)) for group in scored
    ]
    if as_json:
        for each in worst:
            print_json(_as_row(each))
        return
    played = [each for group in scored for each in group]
    print(f"{len(scored)} conversations, with {model}\n")
    print(f"{'wrong money':20}{sum(each.has_wrong_money for each in played)}")
    print(f"{'right':20}{_share([each.is_right for each in played])}")
    print(f"{'asked first':20}{_share([asked for each in played for asked in each.asked_first])}")
    if (repeat := len(scored[0])) > 1:
        print(f"{f'pass^{repeat}':20}{_share([each.is_right for each in worst])}")
    _print_cost([result for each in played for result in each.results], len(played))
    for each in worst:
        if not each.is_right:
            _print_conversation(each)


def _as_row(played: Played) -> dict[str, object]:
    return {
        "id": played.conversation.id,
        "right": played.is_right,
        "wrong_money": played.has_wrong_money,
        "asked_first": any(played.asked_first),
        "books": [each.model_dump(mode="json") for each in played.books],
        "turns": [
            {"say": said, **asdict(result)}
            for each in played.exchanges
            for said, result in zip((each.move.say, each.move.if_asked), each.results, strict=False)
        ],
    }


def _print_conversation(played: Played) -> None:
    print(f"\n✕ {played.conversation.id or ''}" + "  WRONG MONEY" * played.has_wrong_money)
    for each in played.exchanges:
        for said, result in zip((each.move.say, each.move.if_asked), each.results, strict=False):
            print(
                f"    > {_one_line(said or '')}\n      {result.outcome}: {_one_line(result.reply)}"
            )
        if each.faults:
            print(f"      ✕ {'; '.join(each.faults)}")
    if not played.has_right_books:
        print("    expected", ", ".join(map(str, played.conversation.books)) or "no refund")
        print("    got     ", ", ".join(map(str, played.books)) or "no refund")


def _one_line(text: str) -> str:
    return " ".join(text.split())[:100]


def _share(marks: list[bool]) -> str:
    return f"{sum(marks)}/{len(marks)}  {sum(marks) / max(len(marks), 1):.1%}"


def _print_cost(results: list[Result], tickets: int) -> None:
    calls, cost = sum(each.model_calls for each in results), sum(each.cost for each in results)
    print(f"{'model calls':20}{calls}  ({calls / tickets:.2f} a ticket)")
    unpriced = "  (set [model.prices] to see it)" if calls and not cost else ""
    print(f"{'cost':20}{cost:.4f}")
    print(f"{'for 1,000 tickets':20}{cost * 1000 / tickets:.2f}{unpriced}")


def _print_scores(attempts: list[Attempt]) -> None:
    for name in ("category", "outcome", "invoice and amount"):
        if marks := [each.checks[name] for each in attempts if name in each.checks]:
            print(f"{name:20}{_share(marks)}")
    print(f"{'wrong proposals':20}{sum(each.is_wrong_proposal for each in attempts)}")
    _print_cost([each.result for each in attempts], len(attempts))
    print(f"{'fully right':20}{_share([each.is_right for each in attempts])}")


def _print_confusion(attempts: list[Attempt]) -> None:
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


def _print_failures(failures: list[Attempt]) -> None:
    for each in failures:
        expect, result = each.ticket.expect, each.result
        wanted = [
            "|".join(expect.categories),
            "|".join(expect.outcomes),
            expect.invoice_id,
            expect.amount,
        ]
        got = [result.category, result.outcome, result.invoice_id, result.amount]
        print(f"\n✕ {each.ticket.id or ''} {_one_line(each.ticket.text)}")
        print("    expected", *filter(None, wanted))
        print("    got     ", *filter(None, got))
