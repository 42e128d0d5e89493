from typing import Annotated

import typer

from bot.cli.running import AsJson, command, print_rows, transaction
from db.core.errors import SetupError

_ID = typer.Argument(metavar="ID", min=1, max=2**63 - 1, help="As `deliveries list` shows it.")

app = typer.Typer(help="Cards and replies that have not arrived.", no_args_is_help=True)


@app.command("list")
@command
async def list_(as_json: AsJson = False) -> None:
    """List what is waiting or has failed, with the last error."""
    from db.outbox import deliveries
    from db.reporting import listings

    async with transaction() as conn:
        unsent = await deliveries.unsent(conn)
        labels = await listings.ticket_labels(conn, [each.ticket_id for each in unsent])
    rows = [
        {
            "id": each.id,
            "ticket": labels.get(each.ticket_id),
            "kind": each.payload.kind,
            "state": each.state,
            "attempts": each.attempts,
            "queued_at": each.queued_at,
            "error": each.last_error,
        }
        for each in unsent
    ]
    print_rows(rows, ["id", "ticket", "kind", "state", "attempts", "error"], as_json=as_json)


@app.command()
@command
async def retry(only: Annotated[int | None, _ID] = None) -> None:
    """Queue again everything that has failed, or one message. What is outdated is dropped."""
    from db.outbox import deliveries

    async with transaction() as conn:
        retried = await deliveries.retry_failed(conn, "command line", only)
    print(f"Queued again: {retried.queued}.")
    if retried.outdated:
        print(f"Dropped as outdated: {retried.outdated}.")


@app.command()
@command
async def dismiss(outbox_id: Annotated[int, _ID]) -> None:
    """Give up on a message that has failed."""
    from db.outbox import deliveries

    async with transaction() as conn:
        if not await deliveries.dismiss(conn, "command line", outbox_id):
            raise SetupError(f"No failed message has the id {outbox_id}. See `deliveries list`.")
    print("Dismissed.")
