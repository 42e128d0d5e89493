"""The unmodified product among its stand-ins, on a real database of its own."""

import asyncio
import os
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from typer.testing import CliRunner

from bot.cli import app
from bot.runtime.app import receiving
from bot.runtime.server import address_of, listen
from bot.runtime.services import open_services
from bot.runtime.worker import working
from bot.sandbox.world import SUPPORT, Sandbox
from db.core.connection import Connection

DATA = Path(__file__).parents[1] / "data"
APPROVE, REJECT, MARK_PAID, CANCEL = "批准", "驳回", "标记为已退款", "取消这笔退款"
LIN, ZHOU, AMY, HE = "ou_lin", "ou_zhou", "ou_amy", "ou_he"

DUPLICATE = ("liuyang@example.com", "九月被扣了两次，请退一笔")  # 39.00, one signature
LARGE = ("zhouting@example.com", "重复扣款了，请退一笔")  # 2392.00, two signatures
PRORATED = ("wangfang@example.com", "剩下的年费请退给我们")  # 498.75 of 950.00


@dataclass
class World:
    sandbox: Sandbox
    env: dict
    port: int
    conn: Connection
    _running: AsyncExitStack = field(default_factory=AsyncExitStack)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def http(self):
        return self.sandbox.tickets.http

    @property
    def payouts(self):
        return [
            (each["invoice_id"], each["amount"]) for each in self.sandbox.billing.payouts.values()
        ]

    async def start(self, *, worker=True, **settings):
        """Start the product in this process, or start it again with other settings."""
        await self.stop()
        self.env = {name: text for name, text in (self.env | settings).items() if text}
        services = await self._running.enter_async_context(open_services(self.env))
        if worker:
            await self._running.enter_async_context(working(services))
        await self._running.enter_async_context(receiving(services, listen(port=self.port)))
        await self.until_ready()

    async def stop(self):
        await self._running.aclose()

    @asynccontextmanager
    async def replica(self):
        """The address of a second app on the same database, with no worker."""
        async with open_services(self.env) as services, receiving(services, listener := listen()):
            yield address_of(listener)

    @asynccontextmanager
    async def process(self, *arguments):
        process = await spawn(self.env, *arguments)
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.communicate()

    async def until_ready(self):
        async with asyncio.timeout(60):
            while True:
                try:
                    return (await self.http.get(f"{self.url}/readyz")).raise_for_status()
                except httpx.HTTPError:
                    await asyncio.sleep(0.03)

    def configure(self, old, new):
        path = Path(self.env["SUPPORTPILOT_CONFIG"])
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))

    async def sql(self, query, *params):
        cursor = await self.conn.execute(query, params or None)
        return (
            [tuple(row.values()) for row in await cursor.fetchall()] if cursor.description else []
        )

    async def until(self, query, *params, hurry=True):
        """Wait for a query to give true, letting every back-off and delay pass at once."""
        pause = 0.03
        async with asyncio.timeout(60):
            while await self.sql(query, *params) != [(True,)]:
                await self.sql(
                    "UPDATE jobs SET due_at = now()"
                    " WHERE worker IS NULL AND due_at > now() AND queue <> 'clock' AND %s",
                    hurry,
                )
                await asyncio.sleep(pause)
                pause = min(pause * 1.3, 0.12)  # on a busy machine, asking often only slows it

    async def settle(self):
        await self.until("SELECT count(*) = 0 FROM jobs WHERE queue <> 'clock'")

    async def stop_the_clock(self):
        """These chores then run only by `sweep`, and no test depends on the time of day."""
        await self.sql(
            "INSERT INTO jobs (queue, task, lane, due_at)"
            " SELECT 'clock', task, task, now() + interval '1 day' FROM unnest(%s::text[]) task"
            " ON CONFLICT DO NOTHING",
            ["sweep", "sweep_books", "sweep_gateways", "sweep_questions", "sweep_retention"],
        )

    async def sweep(self, what=""):
        """Run now what runs by the clock."""
        task = "_".join(filter(None, ["sweep", what]))
        await self.sql("INSERT INTO jobs (queue, task, lane) VALUES ('money', %s, 'now')", task)
        await self.settle()

    async def write(self, email, text, ticket=None, **options):
        ticket = await self.sandbox.tickets.write(email, text, ticket and ticket.id, **options)
        await self.settle()
        return ticket

    async def propose(self, email, text, **options):
        before = len(self.sandbox.finance)
        ticket = await self.write(email, text, **options)
        (card,) = self.sandbox.finance[before:]
        return ticket, card

    async def mention(self, user, text, thread=None, chat=SUPPORT):
        """The staff member's message, and the bot's answer to it."""
        message = await self.sandbox.mention(user, chat, text, thread)
        await self.received(message)
        return message, self.sandbox.chat(chat)[-1]

    async def received(self, message):
        """Settle after a message. On WeCom nothing acknowledges one, so its row is waited for."""
        if self.sandbox.platform_of(message.chat_id) == "wecom":
            await self.until("SELECT true FROM mentions WHERE key = %s", f"wecom:{message.id}")
        await self.settle()

    async def click(self, user, card, label, reason=None):
        form = None if reason is None else {"reason": reason}
        toast = await self.sandbox.click(user, card, label, form)
        await self.settle()
        return toast

    async def cli(self, *arguments):
        """Run a command in a thread, since it starts an event loop of its own."""
        command = list(map(str, arguments))
        return await asyncio.to_thread(CliRunner().invoke, app, command, env=self.env)

    async def token(self, name):
        return (await self.cli("tokens", "create", name)).stdout.strip()

    async def states(self):
        return [
            state for (state,) in await self.sql("SELECT state FROM refunds ORDER BY created_at")
        ]

    async def refusals(self):
        query = "SELECT detail ->> 'why' FROM audit_log WHERE action = 'click.refused' ORDER BY id"
        return [why for (why,) in await self.sql(query)]


def token_of(card, label):
    return card.buttons[label]["behaviors"][0]["value"]["token"]


async def spawn(env, *arguments, cwd="/"):
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", *map(str, arguments)),
        env={
            "PATH": os.environ["PATH"],
            "HOME": os.environ.get("HOME", "/"),
            "PYTHONPATH": str(DATA.parents[1]),
            **env,
        },
        cwd=cwd,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
