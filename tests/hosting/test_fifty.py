"""`serve --companies` as a real process. It prints its figures, and asserts none that is a time."""

import asyncio
import os
import socket
import statistics
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from tests.support.harness import APPROVE, DATA, DUPLICATE, LIN
from tests.support.model_server import running_model

pytestmark = pytest.mark.chaos

CLICKS = int(os.environ.get("HOSTING_CLICKS", "2000"))
_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE datname = ANY(%s)"


@asynccontextmanager
async def serve(companies, port, **env):
    with (companies / "serve.log").open("wb") as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", "serve", "--companies", ".", "--port", str(port)),
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(DATA.parents[1]), **env},
            cwd=companies,
            stderr=log,
        )
    try:
        yield process
    finally:
        process.terminate()
        assert await process.wait() == 0


def megabytes_of(process):
    resident = subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])
    return int(resident) * 1024 / 1e6


def cpu_seconds_of(process):
    """Linux alone tells it finely enough."""
    stat = Path(f"/proc/{process.pid}/stat")
    ticks = stat.read_text().split()[13:15] if stat.exists() else ["nan"]
    return sum(map(float, ticks)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.timeout(600)
@pytest.mark.parametrize("transport", ["feishu-webhook", "feishu-websocket"])
async def test_fifty_idle_companies(add_company, companies, port, cluster, transport):
    async with running_model() as model:
        with_model = {"LLM_BASE_URL": model.url, "LLM_MODEL": "main"}
        fifty = []
        for number in range(50):
            fifty.append(await add_company(f"c{number:02}", transport, **with_model))
            await fifty[-1].conn.close()
        names = [conninfo_to_dict(each.env["DATABASE_URL"])["dbname"] for each in fifty]
        began = time.monotonic()
        async with serve(companies, port) as process:
            for company in fifty:
                await company.until_ready()
                assert (await company.http.get(f"{company.url}/console")).status_code == 401
            started_in = time.monotonic() - began
            await asyncio.sleep(15)
            counts, cpu, began = [], cpu_seconds_of(process), time.monotonic()
            with psycopg.connect(cluster, autocommit=True) as conn:
                for _ in range(120):
                    counts += conn.execute(_CONNECTIONS, [names]).fetchone()
                    await asyncio.sleep(0.25)
            busy = (cpu_seconds_of(process) - cpu) / (time.monotonic() - began)
            memory = megabytes_of(process)
    print(
        f"\nFifty idle companies on {transport}: {memory:.0f} MB, {min(counts)} to {max(counts)}"
        f" connections, {busy:.0%} of a core. They started in {started_in:.0f} s."
    )
    assert memory < 500
    assert max(counts) < 100


@pytest.mark.timeout(600)
async def test_a_click_beside_a_flood_and_a_dead_database(
    add_company, companies, port, new_database
):
    calm = await add_company("calm")
    await add_company("forgetful", DATABASE_URL="", TICKET_WEBHOOK_SECRET="")
    unsigned = await add_company("unsigned", TICKET_WEBHOOK_SECRET="")
    of_the_process = calm.env | {"PGOPTIONS": "-c search_path=nowhere"}
    with socket.create_server(("127.0.0.1", 0)) as silent:  # it takes a connection, and no more
        address = make_conninfo(host="127.0.0.1", port=silent.getsockname()[1])
        dead = await add_company("a-dead-one", DATABASE_URL=address)
        async with serve(companies, port, **of_the_process):
            for company in (calm, unsigned):
                await company.until_ready()
            await dead.until_status(503)
            assert (await calm.http.post(f"{unsigned.url}/webhooks/tickets")).status_code == 404
            _, card = await calm.propose(*DUPLICATE)

            async def clicks():
                """By somebody who may not sign, so that it can be repeated. Each is audited."""
                took = []
                for _ in range(CLICKS):
                    began = time.perf_counter()
                    toast = await calm.sandbox.click(LIN, card, APPROVE)
                    took.append((time.perf_counter() - began) * 1000)
                    assert not toast["content"].isdigit()  # Feishu's code for no answer
                    await asyncio.sleep(0.02)  # or the flood would give way all the time
                cuts = statistics.quantiles(took, n=100)
                return f"median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms"

            alone = await clicks()
            flood = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "tests.hosting.flood", companies / "flooded", str(port)),
                new_database("sample"),
                cwd=DATA.parents[1],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            try:
                assert await flood.stdout.readline()
                beside = await clicks()
            finally:
                flood.stdin.close()
                printed, _ = await flood.communicate()
            tickets = int(printed)
    print(f"\n{CLICKS} clicks: {alone}. Beside another company's {tickets} tickets: {beside}.")
    log = (companies / "serve.log").read_text()
    assert 'a database of its own.", "company": "forgetful"' in log
    assert "Traceback" not in log
