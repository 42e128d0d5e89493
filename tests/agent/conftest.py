from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from agent.dry_run import DryRun
from bot.agents import open_agent_alone


@pytest.fixture
async def start_agent(env):
    """Starts a dry-running agent, after adding `toml` to the sample's configuration."""
    async with AsyncExitStack() as stack:

        async def start(toml="", **settings):
            config = Path(env["SUPPORTPILOT_CONFIG"])
            config.write_text(f"{config.read_text()}\n{toml}")
            return DryRun(await stack.enter_async_context(open_agent_alone(env | settings)))

        yield start
