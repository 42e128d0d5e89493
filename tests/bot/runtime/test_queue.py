"""Leases, priorities, rate limits and slots."""

import asyncio
import logging
import math
from uuid import uuid4

import pytest

from bot.clients.errors import TryLater
from bot.runtime.dispatcher import Dispatcher, Task
from bot.sandbox.chat import BOT
from bot.sandbox.feishu.tenant import FeishuMessage
from bot.sandbox.story import eventually
from bot.sandbox.world import SUPPORT
from db.core.connection import open_database
from db.queue import leases
from tests.support.harness import DUPLICATE, LARGE, LIN, PRORATED

HOW_TO = ("lina@example.com", "怎么关闭自动续费？")
FOR_A_PERSON = ("lina@example.com", "转人工")


@pytest.fixture
async def world(stopped_world):
    """Not yet started. Its `job_log` has a row for each time that a job is taken or given back."""
    await stopped_world.sql(
        """
        CREATE TABLE job_log (place serial, queue text, lane text, arguments jsonb,
                              is_taken boolean, attempts integer);
        CREATE FUNCTION log_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO job_log VALUES (DEFAULT, NEW.queue, NEW.lane, NEW.arguments,
                                        NEW.worker IS NOT NULL, NEW.attempts);
            RETURN NULL;
        END $$;
        CREATE TRIGGER logged AFTER UPDATE OF worker ON jobs
        FOR EACH ROW WHEN (NEW.queue <> 'clock') EXECUTE FUNCTION log_job()
        """
    )
    return stopped_world


@pytest.fixture
async def db(env):
    async with open_database(env["DATABASE_URL"]) as db:
        yield db


async def add_job(world, lane):
    await world.sql(
        "INSERT INTO jobs (queue, task, lane, arguments)"
        " VALUES ('money', 'work', %s, jsonb_build_object('lane', %s::text))",
        lane,
        lane,
    )


async def take_over(world, lane):
    """End the lease of the lane's running job, and take that job as another worker."""
    other = uuid4()
    async with world.conn.transaction():
        await world.sql(
            "UPDATE jobs SET due_at = now() WHERE lane = %s AND worker IS NOT NULL", lane
        )
        assert len(await leases.exchange(world.conn, other, [], {"money": 1})) == 1
        await world.sql("UPDATE jobs SET due_at = now() + '1 day' WHERE worker = %s", other)
    return other


async def test_only_the_job_whose_lease_was_taken_is_cancelled(world, db, monkeypatch):
    monkeypatch.setattr("bot.runtime.dispatcher._RENEW_SECONDS", 0.05)
    # So that nothing but a refused renewal can cancel a job.
    monkeypatch.setattr("bot.runtime.dispatcher._SAFE_SECONDS", 3600)
    running, finished, may_finish = {}, [], asyncio.Event()

    async def work(lane):
        running[lane] = asyncio.current_task()
        await may_finish.wait()
        finished.append(lane)

    await add_job(world, "lost")
    await add_job(world, "kept")
    async with Dispatcher(db, {"work": Task(work)}).running():
        await eventually(lambda: len(running) == 2, "both jobs to begin")
        other = await take_over(world, "lost")
        await eventually(running["lost"].cancelled, "the lost job to be cancelled")
        may_finish.set()

    assert finished == ["kept"]
    assert await world.sql("SELECT lane, worker FROM jobs WHERE task = 'work'") == [("lost", other)]


async def test_a_worker_that_has_lost_a_job_cannot_put_it_off(world, db, monkeypatch):
    # The job fails before its worker has learnt of the loss.
    monkeypatch.setattr("bot.runtime.dispatcher._RENEW_SECONDS", 3600)
    monkeypatch.setattr("bot.runtime.dispatcher._SAFE_SECONDS", 3600)
    running, may_fail = [], asyncio.Event()

    async def work(lane):
        running.append(asyncio.current_task())
        await may_fail.wait()
        raise TryLater("the service is down", after=600)

    await add_job(world, "lost")
    await add_job(world, "lost")
    async with Dispatcher(db, {"work": Task(work)}).running():
        await eventually(lambda: running, "the first job to begin")
        await take_over(world, "lost")
        before = await world.sql("SELECT * FROM jobs ORDER BY id")
        may_fail.set()
        await running[0]

    assert await world.sql("SELECT * FROM jobs ORDER BY id") == before


async def messages_as_taken(world):
    taken = await world.sql(
        "SELECT body FROM job_log JOIN messages ON id = (arguments ->> 'message_id')::bigint"
        " WHERE is_taken ORDER BY place"
    )
    return [body for (body,) in taken]


async def test_a_colleagues_mention_is_taken_before_older_tickets(world):
    await world.start(worker=False)
    for _ in range(4):
        await world.sandbox.tickets.write(*HOW_TO)
    await world.sandbox.mention(LIN, SUPPORT, "怎么开发票？")

    await world.start()
    await world.settle()

    taken = "SELECT arguments ? 'mention' FROM job_log WHERE is_taken AND"
    taken += " arguments ?| '{mention, message_id}' ORDER BY place"
    assert await world.sql(taken) == [(True,), *[(False,)] * 4]


async def test_a_mention_does_not_overtake_an_earlier_message_on_its_own_ticket(world):
    await world.start()
    ticket = await world.write(*FOR_A_PERSON)
    await world.start(worker=False)
    await world.sandbox.tickets.write(*HOW_TO, ticket.id)
    await world.sandbox.mention(LIN, SUPPORT, "帮她退款", world.sandbox.support[0])
    waiting = await world.sql(
        "SELECT lane, is_urgent FROM jobs WHERE queue = 'tickets' ORDER BY id"
    )
    assert waiting == [("ticket:1", True)] * 2  # or the mention would wait out a backlog

    await world.start()
    await world.settle()

    assert await messages_as_taken(world) == [FOR_A_PERSON[1], HOW_TO[1], "帮她退款"]


async def test_a_message_about_money_overtakes_a_backlog_but_not_a_colleagues(world):
    await world.start(worker=False)
    for ticket in (HOW_TO, HOW_TO, HOW_TO, DUPLICATE):
        await world.sandbox.tickets.write(*ticket)
    await world.sandbox.mention(LIN, SUPPORT, "怎么开发票？")

    async def take(room, urgent_room):
        rooms = {"tickets": room}, {"tickets": urgent_room}
        found = await leases.exchange(world.conn, uuid4(), [], *rooms)
        return [job.arguments.get("message_id", job.task) for job in found]

    assert await take(room=0, urgent_room=2) == ["read_mention"]  # with every other slot in use
    assert [await take(room=1, urgent_room=1) for _ in range(2)] == [[4], [1]]


async def test_a_refund_card_is_taken_before_older_replies(world):
    await world.sql(
        """
        CREATE FUNCTION hold_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            NEW.due_at := now() + '1 day';
            RETURN NEW;
        END $$;
        CREATE TRIGGER held BEFORE INSERT ON jobs
        FOR EACH ROW WHEN (NEW.queue = 'deliveries') EXECUTE FUNCTION hold_job()
        """
    )
    await world.start()
    for ticket in (HOW_TO, HOW_TO, DUPLICATE):
        await world.sandbox.tickets.write(*ticket)
        await world.until("SELECT count(*) = 0 FROM jobs WHERE queue = 'tickets'", hurry=False)

    await world.sql("DROP TRIGGER held ON jobs")
    await world.sql("UPDATE jobs SET due_at = queued_at WHERE queue = 'deliveries'")
    await world.settle()

    (first,), *rest = await world.sql(
        "SELECT lane FROM job_log WHERE queue = 'deliveries' AND is_taken ORDER BY place"
    )
    assert first.startswith("card:")
    assert {("customer:1",), ("customer:2",)} <= set(rest)


async def turned_away_twice(world):
    """A hand-over's attempts as its job was given back, and its outbox row's count and error."""
    await world.sandbox.tickets.write(*FOR_A_PERSON)
    given_back = """FROM job_log JOIN outbox ON id = (arguments ->> 'outbox_id')::bigint
                    WHERE cause ~ ':handover$' AND NOT is_taken"""
    await world.until(f"SELECT count(*) >= 2 {given_back}")
    attempts = await world.sql(f"SELECT job_log.attempts {given_back} ORDER BY place LIMIT 2")
    (row,) = await world.sql("SELECT attempts, last_error FROM outbox WHERE cause ~ ':handover$'")
    return [count for (count,) in attempts], *row


async def test_our_own_rate_limit_is_no_failure(world, caplog):
    caplog.set_level(logging.WARNING, "bot")
    await world.start(FEISHU_MESSAGES_PER_SECOND="1")
    await world.sql(
        "INSERT INTO rate_limits VALUES (%s, ARRAY[now() + '1 day'])", f"feishu:{SUPPORT}"
    )

    assert await turned_away_twice(world) == ([0, 0], 0, None)
    assert world.sandbox.support == []

    await world.sql("UPDATE outbox SET queued_at = now() - interval '2 days'")
    await world.until("SELECT count(*) = 1 FROM outbox WHERE cause LIKE 'throttled:%'")
    await world.sql("DELETE FROM rate_limits")
    await world.settle()
    assert sorted(each.is_card for each in world.sandbox.support) == [False, True]
    assert world.sandbox.finance == []
    assert caplog.messages == []


async def test_being_throttled_by_feishu_is_no_failure(world, caplog):
    caplog.set_level(logging.WARNING, "bot")
    await world.start()
    feishu = world.sandbox.feishu
    feishu.is_rate_limited = True
    for _ in range(5):  # the group's allowance for a second, in a second that never ends
        feishu.add(FeishuMessage(SUPPORT, BOT, {"text": "earlier"}, sent_at=math.inf))

    assert await turned_away_twice(world) == ([0, 0], 0, None)
    assert {each["code"] for each in feishu.refusals} == {230020}

    feishu.is_rate_limited = False
    await world.settle()
    assert len(world.sandbox.support[5:]) == 1
    assert caplog.messages == []


async def test_an_outage_is_counted_and_logged(world, caplog):
    caplog.set_level(logging.WARNING, "bot")
    await world.start()
    world.sandbox.feishu.faults.down = True

    of_the_job, of_the_row, error = await turned_away_twice(world)
    assert (of_the_job, error) == ([1, 2], "Feishu answered HTTP 503")
    assert of_the_row >= 2
    assert "deliver will run again" in caplog.text

    world.sandbox.feishu.faults.down = False
    await world.settle()
    assert len(world.sandbox.support) == 1


async def test_tickets_that_wait_for_a_locked_customer_hold_up_no_other(world):
    await world.start()
    requests = (DUPLICATE, LARGE, PRORATED)

    async with world.conn.transaction():
        emails = [email for email, _ in requests]
        await world.sql("SELECT FROM customers WHERE email = ANY(%s) FOR NO KEY UPDATE", emails)
        waiting = [await world.sandbox.tickets.write(*request) for request in requests]
        await world.until("SELECT count(worker) = 3 FROM jobs WHERE queue = 'tickets'", hurry=False)
        other = await world.sandbox.tickets.write(*HOW_TO)
        await eventually(lambda: other.replies, "the other customer's answer")
        assert await world.states() == []
    await world.settle()

    assert [[each["outcome"] for each in one.replies] for one in waiting] == [["proposed"]] * 3
    assert await world.states() == ["pending"] * 3
    assert len(world.sandbox.finance) == 3
    assert await world.sql("SELECT max(attempts) FROM job_log WHERE queue = 'tickets'") == [(1,)]


async def test_chores_run_by_themselves_from_the_start_and_again(stopped_world):
    world, is_all_sealed = stopped_world, "SELECT count(*) = 0 FROM audit_unsealed"
    await world.sql("DELETE FROM jobs")

    await world.start()
    await world.until(is_all_sealed)
    await world.propose(*DUPLICATE)

    await world.until(is_all_sealed)
    assert await world.sql("SELECT count(*) > 2 FROM audit_seals") == [(True,)]
