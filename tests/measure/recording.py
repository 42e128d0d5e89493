"""Plays conversations or drafts against a model that answers through files, and keeps its answers.

    python -m tests.measure.recording FILE FOLDER

Each request is written to FOLDER/requests/KEY.json, and waits for FOLDER/answers/KEY.json, which
holds the assistant's message. An answer is kept, so a second run asks only what has changed.
FOLDER/played.jsonl has each row with its model's answers, as the replay tests read them.
It uses the database and the configuration of the environment.
"""

import asyncio
import json
import os
import sys
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path

from agent.context import new_cache
from agent.dry_run import DryRun
from agent.llm.chat import Models
from bot.cli.scores import print_conversations
from bot.evaluation.conversations import Conversation, play
from bot.runtime.agents import open_agent_alone
from tests.support.model_server import purpose_of, running_model, says
from tests.support.recorded import is_sent, writing

PATIENT = {"seconds_per_call": 3600, "seconds_per_message": 7200}


def through_files(folder, kept):
    async def answer(body):
        sent = json.dumps(body, ensure_ascii=False)
        name = f"{sha256(sent.encode()).hexdigest()[:10]}.json"
        if not (folder / "answers" / name).exists():
            (folder / "requests" / name).write_text(sent)
        while not (folder / "answers" / name).exists():
            await asyncio.sleep(0.3)
        message = json.loads((folder / "answers" / name).read_text())
        kept[purpose_of(body)].append(message)
        return says(**message)

    return answer


def for_one(context, name):
    """The agent, with each of its requests marked as this row's."""
    model, config = replace(context.models.main, extra_body={"user": name}), context.config()
    config = config.model_copy(update={"model": config.model.model_copy(update=PATIENT)})
    return replace(context, models=Models(model, model), config=lambda: config, cache=new_cache())


async def main(file, folder):
    for name in ("requests", "answers"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    rows = [json.loads(line) for line in file.read_text().split("\n") if line]
    has_drafts, models, playing = "draft" in rows[0], {}, []
    async with running_model() as server:
        server.will(lambda body: models[body.pop("user")](body))
        env = {**os.environ, "LLM_BASE_URL": server.url, "LLM_MODEL": "recorded"}
        async with open_agent_alone(env) as context:
            context.models.main.endpoint.client.timeout = None
            for row in rows:
                row["answers"] = defaultdict(list)
                model = through_files(folder, row["answers"])
                models[row["id"]] = writing(row, model) if has_drafts else model
                agent = DryRun(for_one(context, row["id"]))
                work = is_sent(agent, row) if has_drafts else play(agent, Conversation(**row))
                playing.append(asyncio.create_task(work))
                await asyncio.sleep(0.3)  # or they would all want a connection at once
            played = await asyncio.gather(*playing)

    for row, each in zip(rows, played, strict=True):
        row |= {"sent": each} if has_drafts else {"results": list(map(asdict, each.results))}
    lines = (json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)
    (folder / "played.jsonl").write_text("".join(lines))
    if has_drafts:
        print(Counter(("invented" if row["invented"] else "honest", row["sent"]) for row in rows))
    else:
        print_conversations([[each] for each in played], "recorded answers", as_json=False)


if __name__ == "__main__":
    asyncio.run(main(*map(Path, sys.argv[1:])))
