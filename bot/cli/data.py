import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.running import AsJson, command, print_json, transaction
from db.core.errors import SetupError

if TYPE_CHECKING:
    from db.billing.merging import Merged


@command
async def import_(
    kind: Annotated[
        Literal["customers", "subscriptions", "invoices", "orders", "packages", "auto"],
        typer.Argument(help="auto is a gateway's or a shop's own export, known by its header."),
    ],
    file: Annotated[Path, typer.Argument(help="CSV, a ZIP of it, or xlsx, with a header.")],
    mapping: Annotated[
        list[str] | None, typer.Option("--map", help="OURS=THEIRS, for a header.")
    ] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="For 1/2/2026.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check it, and change nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add or update billing data: customers first, and subscriptions before invoices."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    from bot.config.environment import environment
    from bot.config.file import config_if_any
    from bot.imports.exports.load import import_export
    from bot.imports.load import Options, import_file
    from bot.runtime.storage import open_storage

    if any("=" not in pair for pair in mapping or ()):
        raise SetupError("Write each --map as OURS=THEIRS, such as --map amount=实收.")
    if mapping and kind == "auto":
        raise SetupError("--map needs a kind, such as: import orders FILE --map item=品名.")
    env, console = environment(), Console(stderr=True)
    try:
        config = config_if_any(env)
    except SetupError as error:  # an import can do without the rules, though not the time zone
        config = config_if_any(env, with_rules=False)
        print(f"{error} The import does not need the rules, and goes on.", file=sys.stderr)
    columns = ("Importing", BarColumn(), "{task.completed:,} rows", TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        options = Options(
            zone=config.timezone,
            rules_read_categories=any(rule.reads("categories") for rule in config.refund_rules),
            mapping=dict(pair.split("=", 1) for pair in mapping or ()),
            date_order=date_order,
            dry_run=dry_run,
            on_progress=lambda rows: bar.update(task, completed=rows),
            on_note=lambda note: print(note, file=sys.stderr),
        )
        async with open_storage(env) as db:
            if kind == "auto":
                export, merged = await import_export(db, file, options)
                rows, summary = export.charges(), _summary_of(export.layout.name, merged)
            else:
                done = await import_file(db, kind, file, options)
                rows = iter([{"kind": kind, **asdict(done), "dry_run": dry_run}])
                summary = f"{done.rows} {kind}: {done.added} added, {done.changed} changed."
    if as_json:
        for row in rows:
            print_json(row)
    else:
        print(summary + " Nothing was stored: this was a dry run." * dry_run)


def _summary_of(layout: str, merged: "Merged") -> str:
    return (
        f"{layout}, {merged.payments} charges: {merged.added} added, {merged.changed} changed."
        f" Refunds that are new to us: {merged.new_refunds}."
    )


@command
async def erase(
    who: Annotated[str, typer.Argument(help="An e-mail address, a phone number or a customer id.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do it. It cannot be undone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase one customer's name, address and words. Amounts and signatures stay."""
    from psycopg import Rollback

    from db.actions import erasure as action_erasure
    from db.billing import customers
    from db.tickets import erasure

    async with transaction() as conn:
        named = await customers.customers_named(conn, [who.lower()])
        found = [each for each in named if each.is_called(who)]  # and not by a charge's id
        address = customers.address_typed(who)
        if len(found) > 1 or not (found or address):
            raise SetupError(f"{who} is {len(found)} customers. Give one customer's id.")
        customer = found[0] if found else None
        try:
            if customer and not await action_erasure.erase_customer(conn, customer.id):
                raise erasure.StillOpen
            erased = await erasure.erase_person(
                conn, customer, customer.address if customer else address or who, "command line"
            )
        except erasure.StillOpen:
            raise SetupError(
                "They have a refund, an action or a message under way. Settle it, and try again."
            ) from None
        if not yes:
            raise Rollback
    if as_json:
        print_json({**asdict(erased), "dry_run": not yes})
    else:
        what = f"{erased.customer_id or who}, and their words on tickets {erased.tickets}"
        print(f"Erased {what}." if yes else f"With --yes, this would erase {what}.")
