"""Behind a real PgBouncer in transaction mode. `make chaos` runs these, as they may install it."""

import asyncio

import psycopg
import pytest

from bot.sandbox.world import load_sample_company
from db.billing import customer_sql
from db.core.connection import open_database, value
from db.knowledge import sources
from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LARGE, LIN
from tests.support.pgbouncer import running_pgbouncer

pytestmark = pytest.mark.chaos

_LOCKS = """SELECT pid FROM pg_locks JOIN pg_database ON oid = database
            WHERE locktype = 'advisory' AND datname = current_database()"""


async def test_from_an_empty_database_to_paid_refunds(stopped_world, new_database, tmp_path):
    world, direct = stopped_world, new_database("template0")
    with running_pgbouncer(direct) as pooled:
        world.env["DATABASE_URL"] = pooled
        async with await psycopg.AsyncConnection.connect(
            direct, autocommit=True, row_factory=psycopg.rows.dict_row
        ) as world.conn:

            async def start_a_replica():
                async with world.replica():
                    pass

            await asyncio.gather(world.start(), start_a_replica(), start_a_replica())
            async with open_database(pooled) as db:
                await load_sample_company(db)

            _, small = await world.propose(*DUPLICATE)
            ticket, large = await world.propose(*LARGE)
            await world.start()  # the paused runs come back from their checkpoints
            for person, card in ((AMY, small), (AMY, large), (HE, large)):
                await world.click(person, card, APPROVE)
            assert [amount for _, amount in world.payouts] == ["39.00", "2392.00"]
            assert "2,392.00" in ticket.replies[-1]["text"]
            assert (await world.write("lina@example.com", "怎么开发票？")).replies
            assert "2,392.00" in (await world.mention(LIN, "查 zhouting@example.com"))[1].text
            assert (await world.cli("audit", "verify")).exit_code == 0

            assert "need a direct connection" in (await world.cli("doctor")).stdout
            for command in ("backup", "restore"):
                refused = await world.cli(command, tmp_path / "dump")
                assert refused.exit_code == 1
                assert "need a direct connection" in refused.stderr
            await world.stop()
            assert await world.sql(_LOCKS) == []
        with psycopg.connect(pooled, autocommit=True, prepare_threshold=None) as conn:
            for _ in range(10):  # each of the pooler's sessions
                assert conn.execute("SELECT * FROM pg_prepared_statements").fetchall() == []


async def test_a_direct_connection_still_prepares_and_a_session_pooler_backs_up(env, cli):
    async with open_database(env["DATABASE_URL"]) as db, db.connection() as conn:
        for _ in range(10):
            prepared = await value(conn, "SELECT count(*) FROM pg_prepared_statements")
    assert prepared
    with running_pgbouncer(env["DATABASE_URL"], "session") as pooled:
        assert (await asyncio.to_thread(cli, "backup", "dump", DATABASE_URL=pooled)).exit_code == 0


async def test_one_walker_has_a_source_and_stops_when_it_loses_the_lock(env):
    with running_pgbouncer(env["DATABASE_URL"]) as pooled:
        async with open_database(pooled) as db, db.connection() as other:
            async with sources.claimed(db, "wiki") as first:
                for _ in range(6):
                    async with sources.claimed(db, "wiki") as second:
                        assert first
                        assert second is None
                snapshots = f"SELECT backend_xmin FROM pg_stat_activity WHERE pid IN ({_LOCKS})"
                assert await value(other, snapshots) is None
            async with sources.claimed(db, "wiki") as walker:
                await other.execute(f"SELECT pg_terminate_backend(pid) FROM ({_LOCKS}) held")
                with pytest.raises(psycopg.OperationalError):
                    await asyncio.wait_for(_write_for_ever(walker), 30)


async def _write_for_ever(conn):
    while True:
        await conn.execute("UPDATE sources SET walk = walk")


async def test_a_models_query_leaves_nothing_in_a_session(env):
    query = (
        "SELECT id, pg_advisory_lock(1)::text, set_config('app.left', 'x', false) FROM customers"
    )
    with running_pgbouncer(env["DATABASE_URL"]) as pooled:
        async with open_database(pooled) as db, db.connection() as conn:
            assert [row["id"] for row in await customer_sql.run(pooled, "C0002", query)] == [
                "C0002"
            ]
            async with asyncio.timeout(30):
                while await value(conn, _LOCKS):
                    await asyncio.sleep(0.05)
            for _ in range(10):
                assert not await value(conn, "SELECT current_setting('app.left', true)")
