"""A burst of hand-overs, while staff give commands and other customers ask for refunds."""

import asyncio
import random
import re
import time
from dataclasses import dataclass

from bot.sandbox.chat import BOT
from bot.sandbox.story import eventually
from bot.sandbox.world import SUPPORT
from tests.bench import work
from tests.support.console import link_on, signed_in, tickets_listed
from tests.support.harness import LIN, spawn
from tests.support.rig import DUPLICATE, address_of_customer

TICKETS = 2250
_COMMAND_EVERY, _REFUND_EVERY = 6, 2  # seconds
_REPLY = "故障已经恢复，给您添麻烦了。"
# Each is complained of in several ways. One ticket in ten is about something else.
_TROUBLES = (
    ("系统崩了，页面打不开，转人工", "页面打不开，系统崩了！转人工", "转人工，系统页面一直打不开"),
    ("数据全都不见了，我要投诉", "我要投诉，我的数据不见了"),
    ("Your site is down, let me talk to a human", "The site is down again. Talk to a human please"),
)
_OTHER_WORDS = "合同 培训 盖章 快递 年会 展会 招聘 赞助 报价 样品 门店 海报 字体 配色 翻译 签证"


@dataclass(frozen=True)
class Figures:
    seconds_to_post: float
    seconds: float
    summary: str
    answers: list
    cards: list
    deepest_queue: int
    most_a_minute: int
    in_console: int
    on_a_card: int
    previewed: int
    replied: int
    to_reply: float


def complaint(number):
    chance = random.Random(number)
    if number % 10 == 0:
        return f"{'、'.join(chance.sample(_OTHER_WORDS.split(), 4))}，转人工"
    return chance.choice(chance.choices(_TROUBLES, weights=(6, 2, 1))[0])


async def measure(rig):
    sandbox = rig.sandbox
    sandbox.feishu.is_rate_limited = True
    customers = iter(await rig.add_customers(200))
    async with rig.serving(FEISHU_MESSAGES_PER_SECOND="4"):
        await _refund(rig, next(customers))  # the worker is up
        began, depths = time.time(), []
        async with asyncio.TaskGroup() as group:
            burst = group.create_task(_burst(rig, depths))
            commands = group.create_task(_during(burst, _COMMAND_EVERY, lambda: _command(sandbox)))
            refunds = group.create_task(
                _during(burst, _REFUND_EVERY, lambda: _refund(rig, next(customers)))
            )
        seconds = time.time() - began
        await rig.until_idle()

        ours = {label for (label,) in await rig.sql(_HANDED_OVER)}
        bundles = [each for each in sandbox.support if "bundle=" in each.text]
        alone = {label for each in sandbox.support for label in _ALONE.findall(each.text)}
        link, _ = await (await spawn(rig.env, "console", "Amy")).communicate()
        async with signed_in(sandbox.product_url, link.decode().strip()) as console:
            listed = await tickets_listed(console)
            linked = [await tickets_listed(console, link_on(each)) for each in bundles]
        summary = ", ".join(each.text.splitlines()[0] for each in bundles)
        largest = bundles[linked.index(max(linked, key=len))]
        previewed, replied, to_reply = await _reply_to_all(rig, largest)

    times = [each.sent_at for each in sandbox.support if each.sender == BOT]
    return Figures(
        seconds_to_post=burst.result(),
        seconds=seconds,
        summary=summary,
        answers=commands.result(),
        cards=refunds.result(),
        deepest_queue=max(depths),
        most_a_minute=max(sum(start <= each < start + 60 for each in times) for start in times),
        in_console=len(ours.intersection(listed)),
        on_a_card=len(ours & alone.union(*linked)),
        previewed=previewed,
        replied=replied,
        to_reply=to_reply,
    )


_HANDED_OVER = """SELECT label FROM tickets JOIN outbox ON ticket_id = tickets.id
                  WHERE payload ->> 'kind' = 'handover'"""
_ALONE = re.compile(r"需要人工处理 · 工单 (\S+)")


async def _burst(rig, depths):
    """It lasts until the last hand-over is delivered. Returns the seconds that posting took."""
    seconds = TICKETS / await work.post_tickets(rig, TICKETS, complaint)
    backlog = """SELECT count(*) FILTER (WHERE queue = 'tickets'), count(*) FROM jobs
                 WHERE queue <> 'clock' AND task <> 'bundle'"""
    while True:
        ((tickets, in_all),) = await rig.sql(backlog)
        depths.append(tickets)
        if in_all < 5:  # which are the refunds'
            return seconds
        await asyncio.sleep(0.5)


async def _during(burst, every, timed):
    """On a fixed schedule, so that a slow one does not spare the product the next."""
    tasks = []
    while not burst.done():
        await asyncio.sleep(1)
        tasks.append(asyncio.create_task(timed()))
        await asyncio.wait([burst], timeout=every - 1)
    return await asyncio.gather(*tasks)


async def _command(sandbox):
    asked = await sandbox.mention(LIN, SUPPORT, "待办")
    (answer,) = await eventually(
        lambda: [each for each in sandbox.support if each.root_id == asked.id], "an answer", 300
    )
    return answer.sent_at - asked.sent_at


async def _refund(rig, number):
    began, sandbox = time.time(), rig.sandbox
    await sandbox.tickets.write(address_of_customer(number), DUPLICATE, f"R{number}R")
    (card,) = await eventually(
        lambda: [each for each in sandbox.finance if f"R{number}R" in each.text], "a card", 300
    )
    return card.sent_at - began


async def _reply_to_all(rig, incident):
    sandbox = rig.sandbox
    await sandbox.click(LIN, incident, "统一回复", {"reason": _REPLY})
    await rig.until_idle()
    (preview,) = (each for each in sandbox.support if _REPLY in each.text)
    previewed, began = int(re.search(r"共 (\d+) 个工单", preview.text)[1]), time.time()
    await sandbox.click(LIN, preview, next(iter(preview.buttons)))
    await rig.until_idle()
    counts = [
        sum(each["text"] == _REPLY for each in ticket.replies)
        for ticket in sandbox.tickets.tickets.values()
    ]
    assert max(counts) == 1
    return previewed, sum(counts), time.time() - began
