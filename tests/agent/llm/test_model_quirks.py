"""What providers really do, each against the stand-in server."""

import json
from decimal import Decimal

import pytest
from fastapi import Response

from agent.dry_run import DryRun
from bot.runtime.agents import open_agent_alone
from tests.support.model_server import calls, fails, running_model, says, trickles

QUESTION = ("怎么关闭自动续费", "chenjing@example.com")
PASSAGE = "renewal-and-cancellation#1"
GOOD = f"在设置里关闭即可 [{PASSAGE}]"


def is_drafted(result):
    assert result.outcome == "answered"
    assert result.citations == (PASSAGE,)
    return result.reply.startswith("在设置里关闭即可\n")


async def test_a_help_centre_answer_takes_three_calls_and_a_repeat_is_only_read(model, start_agent):
    model.will_write(says(GOOD))
    agent = await start_agent(LLM_EXTRA_BODY='{"thinking": {"type": "disabled"}}')

    first, again = await agent.ask(*QUESTION), await agent.ask(QUESTION[0], "lina@example.com")

    assert is_drafted(first)
    assert (first.model_calls, again.model_calls, again.reply) == (3, 1, first.reply)
    assert model.requests[0]["thinking"] == {"type": "disabled"}
    assert "陈静" not in model.heard


async def test_an_answer_that_used_the_account_is_not_cached(model, start_agent):
    model.will_write(calls("get_customer"), says(f"陈静，{GOOD}"), says(GOOD))
    agent = await start_agent()

    await agent.ask(*QUESTION)

    assert is_drafted(await agent.ask(QUESTION[0], "lina@example.com"))


@pytest.mark.parametrize(
    "content",
    [
        f"<think>退款 99</think>{GOOD}",
        f"<thought>退款 99</thought>{GOOD}",
        [{"type": "thinking", "thinking": "退款 99"}, {"type": "text", "text": GOOD}],
    ],
)
async def test_reasoning_in_the_content_is_dropped(model, start_agent, content):
    model.will_write(says(content))

    assert is_drafted(await (await start_agent()).ask(*QUESTION))


async def test_a_signed_tool_call_goes_back_as_it_came(model, start_agent):
    model.signs, signed = True, calls("get_customer")
    signed["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {"google": {"sig": "c2ln"}}
    model.will_write(signed, says(GOOD))

    assert is_drafted(await (await start_agent()).ask(*QUESTION))
    assert model.refused == []


async def test_odd_tool_calls_are_repaired_before_they_are_sent_back(model, start_agent):
    model.thinks = True
    model.will_write(
        calls("get_customer", "", reasoning_content=""),
        calls("get_customer", None, reasoning_content="hm"),  # with the same id again
        calls("list_invoices", {"limit": 1}, call_id=None, reasoning_content="", reasoning="hm"),
        calls("list_invoices", '{"limit": ', reasoning_content=""),
        says(GOOD),
    )

    assert is_drafted(await (await start_agent()).ask(*QUESTION))

    results = [
        json.loads(each["content"])
        for each in model.writing[-1]["messages"]
        if each["role"] == "tool"
    ]
    assert results[0] == results[1] == {"id": "C0005", "name": "陈静", "company": "静安花店"}
    assert (results[2]["total"], results[2]["returned"]) == (2, 1)
    assert "not a JSON object" in results[3]["error"]
    assert model.refused == []


async def test_without_a_usable_answer_the_help_centre_is_quoted(model, env):
    for answer, requests in [
        (says(GOOD, "length"), 1),
        (says(GOOD, "network_error"), 1),
        (says(GOOD, "model_context_window_exceeded"), 1),
        (says(f"<think>{GOOD}"), 1),
        (says(None), 1),
        (says('<tool_call>{"name": "get_customer"}</tool_call>' + GOOD), 1),
        ({"choices": []}, 1),
        ({"error": {"message": "overloaded"}}, 2),
        (Response("<html>Bad gateway</html>", media_type="text/html"), 2),
        (Response("\n\n\n", media_type="application/json"), 2),
        (fails(429, code="insufficient_quota"), 2),
        (fails(500), 2),
        (fails(402), 1),
        (fails(400, code="Arrearage"), 1),
        (fails(403, code="AccountOverdueError"), 1),
        (fails(429, code="1113"), 1),
        (fails(429, type="exceeded_current_quota_error"), 1),
        (fails(401), 1),
    ]:
        model.will_write(answer)
        async with open_agent_alone(env) as context:
            assert not is_drafted(await DryRun(context).ask(*QUESTION))
        assert len(model.writing) == requests, answer


async def test_filtered_content_is_sent_nowhere_again(model, start_agent):
    agent = await start_agent(LLM_FALLBACK_BASE_URL=model.url, LLM_FALLBACK_MODEL="spare")
    for answer in [
        fails(400, message="Content Exists Risk"),
        fails(400, code="data_inspection_failed"),
        fails(400, code="InputTextSensitiveContentDetected"),
        fails(400, code="1301"),
        fails(400, message="The request was rejected because it was considered high risk"),
        says(GOOD, "sensitive"),
    ]:
        model.will_write(answer)
        assert not is_drafted(await agent.ask(*QUESTION))
        assert len(model.writing) == 1


@pytest.mark.parametrize("limit", ["seconds_per_call", "seconds_per_message"])
async def test_blank_lines_do_not_outlast_the_deadline(model, start_agent, limit):
    model.will_write(trickles, says(GOOD))  # waiting it out would lead to a second try, and a draft
    agent = await start_agent(f"[model]\n{limit} = 0.3")

    assert not is_drafted(await agent.ask(*QUESTION))


async def test_the_fallback_takes_over_mid_loop_and_the_failed_endpoint_is_rested(
    model, start_agent
):
    model.will_write(calls("get_customer"), fails(402))
    async with running_model() as spare:
        spare.thinks = True
        spare.will_write(says(GOOD))
        agent = await start_agent(LLM_FALLBACK_BASE_URL=spare.url, LLM_FALLBACK_MODEL="spare")

        assert is_drafted(await agent.ask(*QUESTION))
        assert is_drafted(await agent.ask(*QUESTION))

    assert [len(model.writing), len(spare.writing)] == [2, 2]


async def test_a_server_without_tool_calls_still_answers(model, start_agent):
    refusal = fails(400, message='"auto" tool choice requires --enable-auto-tool-choice')
    model.will_write(lambda request: refusal if "tools" in request else says(GOOD))

    assert is_drafted(await (await start_agent()).ask(*QUESTION))


@pytest.mark.parametrize(
    "cached",
    [
        {"prompt_tokens_details": {"cached_tokens": 600}},
        {"prompt_cache_hit_tokens": 600},
        {"cached_tokens": 600},
    ],
)
async def test_cached_tokens_are_part_of_the_input(model, start_agent, cached):
    model.will(says("?", usage={"prompt_tokens": 1000, "completion_tokens": 100, **cached}))
    agent = await start_agent("[model.prices.main]\ninput = 2\ncached_input = 0.5\noutput = 8")

    assert (await agent.ask(*QUESTION)).cost == 2 * Decimal("0.0019")  # to read and to write


async def test_the_cheaper_model_reads_and_may_wrap_its_answer(model, start_agent):
    fenced = (
        '```json\n{"requests": [{"kind": "person", "category": "complaint", "amount": null}]}\n```'
    )
    model.will_write(says("{{1}}"), reading=says(f"Here it is:\n{fenced}"))
    agent = await start_agent(LLM_TRIAGE_MODEL="small")

    result = await agent.ask("那个事情怎么样了", "lina@example.com")

    assert (result.reader, result.category, result.outcome) == ("model", "complaint", "escalated")
    assert [each["model"] for each in model.requests] == ["small", "main"]


@pytest.mark.parametrize("reading", [says("Hmm, a refund?"), says('{"requests": []}'), fails(402)])
async def test_without_a_usable_reading_the_local_reader_carries_on(model, start_agent, reading):
    model.will(reading)

    result = await (await start_agent()).ask("请退款", "lina@example.com")

    assert (result.reader, result.amount) == ("local", "950.00")
