from dataclasses import asdict
from typing import Annotated

import typer

from bot.cli.running import AsJson, command, print_json, transaction
from db.core.errors import SetupError

audit = typer.Typer(help="Check the audit log.", no_args_is_help=True)
payouts = typer.Typer(help="The stop switch. Approvals go on, and wait.", no_args_is_help=True)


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
