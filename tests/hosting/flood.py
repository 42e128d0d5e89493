"""Adds a company and floods it with tickets. A process of its own, so as not to delay the clicker.

It prints a line when the flood begins, and the number of tickets once its input is closed.
"""

import asyncio
import sys
from pathlib import Path

from bot.sandbox.world import running_sandbox
from tests.hosting.conftest import Hosted

SENDERS = 16


async def flood(folder, port, database):
    address = f"http://127.0.0.1:{port}/c/{Path(folder).name}"
    async with running_sandbox(address, "feishu-webhook", "feishu-webhook") as sandbox:
        company = Hosted(sandbox, sandbox.settings(), port, None, folder=Path(folder))
        company.save(DATABASE_URL=database, LOCAL_MODELS="false")
        await company.until_ready()
        print("flooding", flush=True)
        ended = asyncio.ensure_future(asyncio.to_thread(sys.stdin.read))

        async def send():
            while not ended.done():
                await sandbox.tickets.write("lina@example.com", "怎么关闭自动续费？")

        await asyncio.gather(*(send() for _ in range(SENDERS)))
        print(len(sandbox.tickets.tickets))


if __name__ == "__main__":
    asyncio.run(flood(*sys.argv[1:]))
