"""What fault runs have found, as quick tests."""

import asyncio

import psycopg

from bot.sandbox.world import COMPANY
from db.core.migrate import migrate
from tests.support.harness import DUPLICATE

NO_ROOM_FOR = """
    CREATE SEQUENCE refusals;
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN PERFORM nextval(''refusals''); RAISE disk_full; END';
    CREATE TRIGGER full_disk BEFORE INSERT ON {} EXECUTE FUNCTION refuse()
"""


async def test_a_full_disk_is_not_held_against_a_message(world):
    await world.sql(NO_ROOM_FOR.format("refunds"))
    ticket = await world.sandbox.tickets.write(*DUPLICATE)
    await world.until("SELECT last_value > 5 OR EXISTS (TABLE turns) FROM refusals")

    await world.sql("DROP TRIGGER full_disk ON refunds")
    await world.settle()

    assert [each["outcome"] for each in ticket.replies] == ["proposed"]


def test_a_command_says_that_the_disk_is_full(cli, env):
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        conn.execute(NO_ROOM_FOR.format("customers"))

    result = cli("import", "customers", COMPANY / "customers.csv")

    assert result.exit_code == 1
    assert "disk is full" in result.stderr


async def test_a_migration_gives_way_to_work_that_it_would_deadlock_with(
    stopped_world, tmp_path, monkeypatch
):
    world, later = stopped_world, tmp_path / "migrations/9999_later.adds.sql"
    later.parent.mkdir()
    later.write_text("ALTER TABLE tickets ADD later text; ALTER TABLE refunds ADD later text")
    await world.sql("DELETE FROM schema_migrations")
    monkeypatch.setattr("db.core.migrate.files", lambda package: tmp_path)

    async with world.conn.transaction():
        await world.sql("TABLE refunds")
        migrating = asyncio.create_task(migrate(world.env["DATABASE_URL"]))
        while not await world.sql(
            "SELECT 1 FROM pg_locks WHERE relation = 'refunds'::regclass AND NOT granted"
        ):
            await asyncio.sleep(0.01)
        await world.sql("TABLE tickets")
    await migrating

    assert await world.sql("SELECT count(later) FROM refunds") == [(0,)]
