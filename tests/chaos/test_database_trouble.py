"""What fault runs have found, as quick tests."""

import asyncio

import psycopg
import pytest

from bot.runtime.services import open_services
from bot.runtime.worker import working
from bot.sandbox.story import eventually
from bot.sandbox.world import COMPANY
from db.core.migrate import migrate
from tests.support.harness import AMY, APPROVE, DUPLICATE, REJECT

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


@pytest.mark.parametrize("transports", [("wecom-websocket",) * 2])
async def test_on_wecom_a_refused_write_repeats_no_message_and_logs_no_traceback(world, caplog):
    wecom, refused_once = world.sandbox.wecom, "IF nextval(''refusals'') = 1 THEN RAISE disk_full"
    await world.start(worker=False)
    await world.sql(
        "CREATE SEQUENCE refusals; CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS"
        f" 'BEGIN {refused_once}; END IF; RETURN NEW; END';"
        "CREATE TRIGGER full_disk BEFORE UPDATE OF results ON relayed_requests"
        " FOR EACH ROW EXECUTE FUNCTION refuse();"
        "CREATE TRIGGER full_disk BEFORE INSERT ON signatures"
        " FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    async with open_services(world.env) as services, working(services):  # which has to relay
        _, card = await world.propose(*DUPLICATE)
        texts = [each.own_text for each in wecom.messages.values()]
        assert len(set(texts)) == len(texts)

        await world.sql("ALTER SEQUENCE refusals RESTART")
        wecom.seconds_to_update = 0
        await world.sandbox.click(AMY, card, APPROVE)
        await eventually(lambda: "再点一次" in world.sandbox.finance[-1].text, "the apology")

    assert not any(each.exc_info for each in caplog.records)


@pytest.mark.parametrize("transports", [("wecom-websocket",) * 2])
async def test_on_wecom_a_click_that_cannot_be_answered_on_a_full_disk_is_told_later(world):
    _, card = await world.propose(*DUPLICATE)
    await world.start(worker=False)
    the_notice_in_its_place = "outbox FOR EACH ROW WHEN (NEW.cause LIKE 'click:%')"
    await world.sql(NO_ROOM_FOR.format(the_notice_in_its_place))
    world.sandbox.wecom.seconds_to_update = 0

    await world.sandbox.click(AMY, card, REJECT, {"reason": "需再核实"})
    await eventually(lambda: "再点一次" in world.sandbox.finance[-1].text, "the apology")
    await world.start()
    await world.settle()

    assert card.text.startswith("已驳回")
