import asyncio
from datetime import datetime
from pathlib import Path
from typing import Annotated, get_args

import typer

from bot.cli.running import AsJson, command, print_rows, transaction
from db.core.errors import SetupError

app = typer.Typer(
    help="Check charges against the policy, and keep the books.", no_args_is_help=True
)


@app.command()
@command
async def check(
    invoices: Annotated[
        list[str] | None, typer.Argument(help="Ids of invoices, orders or packages.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Check every charge.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what the policy would refund today."""
    if bool(invoices) == every:
        raise SetupError("Give either invoice ids or --all.")

    from agent.refunds import explain
    from agent.refunds.lookup import verdicts_on
    from bot.config.environment import PolicySettings, environment
    from bot.config.file import load_config

    env = environment()
    policy = PolicySettings.of(env)
    config = load_config(policy.supportpilot_config)
    today = policy.supportpilot_today or datetime.now(config.timezone).date()
    async with transaction() as conn:
        rows = [
            {
                "invoice_id": verdict.charge.id,
                "charge_id": verdict.charge.id,
                "kind": verdict.charge.kind,
                "eligible": verdict.eligible,
                "decision": verdict.decision,
                "rule": verdict.rule_id,
                "amount": verdict.amount.figure,
                "reason": explain.reason(config.say, verdict),
            }
            async for verdict in verdicts_on(conn, invoices or None, config, today)
        ]
    print_rows(rows, ["invoice_id", "rule", "amount", "reason"], as_json=as_json)
    found = {str(row["invoice_id"]).lower() for row in rows}
    if missing := [each for each in invoices or () if each.lower() not in found]:
        raise SetupError(f"No such invoice: {', '.join(missing)}. Check the id, or import it.")


@app.command()
@command
async def simulate(
    file: Annotated[Path, typer.Argument(help="A changed copy of supportpilot.toml.")],
    as_json: AsJson = False,
) -> None:
    """Show which charges would get another verdict today under that policy, and the difference."""
    from agent.refunds.lookup import verdicts_on
    from agent.refunds.policy import judge
    from bot.config.environment import PolicySettings, environment
    from bot.config.file import load_config
    from db.core.money import Money

    policy = PolicySettings.of(environment())
    current, proposed = load_config(policy.supportpilot_config), load_config(file)
    today = policy.supportpilot_today or datetime.now(current.timezone).date()
    rows, totals = [], dict[str, Money]()
    async with transaction() as conn:
        async for old in verdicts_on(conn, None, current, today):
            new, currency = judge(old.facts, proposed), old.amount.currency
            if (new.decision, new.amount) == (old.decision, old.amount):
                continue
            totals[currency] = totals.get(currency, Money.zero(currency)) + new.amount - old.amount
            row = {"charge_id": old.charge.id, "kind": old.charge.kind, "currency": currency}
            for name, each in (("old", old), ("new", new)):
                row |= {
                    f"{name}_decision": each.decision,
                    f"{name}_rule": each.rule_id,
                    f"{name}_amount": each.amount.figure,
                }
            rows.append(row)
    print_rows(
        rows, ["charge_id", "old_rule", "old_amount", "new_rule", "new_amount"], as_json=as_json
    )
    if rows and not as_json:
        change = ", ".join(f"{each.value:+} {each.currency}" for each in totals.values())
        print(f"\n{len(rows)} would change. Were all asked for today, the difference is {change}.")


@app.command("list")
@command
async def list_(
    state: Annotated[str | None, typer.Option(help="Only these, such as pending.")] = None,
    as_json: AsJson = False,
) -> None:
    """List refunds, oldest first."""
    from db.refunds.records import RefundState
    from db.reporting import reports

    if state not in (None, *get_args(RefundState)):
        raise SetupError(f"--state is one of {', '.join(get_args(RefundState))}.")
    async with transaction() as conn:
        rows = await reports.ledger(conn, state)
    columns = ["id", "ticket_id", "invoice_id", "amount", "currency", "state", "approved_by"]
    print_rows(rows, columns, as_json=as_json)


@app.command()
@command
async def export(
    file: Annotated[Path, typer.Argument(help="Ending in .xlsx or .csv.")], as_json: AsJson = False
) -> None:
    """Write every refund, with its approvers and times, for Excel."""
    from bot.config.environment import environment
    from bot.config.file import config_if_any
    from cards import ledger
    from db.reporting import reports

    form = next(
        (each for each in get_args(ledger.Format) if file.suffix.lower() == f".{each}"), None
    )
    if form is None:
        raise SetupError("Give the file a name that ends in .xlsx or .csv.")
    env = environment()
    async with transaction() as conn:
        rows = await reports.ledger(conn, None)
    content = ledger.as_file(form, rows, config_if_any(env).timezone)
    try:
        await asyncio.to_thread(file.write_bytes, content)
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    if as_json:
        print_rows(rows, [], as_json=True)
    else:
        print(f"Wrote {len(rows)} refunds to {file}.")


@app.command()
@command
async def reconcile(as_json: AsJson = False) -> None:
    """Compare approvals, payments and the gateways now. It also runs by itself each day."""
    from bot.config.environment import environment
    from bot.jobs.reconciliation import Reconciler
    from bot.runtime.services import open_services

    async with open_services(environment()) as services:
        books = Reconciler(services.db, services.config, services.gateways)
        rows = [{"difference": line} async for line in books.differences()]
    print_rows(rows, ["difference"], as_json=as_json)
    if rows:
        raise SetupError(f"{len(rows)} difference(s). Check each at its gateway.")
