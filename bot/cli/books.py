import asyncio
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, get_args

import typer

from bot.cli.running import AsJson, command, print_json, print_rows, transaction
from db.core.errors import SetupError

audit = typer.Typer(help="Check the audit log.", no_args_is_help=True)
payouts = typer.Typer(help="The stop switch. Approvals go on, and wait.", no_args_is_help=True)


@command
async def sync(
    since: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="Read from this day. At first it is 30 days ago."),
    ] = None,
    skip: Annotated[
        str | None, typer.Option(help="A gateway whose unread days before --since are given up.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read new payments and refunds from Stripe, WeChat Pay and Alipay. A worker does so too."""
    from contextlib import aclosing

    from bot.clients.http import Http
    from bot.config.environment import SyncSettings, environment
    from bot.config.file import config_if_any
    from bot.jobs.sync import Sync
    from bot.runtime.services import open_gateways
    from bot.runtime.storage import open_storage
    from db.billing import sync_cursors

    env = environment()
    config, settings = config_if_any(env), SyncSettings.of(env)
    start = since.replace(tzinfo=config.timezone) if since else None
    if start and not (start.year >= 2010 and start <= datetime.now(config.timezone)):
        raise SetupError("--since has to be a day between 2010 and today.")
    async with (
        aclosing(Http()) as http,
        open_gateways(env, http) as gateways,
        open_storage(env) as db,
    ):
        if skip:
            if not (start and skip in gateways):
                raise SetupError("--skip needs --since, and the name of a gateway that is set up.")
            async with db.connection() as conn:
                await sync_cursors.advance(conn, skip, start)
        outcomes = await Sync(db, lambda: config, gateways, settings).run(start)
    if not outcomes:
        raise SetupError("No gateway that can be read is set up. See docs/payments.md.")
    for each in outcomes:
        if as_json:
            print_json(asdict(each))
            continue
        until = each.read_until.astimezone(config.timezone)
        print(
            f"{each.gateway}: read up to {until:%Y-%m-%d %H:%M}. Charges: {each.added} added,"
            f" {each.changed} changed. Refunds that are new to us: {each.new_refunds}.",
            *each.notes,
            sep="\n  ",
        )
    if failures := [
        f"{each.gateway} stopped short: {each.error}" for each in outcomes if each.error
    ]:
        raise SetupError(
            "\n".join([*failures, "Nothing was skipped. Run it again once that is put right."])
        )


@audit.command()
@command
async def verify(
    head: Annotated[str | None, typer.Option(help="An earlier head, from a daily digest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find audit rows that were edited or removed."""
    from bot.config.environment import environment
    from bot.runtime.storage import open_storage
    from db.audit import audit_chain

    async with open_storage(environment()) as db:
        async with db.transaction() as conn:
            await audit_chain.seal(conn)
        async with db.connection() as conn:
            found = await audit_chain.verify(conn, head)
    if as_json:
        print_json({"ok": not found.faults, **asdict(found)})
    elif not found.faults:
        print(f"{found.rows} rows are whole. The head is {found.head}")
    if found.faults:
        raise SetupError(" ".join(found.faults) + " Compare with a backup.")


@payouts.command()
@command
async def stop() -> None:
    """Hold every payout that has not been sent."""
    await _switch(stopped=True)
    print("Payouts are stopped.")


@payouts.command()
@command
async def resume() -> None:
    """Pay what was held, after checking it again."""
    await _switch(stopped=False)
    print("Payouts go on.")


async def _switch(*, stopped: bool) -> None:
    from db.refunds.payouts import set_stopped

    async with transaction() as conn:
        await set_stopped(conn, "command line", stopped=stopped)


actions = typer.Typer(help="What people sign for besides refunds.", no_args_is_help=True)


@actions.command("list")
@command
async def list_actions(
    state: Annotated[str | None, typer.Option(help="Only these, such as pending.")] = None,
    as_json: AsJson = False,
) -> None:
    """List actions, oldest first."""
    from db.actions.records import ActionState
    from db.reporting import action_rows

    if state not in (None, *get_args(ActionState)):
        raise SetupError(f"--state has to be one of {', '.join(get_args(ActionState))}.")
    async with transaction() as conn:
        rows = await action_rows.newest(conn, None, state=state)
    columns = ["id", "name", "customer_id", "state", "arguments"]
    print_rows(map(asdict, reversed(rows)), columns, as_json=as_json)


@actions.command("file")
@command
async def save_file(
    file_id: Annotated[str, typer.Argument(metavar="ID", help="As the bot's message gives it.")],
) -> None:
    """Save a file that a skill has made, in this folder."""
    from db.actions import files

    async with transaction() as conn:
        if (file := await files.get(conn, file_id.upper())) is None:
            raise SetupError(f"There is no file {file_id}.")
    path = Path(f"{file.id}-{Path(file.name).name}")
    try:
        await asyncio.to_thread(path.write_bytes, file.content)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"Wrote {path}.")
