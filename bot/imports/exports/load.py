"""Reads a gateway's or a shop's export into the database: all of it, or none."""

from pathlib import Path

from psycopg import Rollback

from bot.imports.exports.reader import Export, read_export
from bot.imports.load import Options, naming
from bot.imports.sheets import readings_of
from db.billing import merging
from db.billing.merging import Merged
from db.core.connection import Database
from db.refunds import payouts

_MOST_NAMED = 10


async def import_export(db: Database, path: Path, options: Options) -> tuple[Export, Merged]:
    with naming(path):
        export = read_export(readings_of(path), options.date_order, options.on_progress)
    async with db.transaction() as conn:
        merged = await merging.store(conn, export.records, options.zone)
        await payouts.recheck_those_left_to_finance(conn)
        if options.dry_run:
            raise Rollback
    if differing := merged.differing:
        named = ", ".join(differing[:_MOST_NAMED]) + ", …" * (len(differing) > _MOST_NAMED)
        options.on_note(f"The books have another amount for {len(differing)}, and keep it: {named}")
    return export, merged
