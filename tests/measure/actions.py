"""Scores the reading of customers' requests for an action, one message at a time.

    python -m tests.measure.actions FILE [FOLDER]

FILE has lines of {id, company, text, action, arguments}. With FOLDER, a model reads each message,
and answers through files as `recording` describes.
"""

import asyncio
import json
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path

from agent.dry_run import DryRun
from agent.rehearsal import Rehearsal
from bot.runtime.agents import open_agent_alone
from bot.sandbox.samples import SAMPLES
from bot.sandbox.world import SAMPLE_DAY, load_sample_company
from db.core.connection import value
from db.postgres.cluster import throwaway_cluster
from tests.measure.recording import for_one, through_files
from tests.support.model_server import purpose_of, running_model, says

EXTEND_TRIAL = """
[[actions]]
name = "extend_trial"
title = { zh-CN = "延长试用", en = "Extend a trial" }
description = "Gives a customer more days of trial"
arguments = { days = { type = "integer", minimum = 1, maximum = 30 } }
roles = ["finance"]
url = "https://billing.example.com/actions"
"""


async def verdict(agent, customer, row):
    rehearsal = Rehearsal()
    await agent.ask(row["text"], customer, rehearsal=rehearsal)
    question = rehearsal.history[-1][1].question
    for made in rehearsal.actions.values():
        is_right = (made.name, made.values) == (row["action"], row["arguments"])
        return "proposed" if is_right else "WRONGLY PROPOSED"
    if question and question.ability:
        return "asked" if question.ability == row["action"] else "asked needlessly"
    return "missed" if row["action"] else "left alone"


async def of_company(name, rows, url, server, folder):
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write((SAMPLES[name].folder / "supportpilot.toml").read_text())
        config.write(EXTEND_TRIAL * (name == "saas"))  # with no examples
        config.flush()
        env = {"DATABASE_URL": url, "SUPPORTPILOT_CONFIG": config.name, "LOCAL_MODELS": "false"}
        env["SUPPORTPILOT_TODAY"] = SAMPLE_DAY
        env |= {"LLM_BASE_URL": server.url, "LLM_MODEL": "recorded"} if server else {}
        async with open_agent_alone(env) as context:
            await load_sample_company(context.db, SAMPLES[name])
            async with context.db.connection() as conn:
                customer = await value(conn, "SELECT min(customer_id) FROM charges")
            if server is None:
                return [await verdict(DryRun(context), customer, row) for row in rows]
            context.models.main.endpoint.client.timeout = None
            playing = []
            for row in rows:
                agent = DryRun(for_one(context, row["id"]))
                playing.append(asyncio.create_task(verdict(agent, customer, row)))
                await asyncio.sleep(0.1)
            return await asyncio.gather(*playing)


async def main(file, folder, urls):
    rows = [json.loads(line) for line in file.read_text().split("\n") if line]
    by_company = {name: [row for row in rows if row["company"] == name] for name in urls}
    async with running_model() if folder else nullcontext() as server:
        if server:
            for name in ("requests", "answers"):
                (folder / name).mkdir(parents=True, exist_ok=True)
            reader = through_files(folder, defaultdict(list))
            server.will(lambda body: reader(body) if purpose_of(body) == "read" else says(""))
        playing = (of_company(n, by_company[n], url, server, folder) for n, url in urls.items())
        verdicts = [each for company in await asyncio.gather(*playing) for each in company]
    for row, got in zip([r for each in by_company.values() for r in each], verdicts, strict=True):
        if got not in ("proposed", "asked", "left alone"):
            print(got, row["id"], repr(row["text"]), file=sys.stderr)
    print(dict(Counter(verdicts)))


if __name__ == "__main__":
    with throwaway_cluster() as saas, throwaway_cluster() as shop, throwaway_cluster() as gym:
        folder = Path(sys.argv[2]) if sys.argv[2:] else None
        asyncio.run(main(Path(sys.argv[1]), folder, {"saas": saas, "shop": shop, "gym": gym}))
