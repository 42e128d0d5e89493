"""What every command shares: running to a clean end, and printing."""

import json
import os
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, ParamSpec

import typer

from db.core.errors import SetupError

if TYPE_CHECKING:
    from db.core.connection import Connection

Arguments = ParamSpec("Arguments")
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Company = Literal[
    "saas", "shop", "gym"
]  # each has a sample in the demo, and a policy to start from


def command(
    function: Callable[Arguments, Coroutine[Any, Any, None]],
) -> Callable[Arguments, None]:
    """Run an async command. A signal cancels it, so that all it started is stopped in order."""

    @wraps(function)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        # Our matrices are small, and idle BLAS threads spin on the cores that clicks need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

        import asyncio
        import signal
        import threading

        import uvloop

        async def main() -> None:
            task = asyncio.ensure_future(function(*args, **kwargs))

            # Once only: Ctrl-C under `make` comes twice, and must not interrupt the clean-up.
            def stop() -> None:
                if not task.cancelling():
                    task.cancel()

            is_main = threading.current_thread() is threading.main_thread()
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ():
                asyncio.get_running_loop().add_signal_handler(number, stop)
            await task

        try:
            uvloop.run(main())
        except SetupError as error:
            print(f"Error: {error}", file=sys.stderr)
            raise typer.Exit(1) from None
        except asyncio.CancelledError:
            raise typer.Exit(130) from None

    return run


@asynccontextmanager
async def transaction() -> AsyncIterator["Connection"]:
    """On the database that the settings name."""
    from bot.config.environment import environment
    from bot.runtime.storage import open_storage

    async with open_storage(environment()) as db, db.transaction() as conn:
        yield conn


async def until_stopped() -> None:
    """For a command that serves: being stopped is its normal end."""
    import asyncio
    from contextlib import suppress

    with suppress(asyncio.CancelledError):
        await asyncio.Event().wait()


def print_json(row: Mapping[str, object]) -> None:
    print(json.dumps(row, ensure_ascii=False, default=_as_text), flush=True)


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else f"{value:f}"


def print_rows(
    rows: Iterable[Mapping[str, object]], columns: Sequence[str], *, as_json: bool
) -> None:
    """Every field as JSON, or a table of the main ones."""
    if as_json:
        for row in rows:
            print_json(row)
        return

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column in columns:
        wraps_freely = column == columns[-1]
        table.add_column(column, no_wrap=not wraps_freely, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(row[column])) for column in columns))
    Console(width=None if sys.stdout.isatty() else 200).print(table if table.rows else "Nothing.")


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value)


def json_lines(path: Path, needs: str | None) -> list[dict[str, Any]]:
    """The objects in a file of JSON lines, each of which has the text field `needs`."""
    from bot.config.text_files import read_text
    from handlers.http.bodies import json_object

    rows = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json_object(line)
        except ValueError as error:
            raise SetupError(f"{path}, line {number} is not a JSON object: {error}.") from None
        if needs and not isinstance(row.get(needs), str):
            raise SetupError(f'{path}, line {number} has no "{needs}" text.')
        rows.append(row)
    return rows
