"""Drills of one fault each, which `make chaos` adds to the long runs."""

import asyncio
import time

import pytest

from bot.sandbox.story import eventually
from tests.bench.work import after, answer_well
from tests.support.rig import DUPLICATE, address_of_customer, running_rig

HOW_TO = "怎么关闭自动续费？"


@pytest.fixture
async def rig():
    async with running_rig() as rig, rig.serving("--no-worker"):
        await rig.add_customers(30)
        yield rig


@pytest.mark.chaos
async def test_a_dead_workers_job_goes_on_within_thirty_seconds(rig):
    rig.model.will(after(600, answer_well), answer_well)
    doomed = await rig.spawn("worker", **rig.with_model)
    ticket = await rig.sandbox.tickets.write(address_of_customer(1), HOW_TO)
    await eventually(lambda: rig.model.requests, "the model call")
    await rig.spawn("worker", "--port", rig.ports[1], **rig.with_model)
    await rig.until_up(rig.ports[1])
    await asyncio.sleep(16)  # a live worker keeps its job past the first lease
    assert len(rig.model.requests) == 1

    doomed.kill()
    began = time.monotonic()
    await eventually(lambda: ticket.replies, "the reply", seconds=30)
    print(f"\nA dead worker's job went on after {time.monotonic() - began:.1f} s")


@pytest.mark.chaos
async def test_sigterm_finishes_what_it_can_and_gives_back_the_rest(rig):
    rig.model.will(after(600, answer_well), after(3, answer_well))
    worker = await rig.spawn("worker", **rig.with_model)
    for number in range(1, 21):
        await rig.sandbox.tickets.write(address_of_customer(number), f"{HOW_TO}第 {number} 次问")
    await eventually(lambda: len(rig.model.requests) == 20, "the model calls")

    worker.terminate()
    assert await worker.wait() == 0
    assert await rig.sql("SELECT count(*) FROM turns") == [(19,)]
    left = "SELECT attempts, worker, due_at <= now() FROM jobs WHERE task = 'run_ticket'"
    assert await rig.sql(left) == [(0, None, True)]


@pytest.mark.chaos
async def test_a_ticket_that_kills_every_worker_holds_up_no_other_and_reaches_a_person(rig):
    async def keep_one_running():
        while True:
            await (await rig.spawn("worker", **rig.with_model)).wait()

    async def deadly(request):
        if "毒" in request["messages"][-1]["content"]:
            rig.processes[-1].kill()
        return await after(0.2, answer_well)(request)

    rig.model.will(deadly)
    write = rig.sandbox.tickets.write
    poison = await write(address_of_customer(1), f"{HOW_TO}毒")
    others = [await write(address_of_customer(n), f"{HOW_TO}第 {n} 次问") for n in range(2, 20)]
    others.append(await write(address_of_customer(20), DUPLICATE))
    supervisor = asyncio.create_task(keep_one_running())
    await eventually(lambda: all(each.replies for each in [poison, *others]), "the replies", 180)
    supervisor.cancel()

    assert poison.replies[0]["outcome"] == "escalated"
    assert "escalated" not in [each.replies[0]["outcome"] for each in others]
