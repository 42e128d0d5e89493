"""Reads a billing export into the database: all of it, or none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from psycopg import Rollback

from bot.imports.sheets import HEADER_WITHIN, TOTALS, Reading, date_order_of, readings_of
from db.billing import imports
from db.billing.imports import Imported, Table
from db.core.connection import Database
from db.core.errors import SetupError
from db.refunds import payouts
from handlers.settings import Config
from handlers.webhooks.billing.columns import BadValue, Column, columns_of, places_in, read_row
from handlers.webhooks.billing.values import Clock, DateOrder


@dataclass(frozen=True, slots=True)
class Options:
    zone: ZoneInfo = Config().timezone
    mapping: Mapping[str, str] = field(default_factory=dict)  # our column's name, to the file's
    date_order: DateOrder | None = None
    dry_run: bool = False
    rules_read_categories: bool = False
    on_progress: Callable[[int], None] = lambda rows: None
    on_note: Callable[[str], None] = lambda note: None


@dataclass(frozen=True, slots=True)
class _Layout:
    reading: Reading
    header_row: int
    header: list[str]
    places: dict[str, list[int]]

    @property
    def ignored(self) -> list[str]:
        known = {place for places in self.places.values() for place in places}
        return [name for place, name in enumerate(self.header) if name and place not in known]


async def import_file(
    db: Database, table: Table, path: Path, options: Options | None = None
) -> Imported:
    options = options or Options()
    with naming(path):
        clock = Clock(
            options.zone, cache(lambda: options.date_order or date_order_of(layout.reading))
        )
        known = columns_of(table, clock)
        layout = _find_table(readings_of(path), known, options.mapping)
        # Only the columns in the file are written, so leaving one out does not blank it.
        columns = [column for column in known if column.name in layout.places]
        if table == "orders" and options.rules_read_categories and "category" not in layout.places:
            options.on_note(
                "Warning: your rules use categories, and this file has no category column, so no"
                " such rule will see its new lines. Name it with --map category=HEADER."
            )
        async with db.transaction() as conn:
            rows = _rows(layout, columns, options)
            done = await imports.upsert(conn, table, [each.name for each in columns], rows)
            await payouts.recheck_those_left_to_finance(conn)
            if options.dry_run:
                raise Rollback
    return done


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name into whatever error stops its import."""
    try:
        yield
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except SetupError as error:
        raise SetupError(f"{path}: {error} Nothing was imported.") from None


def _find_table(
    readings: Sequence[Reading], columns: Sequence[Column], mapping: Mapping[str, str]
) -> _Layout:
    names = [column.name for column in columns]
    if unknown := mapping.keys() - names:
        raise SetupError(f"--map: {min(unknown)} is not one of {', '.join(names)}.")
    needed = {column.name for column in columns if column.is_required} | mapping.keys()
    candidates = []
    for reading in readings:
        top = islice(reading(), HEADER_WITHIN)
        layouts = [
            _Layout(reading, number, cells, places_in(cells, columns, mapping))
            for number, cells in top
        ]
        candidates += [max(layouts, key=lambda each: len(each.places))] if layouts else []
    if sum(needed <= each.places.keys() for each in candidates) > 1:
        raise SetupError("more than one sheet holds such a table. Save the one you mean by itself.")
    best = max(candidates, key=lambda each: len(each.places), default=None)
    if best is None:
        raise SetupError("it is empty.")
    if not needed <= best.places.keys():
        raise SetupError(_what_it_lacks(best, columns, needed))
    for name, places in best.places.items():
        if len(places) > 1:
            headers = " and ".join(best.header[place] for place in places)
            raise SetupError(
                f"row {best.header_row}: {headers} could each be {name}. Use --map, or remove one."
            )
    return best


def _what_it_lacks(layout: _Layout, columns: Sequence[Column], needed: set[str]) -> str:
    """All at once, with the columns that only some rows need."""
    absent = [each for each in columns if each.name not in layout.places]
    missing = [each.name for each in absent if each.name in needed]
    missing += [
        f"{each.name} (for {each.needed_for})"
        for each in absent
        if each.needed_for and each.name not in needed
    ]
    advice = f"the header lacks {', '.join(missing)}. Name it with --map {missing[0]}=HEADER."
    return advice + f" Not recognised: {', '.join(layout.ignored)[:300]}." * bool(layout.ignored)


def _rows(layout: _Layout, columns: Sequence[Column], options: Options) -> Iterator[list[object]]:
    places = [layout.places[column.name][0] for column in columns]
    used = sorted(places)
    width = max(place for place, name in enumerate(layout.header) if name) + 1
    if layout.ignored:
        options.on_note(f"Ignored the columns {', '.join(layout.ignored)}.")

    for number, cells in islice(layout.reading(), layout.header_row, None):
        if number % 5000 == 0:
            options.on_progress(number)
        if not any(cells) or cells == layout.header:
            continue
        try:
            if any(cells[width:]):
                raise BadValue(
                    "it has more cells than the header. Is a comma in a value not quoted?"
                )
            if len(cells) <= used[-1]:
                raise BadValue("it has fewer cells than the header")
            row = read_row(columns, [cells[place] for place in places])
        except BadValue as fault:
            filled = list(filter(None, cells))
            if not (TOTALS.match(filled[0]) and len(filled) < len(columns)):
                raise SetupError(f"row {number}, {fault}.") from None
            options.on_note(f"Skipped row {number}, which is a total or a remark.")
        else:
            yield [number, *row]
