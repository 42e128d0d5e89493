"""This release keeps working on a database that a later release has added to."""

import logging
import re

import httpx
import pytest
from psycopg import sql
from psycopg_pool import AsyncConnectionPool

from tests.support.harness import AMY, APPROVE, DUPLICATE, PRORATED

HOW_TO = ("lina@example.com", "怎么关闭自动续费？")


@pytest.fixture
def _every_statement_prepared(monkeypatch):
    """As after a long run. Otherwise it is luck which connection has prepared which statement."""

    def pool_of_one(url, *, configure, **options):
        async def prepare_everything(conn):
            await configure(conn)
            conn.prepare_threshold, conn.prepared_max = 0, None

        options |= {"configure": prepare_everything, "max_size": 1, "timeout": 60}
        return AsyncConnectionPool(url, **options)

    monkeypatch.setattr("db.core.connection.AsyncConnectionPool", pool_of_one)


@pytest.fixture
async def amy(world):
    """A client that has Amy's API token and her console session."""
    headers = {"authorization": f"Bearer {await world.token('Amy')}"}
    async with httpx.AsyncClient(
        base_url=world.url, headers=headers, verify=False, timeout=30
    ) as client:
        offer = await client.get((await world.cli("console", "Amy")).stdout.strip())
        form = dict(re.findall(r'name="(csrf|link)" value="([^"]*)"', offer.text))
        assert (await client.post("/console/sign-in", data=form)).status_code == 303
        yield client


async def add_a_column_to_every_table(world, column):
    tables = await world.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    assert ("refunds",) in tables
    for (table,) in tables:
        change = sql.SQL("ALTER TABLE {} ADD {} text NOT NULL DEFAULT 'later'")
        await world.sql(change.format(sql.Identifier(table), sql.Identifier(column)))


async def refund_and_read_about_it(world, amy, request):
    assert "自动续费" in (await world.write(*HOW_TO)).replies[0]["text"]
    ticket, card = await world.propose(*request)
    assert (await amy.get("/console")).status_code == 200
    assert (await world.click(AMY, card, APPROVE))["type"] == "success"
    assert card.text.startswith("已退款")
    assert [each["refund_state"] for each in ticket.replies] == ["pending", "paid"]

    newest = {
        name: (await amy.get(f"/api/v1/{name}")).raise_for_status().json()["items"][0]
        for name in ("tickets", "refunds", "audit")
    }
    assert (newest["tickets"]["label"], newest["refunds"]["state"]) == (ticket.id, "paid")
    for page in ("/console/tickets", f"/console/tickets/{newest['tickets']['id']}"):
        assert ticket.id in (await amy.get(page)).raise_for_status().text


@pytest.mark.usefixtures("_every_statement_prepared")
async def test_columns_that_are_added_while_it_runs_break_nothing(world, amy, caplog):
    caplog.set_level(logging.WARNING, "bot")
    await refund_and_read_about_it(world, amy, DUPLICATE)
    await world.sweep()

    await add_a_column_to_every_table(world, "from_a_later_release")

    await refund_and_read_about_it(world, amy, PRORATED)
    await world.sweep()
    assert world.payouts[1:] == [("INV-202605-0005", "498.75")]
    assert caplog.messages == []  # a job that failed and passed on a retry shows only here


async def test_it_starts_on_a_database_whose_later_migration_only_adds(stopped_world):
    world = stopped_world
    await add_a_column_to_every_table(world, "from_a_later_release")
    await world.sql("INSERT INTO schema_migrations (name) VALUES ('9999_future.adds.sql')")

    await world.start()
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)

    assert world.payouts == [("INV-202609-0009", "39.00")]


async def test_audit_verify_works_after_a_later_release_adds_a_column(stopped_world):
    await stopped_world.sql("ALTER TABLE audit_unsealed ADD from_a_later_release text")

    result = await stopped_world.cli("audit", "verify")

    assert (result.exit_code, result.exception) == (0, None)
