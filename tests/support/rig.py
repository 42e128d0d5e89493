"""The product as real processes, among its stand-ins, on a cluster of its own with fsync on."""

import asyncio
import os
import sys
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import httpx
import psycopg

from bot.sandbox.world import Sandbox, load_sample_company, running_sandbox
from db.core.connection import open_database
from db.postgres.cluster import private_cluster
from tests.support.model_server import ModelServer, running_model
from tests.support.ports import reserved_port

ROOT = Path(__file__).parents[2]
DUPLICATE = "十月被重复扣款了，请退一笔"

_CUSTOMERS = """
    WITH new AS (SELECT n, 'L' || n AS id FROM generate_series(%(first)s::int, %(last)s) n),
    customer AS (INSERT INTO customers (id, name, email)
                 SELECT id, id, 'load' || n || '@example.com' FROM new),
    subscription AS (INSERT INTO subscriptions
                     SELECT id, id, 'standard', 'monthly', 'active', 1, '2026-01-01', '2026-11-01',
                            true FROM new)
    INSERT INTO invoices
    SELECT id || '-' || copy, id, id, (1000 + n * 37 %% 140000) / 100.0, 'CNY', 'paid', day, day,
           day, day + interval '1 month', false, 'pay_' || id || '-' || copy
    FROM new, generate_series(1, %(invoices)s) copy,
    LATERAL (SELECT date '2026-10-01' - greatest(copy - 2, 0) * interval '1 month' AS day) period
"""


def address_of_customer(number):
    return f"load{number}@example.com"


def price_of_customer(number):
    """Each was charged this twice in October. Over 1,000 takes two signatures."""
    return Decimal(1000 + number * 37 % 140000) / 100


@dataclass
class Rig:
    home: Path
    sandbox: Sandbox
    model: ModelServer
    env: dict
    ports: list
    customers: int = 0
    processes: list = field(default_factory=list)

    async def sql(self, query, params=None):
        """On a connection of its own, since the server may have been restarted."""
        url = self.env["DATABASE_URL"]
        async with await psycopg.AsyncConnection.connect(url, autocommit=True) as conn:
            cursor = await conn.execute(query, params)
            return await cursor.fetchall() if cursor.description else []

    async def add_customers(self, count, invoices=2):
        numbers = range(self.customers + 1, self.customers + count + 1)
        self.customers += count
        await self.sql(_CUSTOMERS, {"first": numbers[0], "last": numbers[-1], "invoices": invoices})
        self.sandbox.billing.payments |= {f"pay_L{n}-2": price_of_customer(n) for n in numbers}
        return numbers

    async def spawn(self, *arguments, module="bot", **settings):
        with (self.home / "product.log").open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", module, *map(str, arguments)),
                env={"PATH": os.environ["PATH"], **self.env, **settings},
                cwd=ROOT,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    @asynccontextmanager
    async def serving(self, *arguments, module="bot", **settings):
        command = ("serve", "--port", self.ports[0], *arguments)
        process = await self.spawn(*command, module=module, **settings)
        await self.until_up(self.ports[0])
        try:
            yield process
        finally:
            process.terminate()
            await process.wait()

    async def until_up(self, port):
        async with asyncio.timeout(90):
            while True:
                try:
                    return await self.sandbox.tickets.http.get(f"http://127.0.0.1:{port}/healthz")
                except httpx.HTTPError:
                    await asyncio.sleep(0.1)

    async def until_idle(self):
        async with asyncio.timeout(300):
            while await self.sql("SELECT 1 FROM jobs WHERE queue <> 'clock' LIMIT 1"):
                await asyncio.sleep(0.2)

    async def drop_backlog(self):
        await self.sql("DELETE FROM jobs WHERE queue <> 'clock'")

    @property
    def log(self):
        return (self.home / "product.log").read_text().splitlines()

    @property
    def with_model(self):
        return {"LLM_BASE_URL": self.model.url, "LLM_MODEL": "main"}


@asynccontextmanager
async def running_rig(support="feishu-webhook", finance="feishu-webhook"):
    async with AsyncExitStack() as stack:
        home = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="supportpilot-", dir="/tmp"))
        )
        url = stack.enter_context(private_cluster(home))
        async with open_database(url) as db:
            await load_sample_company(db)
        ports = [stack.enter_context(reserved_port()) for _ in range(2)]
        sandbox = await stack.enter_async_context(
            running_sandbox(f"http://127.0.0.1:{ports[0]}", support, finance)
        )
        (home / "supportpilot.toml").write_text(sandbox.configuration())
        env = sandbox.settings() | {
            "DATABASE_URL": url,
            "SUPPORTPILOT_CONFIG": str(home / "supportpilot.toml"),
        }
        rig = Rig(home, sandbox, await stack.enter_async_context(running_model()), env, ports)
        try:
            yield rig
        finally:
            for process in rig.processes:
                if process.returncode is None:
                    process.kill()
                    await process.wait()
