"""Jobs that come back from a model all at once."""

import asyncio
from unittest.mock import AsyncMock

from pydantic import RootModel, create_model

from agent.tools.tool import Tool
from agent.tools.toolbox import Toolbox
from agent.trace import Trace
from db.queue.slots import Slots, own_slot, waiting


class Wave:
    def __init__(self):
        self.slots, self.answered = Slots(at_work=2, in_all=10), asyncio.Event()
        self.may_finish, self.at_work = asyncio.Semaphore(0), []

    async def start(self, name, takes_turns=True):
        assert self.slots.room(for_the_urgent=not takes_turns)
        task = asyncio.create_task(self._job(name, self.slots.take(takes_turns=takes_turns)))
        await settle()
        return task

    async def _job(self, name, slot):
        own_slot.set(slot)
        try:
            async with waiting():
                await self.answered.wait()
            self.at_work.append(name)
            await self.may_finish.acquire()
            self.at_work.remove(name)
        finally:
            self.slots.give_up(slot)


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


async def test_they_take_turns_but_an_urgent_one_does_not_and_no_slot_is_lost():
    wave = Wave()
    tasks = [await wave.start(number) for number in range(10)]
    assert wave.slots.room() == 0

    wave.answered.set()
    await settle()
    assert wave.at_work == [0, 1]

    tasks[2].cancel()
    wave.may_finish.release()
    await settle()
    tasks.append(await wave.start("urgent", takes_turns=False))
    assert (wave.at_work, wave.slots.room()) == ([1, 3, "urgent"], 0)

    for _ in tasks:
        wave.may_finish.release()
    await asyncio.wait(tasks)
    assert (wave.at_work, wave.slots.room()) == ([], 2)


async def test_two_that_are_stuck_do_not_stop_the_rest():
    wave = Wave()
    tasks = [await wave.start(number) for number in range(4)]

    wave.answered.set()
    async with asyncio.timeout(30):
        while len(wave.at_work) < 4:
            await asyncio.sleep(0.05)

    assert sorted(wave.at_work) == [0, 1, 2, 3]
    for task in tasks:
        task.cancel()


async def test_the_wait_for_a_turn_is_not_held_against_a_remote_tool(monkeypatch):
    slots, result = Slots(at_work=1, in_all=10), RootModel[str]
    own_slot.set(slots.take(takes_turns=True))

    async def track(scope, arguments):
        slots.take(takes_turns=True)  # another ticket, which never gives the slot back
        return result("in Suzhou")

    tool = Tool("track", "", create_model("Nothing"), result, track, seconds=0.2, is_remote=True)
    monkeypatch.setattr(Toolbox, "_audit", AsyncMock())

    assert await Toolbox(None, {"track": tool}, Trace()).use("track", {}) == "in Suzhou"
