"""One company with everything connected: three platforms, four gateways and four ticket systems."""

import asyncio
import random
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace

import psycopg

from bot.imports.load import import_file
from bot.sandbox.world import LEGAL
from db.core.connection import open_database
from tests.chaos import books, checker, disk
from tests.chaos.back_office import HELPDESKS, Crm, running_helpdesk
from tests.chaos.checker import ActionCall, Fault, Order, Seen
from tests.chaos.fleet import Fleet, two_of_each
from tests.chaos.gateways import Account
from tests.chaos.model import Model
from tests.chaos.network import Network
from tests.chaos.people import People
from tests.support.ports import reserved_port
from tests.support.rig import Rig, running_rig

# In three seeds running, each platform has each group once.
TRANSPORTS = ("dingtalk-webhook", "feishu-webhook", "wecom-websocket")
MORE_CONFIGURATION = """
[replies]
trust_mail = true

[model]
seconds_per_call = 8
tokens_per_day = 1_000_000_000

[[groups]]
purpose = "operations"
platform = "{platform}"
chat_id = "{chat}"

[[refund_rules]]
id = "returned_goods"
kind = "order"
pay = "items"

[[mcp_servers]]
name = "crm"
url = "{crm}/mcp"
seconds = 5

[[actions]]
name = "extend_trial"
title = {{ zh-CN = "延长试用", en = "Extend a trial" }}
description = "Gives a customer more days of trial"
arguments = {{ days = {{ type = "integer", minimum = 1, maximum = 30 }} }}
roles = ["finance"]
group = "operations"
tool = "crm.extend"
"""
# WeChat Pay is asked again only after a minute. A job that is put off for longer stays a fault.
_SKIP_A_MINUTE = """
    UPDATE jobs SET due_at = now() WHERE id IN (
        SELECT id FROM jobs WHERE queue = 'money' AND worker IS NULL
        AND due_at BETWEEN now() AND now() + interval '65 s' FOR UPDATE SKIP LOCKED)"""


@dataclass
class Company:
    rig: Rig
    fleet: Fleet
    network: Network
    model: Model
    people: People
    accounts: dict
    crm: Crm
    seen: Seen
    tally: Counter

    @property
    def paid_keys(self):
        at_gateways = (each for account in self.accounts.values() for _, each in account.refunds())
        return {each["key"] for each in at_gateways} | set(self.rig.sandbox.billing.payouts)

    def faults(self):
        failures = [Fault("wrong answer", "people", each) for each in self.people.failures]
        return checker.faults_in(self.seen, self.paid_keys) + failures

    async def skip_a_minute(self):
        with suppress(psycopg.OperationalError):
            await self.rig.sql(_SKIP_A_MINUTE)

    async def until_settled(self, seconds):
        """The checker's faults, once it has had none for a while, or no fewer for `seconds`."""
        deadline, clean_looks, before = time.monotonic() + seconds, 0, None
        while clean_looks < 3 and time.monotonic() < deadline:
            await asyncio.sleep(2)
            await self.skip_a_minute()
            left = (len(self.people.busy), len(self.faults()))
            clean_looks = 0 if any(left) else clean_looks + 1
            if before is None or sum(left) < before:
                deadline, before = time.monotonic() + seconds, sum(left)
        waiting = (each.get_coro().__name__ for each in self.people.busy)
        return self.faults() + [Fault("still waiting", "people", each) for each in waiting]


@asynccontextmanager
async def running_company(seed, customers, processes=two_of_each, module="bot"):
    """Nothing goes wrong in it until somebody makes it."""
    finance, support, operations = (TRANSPORTS[(seed + place) % 3] for place in range(3))
    tally, seen = Counter(), Seen({each.id: each for each in customers})
    async with running_rig(support, finance) as rig, AsyncExitStack() as stack:
        sandbox, enter, network = rig.sandbox, stack.enter_async_context, Network(seed, tally)
        people, model = People(seed, sandbox, seen, tally), Model(network)
        rig.model.will(model.answer)
        rig.ports += [stack.enter_context(reserved_port()) for _ in range(2)]
        fleet = Fleet(rig, tally, processes(rig.ports), module)
        _prepare_sandbox(sandbox, fleet.server_ports, seen)

        for kind in HELPDESKS:
            desk = await enter(running_helpdesk(kind, sandbox, network, people.send_later))
            people.desks[desk.name] = desk
            rig.env |= desk.settings()
        accounts = {name: Account(name, customers, seen.orders) for name in books.GATEWAYS[1:]}
        for name, account in accounts.items():
            url = await enter(network.leading_to(account.app, name))
            rig.env |= account.front.settings(url, rig.home)
        crm = await enter(Crm(seen.action_calls).running(network))

        url = await enter(network.leading_to(sandbox.app))
        rig.env = {name: text.replace(sandbox.url, url) for name, text in rig.env.items()}
        rig.env["LOCAL_MODELS"] = "false"
        sandbox.platforms[LEGAL] = platform = operations.partition("-")[0]
        more = MORE_CONFIGURATION.format(platform=platform, chat=LEGAL, crm=crm.url)
        # So that every group has cards, the sample's own action is signed in the support group.
        sample = sandbox.configuration().replace(
            f'url = "{sandbox.url}', f'group = "support"\nurl = "{url}'
        )
        (rig.home / "supportpilot.toml").write_text(sample + more)

        async with open_database(rig.env["DATABASE_URL"]) as db:
            for table, path in books.write_files(rig.home, customers).items():
                await import_file(db, table, path)
        await disk.fit(rig)

        watching = map(people.watch, ("feishu", "dingtalk", "wecom"))
        chores = list(
            map(asyncio.create_task, [*map(fleet.keep_running, fleet.commands), *watching])
        )
        try:
            await fleet.until_up()
            yield Company(rig, fleet, network, model, people, accounts, crm, seen, tally)
        finally:
            for task in [*chores, *people.busy]:
                task.cancel()
            model.hang_up.set()
            for process in rig.processes:
                with suppress(ProcessLookupError):
                    process.kill()


def _prepare_sandbox(sandbox, ports, seen):
    """Webhooks go to either server, and what reaches the billing system is noted with its time."""

    async def to_either_server(request):
        if request.url.path.startswith("/webhooks"):
            request.url = request.url.copy_with(port=random.choice(ports))

    def note_order(order):
        terms = (order["refund_id"], order["payment_ref"], Decimal(order["amount"]))
        seen.orders.append(Order(time.monotonic(), "webhook", *terms))

    def note_action(call):
        terms = (call["customer_id"], call["action_id"])
        seen.action_calls.append(ActionCall(time.monotonic(), "webhook", *terms))

    billing = sandbox.billing
    sandbox.dingtalk.quota = 10**9
    sandbox.tickets.http.event_hooks["request"].append(to_either_server)
    billing.calls = SimpleNamespace(append=note_order)
    billing.action_calls = SimpleNamespace(append=note_action)
    for customer in seen.customers.values():
        billing.payments |= customer.payments
