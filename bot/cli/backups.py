from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import command

_AFTER_RESTORING = """\
Restored. Payouts are stopped, since refunds may have been paid after this backup was made.
Import fresh billing data, run `supportpilot refunds reconcile`, and then `payouts resume`."""


@command
async def backup(file: Annotated[Path, typer.Argument(help="It holds personal data.")]) -> None:
    """Write the whole database to a file. The service may be running."""
    from bot.config.environment import environment
    from bot.runtime.storage import database_url, explaining_failure, refuse_a_pooler
    from db.postgres import backups

    # Not migrated first, since the backup before an upgrade is of the schema before it.
    with database_url(environment()) as url, explaining_failure():
        await refuse_a_pooler(url)
        backups.dump(url, file)
    print(f"Wrote {file}.")


@command
async def restore(file: Annotated[Path, typer.Argument(help="From `backup`.")]) -> None:
    """Load a backup into an empty database, with payouts stopped."""
    from bot.config.environment import environment
    from bot.runtime.storage import database_url, explaining_failure, refuse_a_pooler
    from db.core.connection import open_database
    from db.postgres import backups
    from db.refunds import payouts

    with database_url(environment()) as url, explaining_failure():
        await refuse_a_pooler(url)
        backups.load(url, file)
        async with open_database(url) as db, db.transaction() as conn:
            await payouts.set_stopped(conn, "restore", stopped=True)  # for its audit row
    print(_AFTER_RESTORING)
