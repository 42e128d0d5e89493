"""The product, the stand-ins and the page in one process, on a database that is thrown away."""

import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bot.runtime.app import receiving
from bot.runtime.server import address_of, listen
from bot.runtime.services import open_services
from bot.runtime.worker import working
from bot.sandbox import page
from bot.sandbox.history import make_history
from bot.sandbox.samples import SAAS, Sample
from bot.sandbox.world import Sandbox, Transport, load_sample_company, running_sandbox
from db.core.languages import Language
from db.postgres.cluster import throwaway_cluster

_TRANSPORTS: dict[str, Transport] = {
    "feishu": "feishu-websocket",
    "dingtalk": "dingtalk-stream",
    "wecom": "wecom-websocket",
}


@asynccontextmanager
async def running_demo(
    port: int,
    language: Language,
    platform: str = "feishu",
    *,
    sample: Sample = SAAS,
    with_history: bool = False,
) -> AsyncIterator[Sandbox]:
    # Libraries read these for themselves, and the demo is to reach nothing beyond loopback.
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("PG", "LANGSMITH_", "LANGCHAIN_")):
            del os.environ[name]

    async with AsyncExitStack() as stack:
        transport = _TRANSPORTS[platform]
        listener = stack.enter_context(listen())
        sandbox = await stack.enter_async_context(
            running_sandbox(address_of(listener), transport, transport, port, sample)
        )
        config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "supportpilot.toml"
        config.write_text(sandbox.configuration().replace('"zh-CN"', f'"{language}"'), "utf-8")
        env = sandbox.settings() | {
            "DATABASE_URL": stack.enter_context(throwaway_cluster()),
            "SUPPORTPILOT_CONFIG": str(config),
            "PUBLIC_URL": sandbox.url,  # the page serves the console too, so one port is enough
        }
        services = await stack.enter_async_context(open_services(env))
        await load_sample_company(services.db, sample)
        await stack.enter_async_context(working(services))
        await stack.enter_async_context(receiving(services, listener))
        if with_history:
            await make_history(sandbox, services.db)
        page.mount(sandbox, services.context)
        yield sandbox
