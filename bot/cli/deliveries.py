import typer

from bot.cli.running import AsJson, command, print_rows, transaction

app = typer.Typer(help="Cards and replies that have not arrived.", no_args_is_help=True)


@app.command("list")
@command
async def list_(as_json: AsJson = False) -> None:
    """List what is waiting or has failed, with the last error."""
    from db.outbox import deliveries

    async with transaction() as conn:
        unsent = await deliveries.unsent(conn)
    rows = [
        {
            "id": each.id,
            "kind": each.payload.kind,
            "state": each.state,
            "attempts": each.attempts,
            "queued_at": each.queued_at,
            "error": each.last_error,
        }
        for each in unsent
    ]
    print_rows(rows, ["id", "kind", "state", "attempts", "error"], as_json=as_json)


@app.command()
@command
async def retry() -> None:
    """Queue again everything that has failed."""
    from db.outbox import deliveries

    async with transaction() as conn:
        print(f"Queued again: {len(await deliveries.retry_failed(conn))}.")
