import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import AsJson, command, json_lines, print_json
from db.core.errors import SetupError

if TYPE_CHECKING:
    from agent.knowledge.library import Library

app = typer.Typer(help="Load and search the help centre.", no_args_is_help=True)


@app.command()
@command
async def load(
    folder: Annotated[
        Path,
        typer.Argument(help="Markdown, HTML, Word, PDF, text and question lists, at any depth."),
    ],
    as_json: AsJson = False,
) -> None:
    """Make this folder the help centre. Running workers pick it up by themselves."""
    from bot.config.environment import environment
    from bot.imports.help_centre import load_help_centre
    from bot.runtime.agents import open_library
    from bot.runtime.storage import open_storage

    env = environment()
    async with open_storage(env) as db, open_library(env, db) as library:
        loaded = await load_help_centre(db, folder)
        await _embed(library)
    for line in loaded.report():
        print(line, file=sys.stderr)
    if as_json:
        print_json(
            {
                "articles": len(loaded.articles),
                "passages": len(loaded.passages),
                "left_out": [asdict(each) for each in loaded.left_out],
            }
        )
    else:
        print(f"Loaded {len(loaded.articles)} articles as {len(loaded.passages)} passages.")


@app.command()
@command
async def sync(
    full: Annotated[bool, typer.Option("--full", help="Also read what has not changed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read the knowledge sources of supportpilot.toml now. A worker also does it by itself."""
    from contextlib import aclosing

    from bot.clients.http import Http
    from bot.config.environment import PolicySettings, environment
    from bot.config.file import load_config
    from bot.jobs.sources.settings import sources_in
    from bot.jobs.sources.sync import SourceSync
    from bot.runtime.agents import open_library
    from bot.runtime.storage import open_storage

    env, has_problems = environment(), False
    config = load_config(PolicySettings.of(env).supportpilot_config)
    wanted, tell = sources_in(config), partial(print, file=sys.stderr)
    async with open_storage(env) as db, open_library(env, db) as library, aclosing(Http()) as http:
        sources = SourceSync(db, lambda: config, env, http)
        for name in await sources.apply_settings():
            tell(f"Removed {name} and its articles: it is no longer in the configuration.")
        for name, settings in wanted.items():
            changes, status = await sources.walk_now(settings, tell, is_full=full)
            has_problems = has_problems or bool(status.problems)
            for line in (*status.notes, *status.problems):
                tell(f"{name}: {line}")
            if as_json:
                counts = {"source": name, "articles": status.articles, **asdict(changes)}
                print_json(counts | {"problems": status.problems, "notes": status.notes})
            else:
                done = f"{changes.written} new or changed, {changes.removed} removed"
                print(f"{name} has {status.articles} articles: {done}.")
        await _embed(library)
    if not wanted:
        tell("The configuration has no [[knowledge.sources]].")
    if has_problems:
        raise typer.Exit(1)


@app.command()
@command
async def search(
    query: Annotated[str | None, typer.Argument()] = None,
    file: Annotated[Path | None, typer.Option(help="Lines of {query}.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 5,
    as_staff: Annotated[bool, typer.Option("--staff", help="With staff-only articles.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the articles that match best, each by its best passage, and why."""
    if (query is None) == (file is None):
        raise SetupError("Give either a query or --file.")
    rows = json_lines(file, "query") if file else [{"query": query}]

    from agent.knowledge.choosing.ranking import rank
    from agent.knowledge.library import Audience
    from bot.cli.hits import print_hits
    from bot.config.environment import environment
    from bot.runtime.agents import open_library
    from bot.runtime.storage import open_storage
    from db.core.text import storable

    env = environment()
    async with open_storage(env) as db, open_library(env, db) as library:
        await _embed(library)
        for asked in (storable(row["query"]) for row in rows):
            ranking = await rank(library, asked, Audience(is_staff=as_staff), articles=limit)
            print_hits(asked, ranking, limit, as_json=as_json)


async def _embed(library: "Library") -> None:
    from rich.console import Console
    from rich.progress import Progress

    from agent.knowledge.preparing import embed_missing
    from agent.llm.errors import ModelFailed
    from db.knowledge.search_data import count_without_vector

    if library.embedder is None:
        return
    async with library.db.connection() as conn:
        missing = await count_without_vector(conn, library.embedder.model)
    console = Console(stderr=True)
    try:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Embedding passages", total=missing)
            await embed_missing(library.db, library.embedder, partial(bar.advance, task))
    except ModelFailed as failure:
        print(f"Embedding failed ({failure}). Search goes by words for now.", file=sys.stderr)
