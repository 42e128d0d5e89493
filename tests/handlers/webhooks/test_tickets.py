import asyncio
import json

import psycopg
import pytest
import time_machine
from psycopg.conninfo import conninfo_to_dict

from tests.support.harness import DATA

VECTORS = json.loads((DATA / "vectors/helpdesks.json").read_text())["vectors"]


def event(**changes):
    data = {"ticket_id": "T1", "body": "hi", "requester": {"email": "lina@example.com"}} | changes
    return json.dumps({"type": "ticket.message", "data": data}).encode()


@pytest.fixture
async def world(stopped_world):
    await stopped_world.start(worker=False)
    return stopped_world


async def test_every_standard_webhooks_vector_gets_its_verdict(world):
    vectors = [each for each in VECTORS if each["provider"] == "standard_webhooks"]
    assert len(vectors) == 18
    for vector in vectors:
        if vector["secret"] != world.env["TICKET_WEBHOOK_SECRET"]:
            await world.start(worker=False, TICKET_WEBHOOK_SECRET=vector["secret"])
        headers = {name: text.encode("latin-1") for name, text in vector["headers"].items()}
        with time_machine.travel(vector["now"], tick=False):
            answer = await world.http.post(
                f"{world.url}/webhooks/tickets", content=vector["body"].encode(), headers=headers
            )
        assert answer.status_code == (202 if vector["expect"] == "accept" else 401), vector["id"]
        if "then" in vector:
            expected = {"handle": "accepted", "duplicate": "duplicate"}[vector["then"]["action"]]
            assert answer.json() == {"status": expected}


async def test_simultaneous_redeliveries_commit_one_message_and_one_job(world):
    answers = await asyncio.gather(
        *(world.sandbox.tickets.deliver(event(), "same") for _ in range(8))
    )

    assert sorted(answer.json()["status"] for answer in answers) == ["accepted"] + ["duplicate"] * 7
    assert await world.sql("SELECT count(*) FROM jobs WHERE queue <> 'clock'") == [(1,)]


async def test_bad_input_is_refused_with_its_cause(world):
    for body, status, cause in [
        (b"not json", 400, "not a JSON object"),
        (b"\xff\xfe\xfd", 400, "not a JSON object"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b"{}", 422, "type"),
        (event(ticket_id="x" * 129), 422, "data.ticket_id"),
        (event(ticket_id="a\x00"), 422, "data.ticket_id"),
        (event(ticket_id="\ud83d"), 422, "data.ticket_id"),
        (event(body=["a"]), 422, "data.body"),
        (event(requester={"verified": "perhaps"}), 422, "data.requester.verified"),
        (event(body="x" * 1024 * 1024), 413, "over"),
    ]:
        answer = await world.sandbox.tickets.deliver(body)
        assert answer.status_code == status
        assert cause in answer.json()["error"]["message"]
    assert await world.sql("SELECT count(*) FROM tickets") == [(0,)]


async def test_text_that_postgresql_cannot_store_is_kept_as_nearly_as_it_can_be(world):
    await world.sandbox.tickets.deliver(event(ticket_id="工单'; --", body="退款\x00\ud83d!"))

    assert await world.sql("SELECT external_id, body FROM tickets, messages") == [
        ("工单'; --", "退款\ufffd\ufffd!")
    ]


async def test_another_kind_of_event_is_acknowledged(world):
    answer = await world.sandbox.tickets.deliver(b'{"type": "ticket.closed"}')

    assert (answer.status_code, answer.json()) == (202, {"status": "ignored"})


async def test_a_route_without_its_secret_is_not_served_and_nor_is_the_sandbox(world):
    await world.start(worker=False, TICKET_WEBHOOK_SECRET=None)

    assert (await world.sandbox.tickets.deliver(event())).status_code == 404
    for path in ("/", "/sandbox/state", "/docs"):
        assert (await world.http.get(world.url + path)).status_code == 404


async def test_while_the_database_is_away_the_sender_is_told_to_retry(world, cluster):
    name = conninfo_to_dict(world.env["DATABASE_URL"])["dbname"]
    async with await psycopg.AsyncConnection.connect(cluster, autocommit=True) as admin:
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        await admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        refused, ready, alive = await asyncio.gather(
            world.sandbox.tickets.deliver(event()),
            world.http.get(f"{world.url}/readyz"),
            world.http.get(f"{world.url}/healthz"),
        )
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert [each.status_code for each in (refused, ready, alive)] == [503, 503, 200]
    assert refused.headers["retry-after"]
    await world.until_ready()
    assert (await world.sandbox.tickets.deliver(event())).status_code == 202
