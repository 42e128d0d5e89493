"""Sends the sample's tickets through the whole service with a real model behind it.

MEASURE_URL=http://127.0.0.1:8901/v1 MEASURE_MODEL=NAME pytest -s tests/measure/real_model.py
"""

import json
import os
from collections import Counter

from tests.support.harness import DATA


async def test_no_ticket_crashes_or_is_stranded(stopped_world):
    world = stopped_world
    world.configure("[approval]", "[model]\nseconds_per_call = 55\n[approval]")  # for a small CPU
    await world.start(LLM_BASE_URL=os.environ["MEASURE_URL"], LLM_MODEL=os.environ["MEASURE_MODEL"])
    rows = map(json.loads, (DATA / "tickets.jsonl").read_text().splitlines())

    tickets = [await world.write(row["customer"], row["text"]) for row in rows]

    assert all(ticket.replies for ticket in tickets)
    assert not any("反复出错" in message.text for message in world.sandbox.support)
    steps = await world.sql("SELECT step ->> 'kind' FROM turns, jsonb_array_elements(steps) step")
    print(Counter(ticket.replies[0]["outcome"] for ticket in tickets), Counter(steps))
    print(await world.sql("SELECT purpose, count(*) FROM model_calls GROUP BY 1"))
