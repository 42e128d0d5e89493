import json

import pytest

from agent.llm.chat import ChatModel
from agent.llm.completion import read_completion
from agent.llm.endpoint import Endpoint
from tests.support.model_server import calls, running_model, says

QUESTION = {"role": "user", "content": "Where is the export?"}
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}], "signature": "s"}


@pytest.fixture
async def server():
    async with running_model() as running:
        yield running


async def ask(server, *earlier, name="main"):
    endpoint = Endpoint(server.url, None)
    async with endpoint.client:
        answer = await ChatModel(endpoint, name).ask([QUESTION, *earlier], (), 10)
    return read_completion(answer, set())


def exchange(completion):
    result = {"role": "tool", "tool_call_id": completion.tool_calls[0].id, "content": "{}"}
    return json.loads(json.dumps([completion.message, result]))


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("<thought>Hm.</thought>\nIn Settings.", "In Settings."),
        ("<Thinking>Hm.</Thinking><reasoning>So.</reasoning>In Settings.", "In Settings."),
        ("Hm.</thought>In Settings.", "In Settings."),
        ("<thought>Hm, in Settings", ""),
        ("I thought <b>so</b>.", "I thought <b>so</b>."),
        ([THINKING, text("In "), THINKING, text("Settings.")], "In Settings."),
        ([text("<thought>Hm."), text("</thought>In Settings.")], "In Settings."),
        ([THINKING, None, text(7), {"type": "reasoning", "text": "Hm."}], ""),
    ],
)
async def test_only_the_answer_is_read(server, content, answer):
    server.will(says(content))
    assert (await ask(server)).text == answer
    assert len(server.requests) == 1


@pytest.mark.parametrize(("arguments", "call_id"), [("{}", "one"), ("{broken", None)])
async def test_what_a_model_signed_goes_back_to_it_and_to_no_other(server, arguments, call_id):
    signed = calls("search_help", arguments, call_id, reasoning_details=[{"data": "x"}])
    message = signed["choices"][0]["message"]
    message["content"] = [THINKING]
    message["tool_calls"][0]["extra_content"] = SIGNATURE
    server.will(signed, says("In Settings."))
    earlier = exchange(await ask(server))

    async with running_model() as fallback:
        fallback.will(says("In Settings."))
        await ask(fallback, *earlier)
    await ask(server, *earlier, name="another")
    await ask(server, *earlier)

    *others, own = (each["messages"][1] for each in fallback.requests + server.requests[1:])
    assert own["tool_calls"][0]["extra_content"] == SIGNATURE
    assert (own["content"], own["reasoning_details"]) == ([THINKING], [{"data": "x"}])
    assert "_private" not in server.heard
    for other in others:
        assert (set(other), other["content"]) == ({"role", "content", "tool_calls"}, "")
        assert set(other["tool_calls"][0]) == {"id", "type", "function"}


async def test_a_model_that_wants_signatures_can_take_over_from_one_that_has_none(server):
    server.will(calls("search_help"), says("In Settings."))
    earlier = exchange(await ask(server))
    server.signs = True

    assert (await ask(server, *earlier, name="fallback")).text == "In Settings."
    assert len(server.refused) == 1
