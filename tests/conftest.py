import asyncio
import gc
import json
import os
import secrets
import shutil
from contextlib import AsyncExitStack
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row
from typer.testing import CliRunner

from agent.dry_run import DryRun
from bot.cli import app
from bot.config.file import load_config
from bot.runtime.agents import open_agent_alone
from bot.sandbox.world import COMPANY, SAMPLE_DAY, load_sample_company, running_sandbox
from db.core.connection import open_database
from db.postgres.cluster import throwaway_cluster
from tests.support.harness import World
from tests.support.model_server import running_model
from tests.support.ports import reserved_port

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _only_loopback(tmp_path_factory):
    """Whatever the developer's shell holds, no test is pointed at a real service or database."""
    ours = (
        "DATABASE_",
        "SUPPORTPILOT_",
        "FEISHU_",
        "DINGTALK_",
        "LLM_",
        "EMBEDDING_",
        "RERANK_",
        "LANG",
        "WECOM_",
        "STRIPE_",
        "WECHAT_",
        "ALIPAY_",
        "ZENDESK_",
        "CHATWOOT_",
        "ZAMMAD_",
        "OTEL_",
        "PG",
    )
    for name in list(os.environ):
        if name.startswith(ours) or "WEBHOOK" in name or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ["LOCAL_MODELS"] = "false"
    # Nor is any certificate trusted, which also spares each client from loading them all.
    os.environ.pop("SSL_CERT_FILE", None)
    os.environ["SSL_CERT_DIR"] = str(tmp_path_factory.mktemp("no-certificates"))


def pytest_collection_modifyitems(items):
    """The tests that start processes and browsers go first, so that none is left to run alone."""
    items.sort(key=lambda item: item.path.stem not in ("test_chaos", "test_demo", "test_console"))
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def cluster():
    """A server with a template database, `sample`, that holds the sample company."""

    async def fill(url):
        async with open_database(url) as db:
            await load_sample_company(db)
            await AsyncPostgresSaver(db.pool).setup()

    with throwaway_cluster() as url:
        with psycopg.connect(url, autocommit=True) as conn:
            for setting in ("fsync", "full_page_writes", "synchronous_commit", "autovacuum", "jit"):
                conn.execute(f"ALTER SYSTEM SET {setting} = off")
            conn.execute("SELECT pg_reload_conf()")
            conn.execute("CREATE DATABASE sample")
        asyncio.run(fill(make_conninfo(url, dbname="sample")))
        yield url


@pytest.fixture
def new_database(cluster):
    made = []

    def make(template):
        made.append(f"test_{secrets.token_hex(6)}")
        conn.execute(f"CREATE DATABASE {made[-1]} TEMPLATE {template}")
        return make_conninfo(cluster, dbname=made[-1])

    with psycopg.connect(cluster, autocommit=True) as conn:
        yield make
        for name in made:
            conn.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def env(new_database, tmp_path):
    return {
        "DATABASE_URL": new_database("sample"),
        "SUPPORTPILOT_CONFIG": str(shutil.copy(COMPANY / "supportpilot.toml", tmp_path)),
        "SUPPORTPILOT_TODAY": SAMPLE_DAY,
    }


@pytest.fixture(scope="session")
def config():
    return load_config(COMPANY / "supportpilot.toml")


@pytest.fixture
def transports():
    """Of the support group and the finance group."""
    return ("feishu-webhook", "feishu-webhook")


@pytest.fixture
def port():
    with reserved_port() as number:
        yield number


@pytest.fixture
async def stopped_world(env, transports, port):
    connecting = psycopg.AsyncConnection.connect(
        env["DATABASE_URL"], autocommit=True, row_factory=dict_row
    )
    async with (
        running_sandbox(f"http://127.0.0.1:{port}", *transports) as sandbox,
        await connecting as conn,
    ):
        Path(env["SUPPORTPILOT_CONFIG"]).write_text(sandbox.configuration())
        world = World(sandbox, sandbox.settings() | env, port, conn)
        await world.stop_the_clock()
        yield world
        await world.stop()


@pytest.fixture
async def world(stopped_world):
    await stopped_world.start()
    return stopped_world


@pytest.fixture
def cli(env, tmp_path, monkeypatch):
    """Runs a command in an empty folder. `.rows` are the JSON lines that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **settings):
        result = CliRunner().invoke(
            app, list(map(str, arguments)), env=env | settings, catch_exceptions=False
        )
        if "--json" in arguments:
            result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture
async def model(env):
    """A stand-in model, which `env` then points at. Ask for it before `world`."""
    async with running_model() as server:
        env.update(LLM_BASE_URL=server.url, LLM_MODEL="main")
        yield server


@pytest.fixture
async def start_agent(env):
    """Starts a dry-running agent, after adding `toml` to the sample's configuration."""
    async with AsyncExitStack() as stack:

        async def start(toml="", **settings):
            config = Path(env["SUPPORTPILOT_CONFIG"])
            config.write_text(f"{config.read_text()}\n{toml}")
            return DryRun(await stack.enter_async_context(open_agent_alone(env | settings)))

        yield start
