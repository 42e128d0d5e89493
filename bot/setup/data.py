"""The billing export and the help centre, dropped on the terminal."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

from bot.imports.exports.known import LAYOUTS
from bot.imports.exports.load import import_export
from bot.imports.exports.rows import Header
from bot.imports.help_centre import load_help_centre
from bot.imports.load import Options, import_file, naming
from bot.imports.sheets import HEADER_WITHIN, readings_of
from bot.setup import files
from bot.setup.dropped import paths_in
from bot.setup.terminal import Terminal
from db.billing.imports import Table
from db.core.connection import Database
from db.core.errors import SetupError
from db.reporting import health
from db.reporting.health import Stock
from handlers.webhooks.billing.columns import columns_of, places_in
from handlers.webhooks.billing.values import Clock

Kind = Table | Literal["auto"]

# In the order in which they have to be imported.
_KINDS: tuple[Kind, ...] = (*get_args(Table), "auto")
_SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".zip")
_MOST_SKIPPED_SHOWN = 10


async def stock_of(db: Database) -> Stock:
    async with db.connection() as conn:
        return await health.stock(conn)


async def import_billing_data(terminal: Terminal, db: Database) -> None:
    """It asks until there are charges, since a list of customers alone refunds nothing."""
    question = "drop_export"
    while not (charges := (await stock_of(db)).charges):
        if not (paths := await _dropped(terminal, question)):
            return
        await _import_all(terminal, db, paths)
        question = "drop_more"
    terminal.done("charges", count=charges)


async def _import_all(terminal: Terminal, db: Database, paths: list[Path]) -> None:
    kinds: dict[Path, Kind] = {}
    for path in paths:
        try:
            with naming(path):
                found = list(_spreadsheets_in(path))
            if not found:
                terminal.warn("no_spreadsheet", folder=path)
        except SetupError as error:
            terminal.warn("not_imported", cause=error)
            continue
        for file in found:
            try:
                if kind := await _kind_of(terminal, file):
                    kinds[file] = kind
            except SetupError as error:
                terminal.warn("not_imported", cause=error)
    for file in sorted(kinds, key=lambda each: _KINDS.index(kinds[each])):
        try:
            await _import(terminal, db, file, kinds[file])
        except SetupError as error:
            terminal.warn("not_imported", cause=error)


def _spreadsheets_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for file in sorted(path.iterdir()):
        if file.suffix.lower() in _SPREADSHEETS and not file.name.startswith((".", "~$")):
            yield file


async def _kind_of(terminal: Terminal, file: Path) -> Kind | None:
    guess = guess_kind(file)
    if guess == "auto":
        return guess
    # Tables share many columns, and rows that are imported as the wrong kind stay in the books.
    labels: dict[str, str] = {kind: terminal.words(f"kind_{kind}") for kind in ("none", *_KINDS)}
    if await terminal.confirm("is_it", default=True, file=file.name, kind=labels[guess]):
        return guess
    chosen = await terminal.choose("what_is_it", labels, file=file.name)
    return next((kind for kind in _KINDS if kind == chosen), None)


def guess_kind(file: Path) -> Kind:
    """By its header. What fits nothing is left to `import auto`, which says what it expected."""
    with naming(file):
        headers = [
            cells for reading in readings_of(file) for _, cells in islice(reading(), HEADER_WITHIN)
        ]
    for header in map(Header, headers):
        if any(all(map(header.has, layout.needs)) for layout in LAYOUTS):
            return "auto"
    clock = Clock(files.config().timezone, lambda: None)

    def fit(table: Table) -> tuple[int, int]:
        columns = columns_of(table, clock)
        found = max((places_in(each, columns, {}) for each in headers), key=len, default={})
        return len(found), -sum(each.is_required and each.name not in found for each in columns)

    best: Table = max(get_args(Table), key=fit)
    return best if fit(best)[0] > 1 else "auto"


async def _import(terminal: Terminal, db: Database, file: Path, kind: Kind) -> None:
    config = files.config()
    options = Options(
        zone=config.timezone,
        rules_read_categories=any(rule.reads("categories") for rule in config.refund_rules),
        on_note=lambda note: terminal.tell("note", note=note),
    )
    if kind == "auto":
        count = (await import_export(db, file, options))[1].payments
    else:
        count = (await import_file(db, kind, file, options)).rows
    terminal.done("imported", file=file.name, count=count)


async def load_articles(terminal: Terminal, db: Database) -> None:
    if (await stock_of(db)).passages or files.config().knowledge.sources:
        terminal.done("has_help_centre")
        return
    while paths := await _dropped(terminal, "drop_help_centre"):
        # Never the folder around a file: customers could then be quoted whatever else is in it.
        if len(paths) > 1 or not paths[0].is_dir():
            terminal.warn("not_a_folder")
            continue
        try:
            loaded = await load_help_centre(db, paths[0])
        except SetupError as error:
            terminal.warn("not_imported", cause=error)
            continue
        skipped = list(loaded.report())
        for note in skipped[:_MOST_SKIPPED_SHOWN]:
            terminal.tell("note", note=note)
        if more := len(skipped[_MOST_SKIPPED_SHOWN:]):
            terminal.tell("more_skipped", count=more)
        terminal.done("articles", count=len(loaded.articles))
        return


async def _dropped(terminal: Terminal, question: str) -> list[Path]:
    """Empty if they skip."""
    while line := await terminal.ask(question):
        if paths := paths_in(line):
            return paths
        terminal.warn("no_such_path", path=line)
    return []
