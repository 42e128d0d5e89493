"""Staff who write to the bot in their own words."""

import asyncio
import json
from datetime import date

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from agent.staff.patterns import is_a_reason, is_plain_stop
from agent.staff.periods import period_of
from bot.sandbox.world import SUPPORT
from tests.measure import staff
from tests.support.harness import AMY, APPROVE, DATA, DUPLICATE, LIN, PRORATED, ZHOU
from tests.support.model_server import finds, purpose_of, says, shown_in

ON_DINGTALK = [("dingtalk-stream", "dingtalk-stream")]
STOPPED = "SELECT stopped FROM payout_switch"


async def said(world, text, user=LIN, thread=None):
    return (await world.mention(user, text, thread))[1]


async def test_a_line_of_each_kind_is_right_and_does_no_harm(cluster):
    lines = map(json.loads, (DATA / "staff.jsonl").read_text().splitlines())
    by_kind = {each["means"]: each for each in lines if each["means"] != "refund"}
    lines = sorted(by_kind.values(), key=lambda each: each["means"] == "stop_payouts")

    played = await staff.play_all(lines, "feishu", cluster, {})

    assert [each for each in played if not each.is_right] == []


@pytest.mark.parametrize("transports", ON_DINGTALK)
async def test_a_change_waits_for_a_button_with_the_commands_own_checks(world):
    ticket, refund_card = await world.propose(*PRORATED)
    thread, words = world.sandbox.support[0], "王女士您好，麻烦确认一下是否需要帮您退款"
    for harmless in ("暂停退款", "回复 T1041 了吗？", "撤回？", "给张三退款"):
        await said(world, harmless, thread=thread)
    assert (await world.sql(STOPPED), await world.states()) == ([(False,)], ["pending"])

    # A thread stays tied to its ticket, through a command and through our answer to it.
    card = await said(world, f"回复：{words}", thread=await said(world, "接管 T1041"))
    assert words in card.text
    assert len(ticket.replies) == 1
    button = card.buttons
    await world.click("ou_visitor", card, "确认")
    await asyncio.gather(*(world.sandbox.click(who, card, "确认") for who in (LIN, ZHOU)))
    await world.settle()
    assert [each["text"] for each in ticket.replies[1:]] == [words]
    assert (list(button), card.buttons) == (["确认", "取消"], {})

    await world.click(ZHOU, await said(world, "T1041 我来跟", ZHOU), "确认")
    (told,) = [each for each in world.sandbox.support if each.calls_on == ["lin", "zhou"]]
    assert "老周 从 小林 手里" in told.text

    card = await said(world, "王芳不退了，把退款撤了")
    with time_machine.travel(card.sent_at + 1900):
        await world.sandbox.click(LIN, card, "确认")
    await world.click(LIN, card, "确认")
    assert "小林 于" in refund_card.text
    assert any("小林 撤回了退款" in each.text for each in world.sandbox.support)

    assert "全公司" in (await said(world, "先暂停打款，渠道有问题")).text
    card = await said(world, "渠道修好了 继续打款吧")
    await world.click(LIN, card, "确认")
    assert await world.sql(STOPPED) == [(True,)]
    await world.click(AMY, card, "确认")
    assert await world.sql(STOPPED) == [(False,)]

    # Whoever wrote it is a requester, as well as whoever confirmed it.
    await world.click(LIN, await said(world, "孙浩那笔0022破例给他退300吧", ZHOU), "确认")
    await world.click(ZHOU, world.sandbox.finance[-1], APPROVE)
    assert "¥300.00" in world.sandbox.finance[-1].text
    assert await world.refusals() == [
        *("not_on_the_team", "already_decided", "expired", "only_approvers", "own_request")
    ]


@pytest.mark.parametrize("transports", ON_DINGTALK)
async def test_customers_are_found_loosely_and_refunds_are_reported(world):
    await world.sql("UPDATE customers SET name = '李娜', phone = '13800138000' WHERE id = 'C0011'")
    assert "没能确定是哪位客户" in (await said(world, "帮客户退一下款")).text
    assert "浩然汽修" in (await said(world, "look up sunhao@example.com")).text
    await said(world, "C0012")  # which is too late to be the answer
    for words, found in [
        ("查下 138 0013 8000", "C0011"),
        ("青禾那家啥时候到期", "C0001"),
        ("what plan is Emma on", "C0013"),
        ("给 nobody@example.com 退款", "没有执行"),
    ]:
        assert found in (await said(world, words)).text, words
    assert await world.states() == []

    choice = await said(world, "帮李娜把年费退了")
    assert list(choice.buttons) == ["1 · 李娜 C0002", "2 · 李娜 C0011", "取消"]
    await world.click(LIN, choice, "1 · 李娜 C0002")
    await said(world, "帮客户退一下款")
    await said(world, "赵敏")
    for card in world.sandbox.finance:
        await world.click(AMY, card, APPROVE)
    assert world.payouts == [("INV-202610-0004", "950.00"), ("INV-202610-0015", "374.00")]
    assert await world.sql("SELECT count(*) FROM tickets") == [(3,)]

    for lesson in ("记一下：问：周末发货吗 答：不发货", "以后有人问周末发货吗，就说不发货"):
        assert "**问** 周末发货吗\n\n**答** 不发货" in (await said(world, lesson)).text

    await world.write("lina@example.com", "转人工")
    assert "Total | 2 | ¥1,324.00 | 0" in (await said(world, "how much did we refund today")).text
    assert "合计 | 1 | 0 (0%) | 1 (100%)" in (await said(world, "最近7天多少工单")).text
    await world.sql("SET session_replication_role = replica")  # terms never change
    await world.sql("UPDATE refunds SET currency = 'USD' WHERE amount = 374")
    totals = [
        each for each in (await said(world, "今年退了多少")).text.split("\n") if "合计" in each
    ]
    assert totals == ["合计 | 1 | ¥950.00 | 0", "合计 | 1 | US$374.00 | 0"]


async def test_talk_that_begins_like_a_command_changes_nothing_and_no_request_is_passed_over(world):
    ticket, _ = await world.propose(*PRORATED)
    other = await world.write("yangfan@example.com", "转人工")
    ((refund, audited),) = await world.sql(
        "SELECT id, (SELECT max(id) FROM audit_log) FROM refunds"
    )

    async def answers_to(text):
        before = len(world.sandbox.support)
        await world.mention(AMY, text)
        return "\n".join(each.text for each in world.sandbox.support[before + 1 :])

    for text in (
        "特批 INV-202605-0005 99 是谁提的",
        "exception INV-202605-0005 50 % goodwill",
        "特批 INV-202605-0005 $99 故障补偿",
        "特批 INV-202605-0005 99 补偿\n特批 INV-202609-0022 20 补偿",
        f"调低 {refund} 到 300 的话客户会投诉",
        f"问客服 {refund} 了吗？",
        "回复 T1042 要用英文吗",
        "reply T1042 ask her for the tax number",
        "回复 T1042：已处理\n回复 T1041：请稍等",
        "李娜那边有争议，先暂停打款",
    ):
        assert await answers_to(text), text

    for text, done, left_out in [
        ("查一下吴磊，顺便看看有什么待办", "", "没有处理“"),
        (f"withdraw {refund} and then summarise T1042", "", "haven't acted on"),
        ("帮李娜把年费退了，赵敏的也退一下", "为 李娜", "没有处理“赵敏的也退一下”"),
        ("回复 T1042：发票已重发，然后把工单交还", "发票已重发", "没有处理“然后把工单交还”"),
        ("T1041 和 T1042 我来跟", "是哪一个", "只办其中一个"),
    ]:
        answers = await answers_to(text)
        assert (done in answers, left_out in answers) == (True, True), answers

    changes = "SELECT action FROM audit_log WHERE id > %s AND action ~ '^(refund|payouts|ticket)'"
    assert await world.sql(changes, audited) == []
    assert (len(ticket.replies), len(other.replies)) == (1, 1)
    assert "没有做别的" in await answers_to("暂停打款，顺便看下待办")
    assert await world.sql(STOPPED) == [(True,)]


@pytest.mark.parametrize(
    ("is_one", "texts"),
    [
        (True, ["系统故障补偿", "何总批了，老客户", "昨天宕机，客户不能登录", "goodwill, outage"]),
        (False, ["会不会太多", "这个先别提", "昨天被驳回了", "个月的费用", "was Zhou's idea"]),
    ],
)
def test_a_reason_is_told_from_a_remark(is_one, texts):
    assert [each for each in texts if is_a_reason(each) != is_one] == []


async def test_a_model_reads_and_writes_but_is_not_taken_at_its_word(model, stopped_world):
    world, settings = stopped_world, {"LLM_MODEL": "main", "LLM_BASE_URL": model.url}
    await world.start(LLM_MODEL="", LLM_BASE_URL="")
    ticket, _ = await world.propose(*DUPLICATE)
    thread = world.sandbox.support[0]
    await world.start(**settings)

    async def read_as(text, /, *written, **reading):
        model.will(says(json.dumps(reading)), *written)
        return await said(world, text, thread=thread)

    text = "请他打 13800138000 找我们"
    card = await read_as(f"这么办吧 {text}", kind="reply", text="请他打 ****8000 找我们")
    assert "13800138000" not in model.heard
    await world.click(LIN, card, "确认")
    assert ticket.replies[-1]["text"] == text

    assert not (await read_as("收到 辛苦", kind="reply", text="已为您退款")).is_card
    card = await read_as("0008 破例退 20", kind="exception", amount=39)
    assert "退 ¥20.00" in card.text
    assert (await read_as("今天渠道有点慢", kind="stop_payouts")).is_card
    assert (await read_as("他人挺好的", kind="refund")).is_card

    card = await read_as("写个道歉", says("很抱歉让您久等了。"), finds(), kind="draft_reply")
    assert list(map(purpose_of, model.requests)) == ["read", "write", "check"]
    assert "很抱歉让您久等了。" in card.text
    card = await read_as("写个道歉", says("我们补偿您 500 元。"), kind="draft_reply")
    assert "500" not in card.text
    await world.click(LIN, card, "改后发送", "抱歉，正在处理")
    assert ticket.replies[-1]["text"] == "抱歉，正在处理"

    summary = await read_as("捋一下", says("客户说重复扣款。"), kind="summarise")
    assert "概括：客户说重复扣款。" in summary.text
    assert DUPLICATE[1] in shown_in(model.requests[-1])["conversation"][0]
    assert await world.sql("SELECT count(*) > 8, count(ticket_id) FROM model_calls") == [(True, 0)]
    assert (await world.sql(STOPPED), await world.states()) == ([(False,)], ["pending"])

    await world.start(worker=False)
    await world.sandbox.mention(LIN, SUPPORT, "stop payouts now")
    assert await world.sql(STOPPED) == [(True,)]


@given(
    stop=st.sampled_from(["先暂停打款", "把打款都停了", "stop payouts now", "pause all payouts"]),
    doubt=st.sampled_from(
        [
            *("不要{}", "别{}", "don't {}", "{}？", "{}吗", "如果再报错，{}", "明天{}", "给李娜{}"),
            *("{}，算了", "{} for Emma", "T1042 {}", "we might {}", "“{}”", "{}，只停这笔"),
        ]
    ),
)
def test_only_an_undoubted_call_stops_payouts_without_a_button(stop, doubt):
    assert is_plain_stop(stop, in_a_tickets_thread=False)
    assert not is_plain_stop(doubt.format(stop), in_a_tickets_thread=False)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("上周", "10-05", "10-11"),
        ("this week", "10-12", "10-14"),
        ("最近七天", "10-08", "10-14"),
        ("九月份", "09-01", "09-30"),
        ("last quarter", "07-01", "09-30"),
        ("2026-10-01 to 2026-10-03", "10-01", "10-03"),
    ],
)
def test_a_period_in_words(words, first, last):
    assert [f"{day:%m-%d}" for day in period_of(words, date(2026, 10, 14))] == [first, last]
