"""An action, from the words that ask for it to the call that runs it."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg
import pytest
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from bot.runtime.server import address_of, listen, serving
from bot.sandbox.story import eventually
from tests.support.console import signed_in
from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LIN, REJECT, ZHOU, token_of
from tests.support.model_server import reads, says

LINA = "lina@example.com"
TRIAL = """
[[actions]]
name = "extend_trial"
title = {{ zh-CN = "延长试用", en = "Extend a trial" }}
description = "Gives a customer more days of trial"
arguments = {{ days = {{ type = "integer", minimum = 1, maximum = 30 }} }}
roles = {roles}
{way}
"""


def declare(world, roles='["finance"]', way=None):
    path = Path(world.env["SUPPORTPILOT_CONFIG"])
    way = way or f'url = "{world.sandbox.url}/billing-system/actions"'
    path.write_text(path.read_text() + TRIAL.format(roles=roles, way=way))


async def states(world):
    return [state for (state,) in await world.sql("SELECT state FROM actions ORDER BY created_at")]


async def answer_to(world, user, text, thread=None):
    return (await world.mention(user, text, thread))[1].text


async def test_a_customers_plain_words_end_in_a_cancelled_renewal(world):
    ticket, card = await world.propose(LINA, "那下个月别扣了")

    assert "取消自动续费 · 待审批" in card.text
    assert [each["outcome"] for each in ticket.replies] == ["proposed"]
    assert await world.sql("SELECT count(DISTINCT thread_id) FROM checkpoints") == [(1,)]
    other = await world.write(LINA, "请帮我取消自动续费")
    assert "正在等待审批" in other.replies[-1]["text"]
    await world.write(LINA, "有进展吗", ticket)
    assert "正在等待审批" in ticket.replies[-1]["text"]
    assert not world.sandbox.billing.action_calls

    await world.click(AMY, card, APPROVE)

    (call,) = world.sandbox.billing.action_calls
    assert call.pop("action_id") in card.text
    assert call == {"name": "cancel_renewal", "customer_id": "C0002", "arguments": {}}
    assert ticket.replies[-1]["text"] == other.replies[-1]["text"] == "已为您办好：取消自动续费。"
    assert "已完成" in card.text
    assert not card.buttons
    assert await world.sql("SELECT count(*) FROM checkpoints") == [(0,)]
    trail = await world.sql("SELECT action FROM audit_log WHERE action LIKE 'action.%' ORDER BY id")
    assert [name[7:] for (name,) in trail] == ["pending", "signed", "approved", "running", "done"]


async def test_a_refund_and_an_action_in_one_message_are_each_reported(world):
    ticket = await world.write(DUPLICATE[0], f"{DUPLICATE[1]}。另外帮我取消自动续费")
    refund, action = sorted(world.sandbox.finance, key=lambda card: "取消自动续费 ·" in card.text)

    await world.click(AMY, action, REJECT, "合同还没到期")
    await world.click(AMY, refund, APPROVE)

    assert [each["outcome"] for each in ticket.replies] == ["proposed", "escalated", "answered"]
    assert "合同还没到期" not in json.dumps(ticket.replies, ensure_ascii=False)
    assert any("合同还没到期" in each.text for each in world.sandbox.support)
    assert len(world.payouts) == 1
    assert await world.sql("SELECT count(*) FROM checkpoints") == [(0,)]
    again = await world.write(DUPLICATE[0], "请取消自动续费")
    assert again.replies[-1]["outcome"] == "escalated"
    assert not world.sandbox.billing.action_calls


async def test_a_customer_is_asked_for_values_and_can_change_their_mind(world):
    declare(world)
    ticket = await world.write(LINA, "请帮我延长试用")
    for words in ("60天", "14天", "帮我把试用延长到20天", "是", "算了", "是的"):
        await world.write(LINA, words, ticket)
    stranger = await world.write(LINA, "请帮我延长试用7天", verified=False)

    outcomes = [each["outcome"] for each in ticket.replies]
    assert outcomes == ["asked", "asked", "proposed", "asked", "proposed", "asked", "answered"]
    assert "不大于 30" in ticket.replies[1]["text"]
    assert "已撤回" in ticket.replies[-1]["text"]
    assert stranger.replies[-1]["outcome"] == "escalated"
    assert await world.sql("SELECT arguments, state FROM actions ORDER BY created_at") == [
        ({"days": 14}, "withdrawn"),
        ({"days": 20}, "withdrawn"),
    ]
    assert not any(card.buttons for card in world.sandbox.finance)


async def test_bad_arguments_the_requester_and_the_wrong_role_run_nothing(world):
    declare(world, '["finance", "controller"]')
    for arguments in (
        *("days=31", "days=0", "days=1.5", "days=two", "days=true", "days=", ""),
        *("days=3 days=4", "days=3 seats=9", "3", "days=1e1", "days=" + "9" * 400),
    ):
        answer = await answer_to(world, ZHOU, f"do extend_trial {LINA} {arguments}")
        assert answer.startswith("Not submitted"), arguments
    for command in ("do extend_trial nobody@example.com days=3", f"do extend_trail {LINA} days=3"):
        assert (await answer_to(world, ZHOU, command)).startswith("Not submitted")
    assert "凑不齐" in await answer_to(world, HE, f"执行 延长试用 {LINA} days=3")
    assert not world.sandbox.finance

    assert "已提交审批" in await answer_to(world, ZHOU, f"执行 extend_trial {LINA} days＝１４")
    assert (
        "not submitted again"
        in (await answer_to(world, LIN, "do extend_trial C0002 days=14")).lower()
    )
    (card,) = world.sandbox.finance
    assert re.search(r"days\W+14", card.text)
    for user in (ZHOU, LIN, HE, "ou_stranger", AMY, AMY):
        await world.click(user, card, APPROVE)
    assert await world.refusals() == [
        *("own_request", "wrong_role", "would_strand", "not_staff", "wrong_role")
    ]
    for change in ("""arguments = '{"days": 30}'""", "customer_id = 'C0001'", "state = 'approved'"):
        with pytest.raises(psycopg.errors.CheckViolation):
            await world.sql(f"UPDATE actions SET {change}")
    assert not world.sandbox.billing.action_calls

    await world.click(HE, card, APPROVE)

    assert [each["arguments"] for each in world.sandbox.billing.action_calls] == [{"days": 14}]
    assert "已完成" in world.sandbox.support[-1].text
    (row,) = map(json.loads, (await world.cli("actions", "list", "--json")).stdout.splitlines())
    assert (row["name"], row["customer_id"], row["arguments"], row["state"]) == (
        *("extend_trial", "C0002", {"days": 14}, "done"),
    )


async def test_signed_after_a_kill_and_clicked_twenty_times_it_runs_once(stopped_world):
    world = stopped_world
    async with world.process("serve", "--port", world.port):
        await world.until_ready()
        ticket, card = await world.propose(LINA, "Please don't renew my subscription")
    await world.start()
    button = {"tag": "button", "value": {"token": token_of(card, APPROVE)}}

    toasts = await asyncio.gather(
        *(world.sandbox.feishu_people.act(AMY, card, button) for _ in range(20))
    )
    await world.settle()

    assert [each["type"] for each in toasts].count("success") == 1
    assert len(world.sandbox.billing.action_calls) == 1
    assert [each["outcome"] for each in ticket.replies] == ["proposed", "answered"]


async def test_a_webhook_is_asked_again_under_one_id_and_its_signers_hear_of_a_long_wait(world):
    billing = world.sandbox.billing
    billing.action_answer, billing.faults.answers_to_lose = "pending", 1
    ticket, card = await world.propose(LINA, "请取消自动续费")
    await world.sandbox.click(AMY, card, APPROVE)
    await world.until("SELECT max(attempts) > 2 FROM jobs WHERE task = 'run_action'")
    await world.sql("UPDATE actions SET changed_at = now() - interval '2 hours'")
    await world.until(
        "SELECT count(*) = 1 FROM outbox WHERE cause LIKE '%%:unknown' AND state = 'sent'"
    )
    assert "结果不明" in world.sandbox.finance[-1].text
    assert len(ticket.replies) == 1

    billing.action_answer = "done"
    await world.settle()

    assert await states(world) == ["done"]
    assert len(billing.action_calls) > 3
    assert all(each == billing.action_calls[0] for each in billing.action_calls)

    billing.action_answer = "failed"
    ticket, card = await world.propose("wangfang@example.com", "请取消自动续费")
    await world.click(AMY, card, APPROVE)
    assert "没能办成" in ticket.replies[-1]["text"]
    assert world.sandbox.support[-1].has_button("我来处理")


@asynccontextmanager
async def crm(may_answer=None):
    """A company's MCP server. Its answer to 13 days is lost, and it refuses 29."""
    server, done = MCPServer("crm"), []

    @server.tool()
    async def extend(customer_id: str, days: int) -> str:
        if days == 29:
            raise ToolError("the trial has ended")
        done.append((customer_id, days))
        await asyncio.sleep(3 * (days == 13))
        if may_answer:
            await may_answer.wait()
        return "extended"

    app = server.streamable_http_app()
    with listen() as listener:
        async with server.session_manager.run(), serving(app, listener):
            yield address_of(listener), done


async def test_an_mcp_call_whose_answer_is_lost_is_never_repeated(stopped_world):
    world = stopped_world
    async with crm() as (url, done):
        server = f'[[mcp_servers]]\nname = "crm"\nurl = "{url}/mcp"\nseconds = 2'
        declare(world, way=f'tool = "crm.extend"\n{server}')
        await world.start()
        for days in (7, 29, 13):
            await world.mention(LIN, f"do extend_trial {LINA} days={days}")
            await world.click(AMY, card := world.sandbox.finance[-1], APPROVE)
        assert await states(world) == ["done", "failed", "unknown"]
        assert "the trial has ended" in world.sandbox.finance[1].text

        await world.click(LIN, card, "已核对：已执行")
        await world.click(AMY, card, "已核对：已执行")

        assert await world.refusals() == ["wrong_role"]
        assert await states(world) == ["done", "failed", "done"]
        # A worker that died in the middle of a call leaves it running, with its job.
        await world.start(worker=False)
        await world.sandbox.mention(LIN, "oc_support", f"do extend_trial {LINA} days=5")
        await world.sql(
            "INSERT INTO signatures (approval_id, step, approved, name, account)"
            " SELECT id, 1, true, 'Amy', 'feishu:ou_amy' FROM actions WHERE is_open"
        )
        for state in ("approved", "running"):
            await world.sql("UPDATE actions SET state = %s WHERE is_open", state)
        await world.sql(
            "INSERT INTO jobs (queue, task, lane, arguments) SELECT 'money', 'run_action', id,"
            " jsonb_build_object('action_id', id) FROM actions WHERE is_open"
        )
        await world.start()
        await world.settle()
        await world.stop()

    assert (await states(world))[-1] == "unknown"
    assert done == [("C0002", 7), ("C0002", 13)]


async def test_actions_that_wait_for_a_slow_mcp_server_hold_up_no_payout(stopped_world):
    world, may_answer = stopped_world, asyncio.Event()
    async with crm(may_answer) as (url, done):
        server = f'[[mcp_servers]]\nname = "crm"\nurl = "{url}/mcp"\nseconds = 100'
        declare(world, way=f'tool = "crm.extend"\n{server}')
        await world.start()
        for days in range(1, 5):  # as many as the money queue has slots
            await world.mention(LIN, f"do extend_trial {LINA} days={days}")
        await world.propose(*DUPLICATE)
        *cards, refund = world.sandbox.finance
        try:
            for card in cards:
                await world.sandbox.click(AMY, card, APPROVE)
            await eventually(lambda: len(done) == 4, "the calls")
            await world.sandbox.click(AMY, refund, APPROVE)

            await eventually(lambda: world.payouts, "the payout")
            assert await states(world) == ["running"] * 4
        finally:
            may_answer.set()
        await world.stop()


async def test_staff_ask_in_their_own_words_and_what_is_less_than_plain_gets_a_button(world):
    declare(world)
    assert "已提交审批" in await answer_to(world, LIN, "给李娜延长试用14天")
    assert "days" in await answer_to(world, LIN, "帮王芳延长试用")
    for remark in ("别给王芳延长试用", "王芳上周已经延长试用7天了", "怎么延长试用？"):
        await world.mention(LIN, remark)
    assert await states(world) == ["pending"]

    _, button = await world.mention(
        LIN, "Maybe extend the trial for wangfang@example.com by 5 days"
    )
    await world.click(ZHOU, button, "Confirm")

    await world.click(ZHOU, world.sandbox.finance[-1], APPROVE)
    assert await world.refusals() == ["own_request"]
    assert await world.sql("SELECT customer_id, arguments FROM actions ORDER BY created_at") == [
        ("C0002", {"days": 14}),
        ("C0003", {"days": 5}),
    ]


async def test_a_model_can_propose_only_what_the_customer_wrote(model, stopped_world):
    world = stopped_world
    declare(world)
    await world.start()

    async def read_as(text, request, ticket=None):
        model.will_write(
            says("{{1}}"), reading=reads({"kind": "action", "name": "extend_trial"} | request)
        )
        ticket = await world.write(LINA, text, ticket)
        return ticket, ticket.replies[-1]["outcome"]

    assert (await read_as("hello", {"words": "extend it", "arguments": {"days": 9}}))[1] == "asked"
    assert (await read_as("more days please", {"arguments": {"days": 99}}))[1] == "asked"
    assert (await read_as("delete it all", {"name": "drop_everything"}))[1] != "proposed"
    ticket, outcome = await read_as("could I try it a fortnight more", {"arguments": {"days": 14}})
    assert (outcome, await states(world)) == ("asked", [])

    await read_as("that would be lovely", {"agrees": True, "arguments": {"days": 14}}, ticket)

    assert await world.sql("SELECT arguments, state FROM actions") == [({"days": 14}, "pending")]
    assert not world.sandbox.billing.action_calls


async def test_it_has_a_refunds_reminders_expiry_console_and_api(world):
    declare(world)
    world.configure(
        "[approval]",
        "[working_hours]\ndays = [1,2,3,4,5,6,7]\nstart = 00:00:00\nend = 00:00:00\n[approval]",
    )
    ticket, _ = await world.propose(LINA, "请取消自动续费")
    for days in (3, 4):
        await world.mention(LIN, f"do extend_trial {LINA} days={days}")
    first, second, third = [
        each for (each,) in await world.sql("SELECT id FROM actions ORDER BY created_at")
    ]
    await world.sql("UPDATE approvals SET created_at = now() - interval '5 hours'")
    await world.sweep()
    assert all(each in world.sandbox.finance[-1].text for each in (first, second, third))
    assert third in await answer_to(world, AMY, "我的待办")

    token = {"authorization": f"Bearer {await world.token('Amy')}"}
    api, decision = f"{world.url}/api/v1/actions", {"action": "approve", "step": 1}
    decided = await world.http.post(f"{api}/{second}/decision", json=decision, headers=token)
    late = await world.http.post(f"{api}/{second}/decision", json=decision, headers=token)
    assert (decided.json()["state"], late.status_code) == ("approved", 409)
    async with signed_in(world.url, (await world.cli("console", "Amy")).stdout.strip()) as console:
        page = (await console.get("/console")).text
        form = {"csrf": re.search('name="csrf" value="(.*?)"', page)[1], "step": 1}
        assert f'action="/console/actions/{third}"' in page
        rejection = form | {"action": "reject", "reason": "<b>too long</b>"}
        page = await console.post(
            f"/console/actions/{third}", data=rejection, follow_redirects=True
        )
        assert "&lt;b&gt;too long" in page.text
        assert first in (await console.get("/console/actions")).text
        assert "取消自动续费 · 待审批" in (await console.get("/console/tickets/1")).text
    assert (await world.cli("erase", LINA, "--yes")).exit_code == 1
    await world.sql("UPDATE approvals SET expires_at = now()")
    await world.sweep()

    listed = (await world.http.get(api, headers=token)).json()["items"]
    assert [each["state"] for each in listed] == ["rejected", "done", "expired"]
    assert ticket.replies[-1]["outcome"] == "escalated"
    assert (await world.cli("erase", LINA, "--yes")).exit_code == 0
    assert await world.sql("SELECT DISTINCT arguments, words FROM actions") == [({}, "")]
    assert (await world.cli("audit", "verify")).exit_code == 0


async def talk(world, email, *texts, ticket=None):
    for text in texts:
        ticket = await world.write(email, text, ticket)
    return ticket


async def test_words_about_a_request_make_none_and_do_is_read_as_people_type_it(world):
    declare(world)
    await talk(world, "wangfang@example.com", "转人工")
    await world.mention(LIN, "给赵六六取消自动续费", world.sandbox.support[-1])
    for text in (
        "撤回李娜的取消自动续费",
        "驳回李娜的取消自动续费申请",
        "查一下李娜取消自动续费的申请",
    ):
        assert "没有做任何改动" in await answer_to(world, LIN, text)
    assert await states(world) == []

    for text in (f"do cancel_renewal for <{LINA}>.", "执行 延长试用 李娜 days：14天。"):
        await world.mention(LIN, text)
    (first,), _ = await world.sql("SELECT id FROM actions ORDER BY created_at")
    assert first in await answer_to(world, LIN, "撤回李娜的取消自动续费")
    objection = await talk(world, LINA, "Please don't cancel my subscription")
    await world.mention(LIN, f"撤回 {first}")

    assert objection.replies[-1]["outcome"] == "escalated"
    assert await states(world) == ["withdrawn", "pending"]


async def test_a_changed_request_keeps_its_tickets_and_never_doubles_a_colleagues(world):
    declare(world)
    first = await talk(world, LINA, "请延长试用7天")
    await world.mention(LIN, f"do extend_trial {LINA} days=20")
    second = await talk(world, LINA, "请延长试用20天")
    assert "正在等待审批" in second.replies[-1]["text"]
    await talk(world, LINA, "请延长试用9天", "是", ticket=second)

    await world.click(AMY, world.sandbox.finance[-1], APPROVE)
    assert await states(world) == ["withdrawn", "pending", "done"]
    assert "已为您办好" in first.replies[-1]["text"]

    third = await talk(world, LINA, "请取消自动续费", "我改主意了，还是继续用吧")
    assert third.replies[-1]["outcome"] == "asked"
    await world.sql("UPDATE payout_switch SET stopped = true, restored_at = now()")
    await talk(world, LINA, "是", ticket=third)
    assert third.replies[-1]["outcome"] == "escalated"  # it may have run after the backup
