"""Recorded answers of a capable model, given back by the stand-in."""

import json

from tests.support.harness import DATA
from tests.support.model_server import calls, purpose_of, reads, says


def rows_of(name):
    return [json.loads(line) for line in (DATA / name).read_text().split("\n") if line]


def replaying(answers):
    """`answers` are a conversation's, by purpose and in order, so no prompt is part of the key."""
    left = {purpose: iter(messages) for purpose, messages in answers.items()}
    return lambda request: says(**next(left[purpose_of(request)]))


def writing(row, check):
    """A model that writes this row's draft, once it has found the passages that the draft cites."""

    def answer(request):
        if purpose_of(request) == "read":
            return reads({"kind": "question"}, language=row["language"])(request)
        if purpose_of(request) == "check":
            return check(request)
        given = (json.loads(each["content"]) for each in request["messages"][1::2])
        shown = {passage["id"] for each in given for passage in each.get("passages", ())}
        if missing := sorted(row["cites"].keys() - shown):
            return calls("read_help", json.dumps({"id": missing[0]}), call_id=missing[0])
        return says(row["draft"])

    return answer


async def is_sent(agent, row):
    steps = []
    await agent.ask(row["message"], "lina@example.com", steps.append)
    return not any(step.kind == "guardrail" for step in steps)
