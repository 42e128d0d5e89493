"""What is done to a company while its customers write."""

import asyncio
import random
from itertools import count, cycle

from tests.chaos import books, disk
from tests.chaos.gateways import BILL_DAY

TICKETS_A_SECOND = 6
# For each 2,000 tickets. A shorter run still has every kind once.
BLOWS = {
    "worker killed": 10,
    "server killed": 6,
    "PostgreSQL crashed": 2,
    "disk full": 2,
    "model stalled": 2,
    "WeCom's connection dropped": 3,
}
_SECONDS_OF_AN_OUTAGE = 20  # longer than a lease, and than a job's first four attempts


async def rage(company, seed, tickets):
    customers, seconds = list(company.seen.customers.values()), tickets / TICKETS_A_SECOND
    blows = [kind for kind, n in BLOWS.items() for _ in range(max(1, n * tickets // 2000))]
    blows.append("rolling upgrade")
    random.Random(f"{seed} blows").shuffle(blows)

    # From here on a plain `sync` is short enough to get through.
    assert await company.fleet.run("sync", "--since", BILL_DAY) == 0
    company.network.is_faulty = True
    chores = [asyncio.create_task(each(company)) for each in (_import_and_sync, _hurry)]
    striking = asyncio.create_task(_strike(company, seed, blows, seconds / (len(blows) + 1)))
    for number, customer in enumerate(customers):
        company.people.begin(company.people.visit(customer))
        await asyncio.sleep(seconds / len(customers))
        # However slow the machine, every blow falls while customers are still writing.
        while _has_run_ahead(company, blows, number / len(customers)) and not striking.done():
            await asyncio.sleep(0.2)
    await striking
    for chore in chores:
        assert not chore.done(), chore.exception()
        chore.cancel()
    company.network.is_faulty = False


def _has_run_ahead(company, blows, share):
    begun = sum(company.tally[kind] for kind in set(blows))
    return share > (begun + 1) / (len(blows) + 1)


async def _strike(company, seed, blows, pause):
    fleet, chance = company.fleet, random.Random(f"{seed} victims")
    shares_refused = cycle([25, 100])
    for kind in blows:
        await asyncio.sleep(pause)
        company.tally[kind] += 1
        match kind:
            case "worker killed":
                fleet.kill("worker", chance)
            case "server killed":
                fleet.kill("serve", chance)
            case "PostgreSQL crashed":
                await fleet.crash_postgres()
            case "disk full":
                await disk.fill_for(company.rig, _SECONDS_OF_AN_OUTAGE, next(shares_refused))
            case "model stalled":
                await company.model.stall(_SECONDS_OF_AN_OUTAGE / 2)
            case "WeCom's connection dropped":
                await company.rig.sandbox.wecom.sockets.drop()
            case "rolling upgrade":
                await fleet.upgrade()


async def _import_and_sync(company):
    """The commands that a company's own scripts run, one after another."""
    customers = list(company.seen.customers.values())
    for edition in count(1):
        files = await asyncio.to_thread(books.write_files, company.rig.home, customers, edition)
        syncs = cycle([("sync", "--since", BILL_DAY), ("sync",)])
        for table, path in reversed(files.items()):
            for command in (next(syncs), ("import", table, path)):
                status = await company.fleet.run(*command)
                company.tally[f"{command[0]} commands that {'failed' if status else 'passed'}"] += 1
                await asyncio.sleep(5)


async def _hurry(company):
    while True:
        await asyncio.sleep(12)  # which Alipay needs between two calls
        await company.skip_a_minute()
