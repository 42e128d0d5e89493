from pathlib import Path
from typing import Annotated, Literal

import typer

from bot.cli.running import AsJson, command, print_json


@command
async def import_(
    kind: Annotated[Literal["customers", "subscriptions", "invoices"], typer.Argument()],
    file: Annotated[Path, typer.Argument(help="A CSV file with a header.")],
    as_json: AsJson = False,
) -> None:
    """Add or update billing data: customers first, then subscriptions, then invoices."""
    from bot.importing import import_file
    from bot.settings import environment
    from bot.storage import open_storage

    async with open_storage(environment()) as db:
        done = await import_file(db, kind, file)
    if as_json:
        print_json({"kind": kind, "rows": done.rows, "added": done.added, "changed": done.changed})
    else:
        print(f"{done.rows} {kind}: {done.added} added, {done.changed} changed.")
