import asyncio
import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
from psycopg.rows import dict_row

from bot.sandbox.world import running_sandbox
from tests.support.harness import World, spawn


@dataclass
class Hosted(World):
    """One company's world. It is served by whoever serves the parent of its folder."""

    folder: Path = Path()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/c/{self.folder.name}"

    def save(self, **settings):
        self.env |= settings
        self.folder.mkdir(exist_ok=True)
        (self.folder / "supportpilot.toml").write_text(self.sandbox.configuration())
        (self.folder / ".env").write_text(
            "".join(f'{name}="{text}"\n' for name, text in self.env.items())
        )

    async def run(self, *arguments):
        """What a command prints, from the company's folder and with no other setting."""
        process = await spawn({}, *arguments, cwd=self.folder)
        printed, complained = await process.communicate()
        assert process.returncode == 0, complained
        return printed.decode().strip()

    async def token(self, name):
        return await self.run("tokens", "create", name)

    async def until_status(self, status):
        async with asyncio.timeout(60):
            while (await self.http.get(f"{self.url}/readyz")).status_code != status:
                await asyncio.sleep(0.05)


@pytest.fixture
def companies():
    # Not under tmp_path, which is closed to the user that a private cluster runs as.
    with tempfile.TemporaryDirectory(prefix="supportpilot-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
async def add_company(companies, new_database, port):
    """Makes a folder, with stand-ins of its own. `like` gives it all of another company's keys."""
    async with AsyncExitStack() as stack:

        async def add(name, transport="feishu-webhook", like=None, **settings):
            address = f"http://127.0.0.1:{port}/c/{name}"
            sandbox = await stack.enter_async_context(
                running_sandbox(address, transport, transport)
            )
            env = {}
            if like:
                for key in ("app_id", "app_secret", "encrypt_key", "verification_token"):
                    setattr(sandbox.feishu, key, getattr(like.sandbox.feishu, key))
                sandbox.tickets.sends_with = like.sandbox.tickets.sends_with
                env = {key: like.env[key] for key in ("CARD_SIGNING_KEYS", "PUBLIC_URL")}
            env = sandbox.settings() | env | {"LOCAL_MODELS": "false"}
            env["DATABASE_URL"] = url = new_database("sample")
            conn = await psycopg.AsyncConnection.connect(url, autocommit=True, row_factory=dict_row)
            stack.push_async_callback(conn.close)
            company = Hosted(sandbox, env, port, conn, folder=companies / name)
            company.save(**settings)
            return company

        yield add
