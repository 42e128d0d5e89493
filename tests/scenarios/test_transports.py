"""The same work on each way of reaching a chat platform, and on two platforms at once."""

import asyncio

import pytest

from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LARGE, LIN, PRORATED, REJECT, ZHOU

EACH = [
    "feishu-webhook",
    "feishu-websocket",
    "dingtalk-webhook",
    "dingtalk-stream",
    "wecom-websocket",
]


@pytest.fixture(
    params=[*((each, each) for each in EACH), ("dingtalk-stream", "feishu-websocket")], ids="+".join
)
def transports(request):
    return request.param


async def test_refunds_are_approved_rejected_and_guarded(world):
    ticket, card = await world.propose(*LARGE)
    for user in (LIN, AMY, AMY, HE):
        await world.click(user, card, APPROVE)
    assert await world.refusals() == ["wrong_role", "wrong_role"]
    assert world.payouts == [("INV-202610-0019", "2392.00")]
    assert card.text.startswith("已退款")
    assert not card.buttons
    assert ticket.replies[-1]["refund_state"] == "paid"

    ticket, card = await world.propose(*PRORATED)
    await world.click(
        AMY, card, next(each for each in card.buttons if REJECT in each), "不符合政策"
    )
    assert "理由：不符合政策" in world.sandbox.support[-1].text
    assert ticket.replies[-1]["refund_state"] == "rejected"

    _, card = await world.propose(*DUPLICATE)
    toasts = await asyncio.gather(
        *(world.sandbox.click(user, card, APPROVE) for user in [AMY, HE] * 4)
    )
    await world.settle()
    assert [each["type"] for each in toasts].count("success") == 1
    assert len(world.sandbox.billing.calls) == 2


async def test_staff_work_a_ticket_from_the_group(world):
    _, question = await world.mention(ZHOU, "zhulin@example.com 要退款")
    assert "有多笔账单可退" in question.text
    await world.mention(ZHOU, "第二个", question)
    (card,) = world.sandbox.finance
    await world.click(ZHOU, card, APPROVE)
    assert await world.refusals() == ["own_request"]

    ticket = await world.write("lina@example.com", "转人工")
    handover = world.sandbox.support[-1]
    await world.click(LIN, handover, "我来处理")
    await world.write("lina@example.com", "申请退款", ticket)
    assert "客户来信：申请退款" in world.sandbox.support[-1].text
    await world.mention(LIN, "回复 您好，我来看看", handover)
    await world.mention(LIN, f"hand back {ticket.id}")
    await world.write("lina@example.com", "申请退款", ticket)

    assert "小林 于" in handover.text
    assert [each["outcome"] for each in ticket.replies] == ["escalated", "answered", "proposed"]
    assert ticket.replies[1]["text"] == "您好，我来看看"


async def test_in_draft_mode_nothing_leaves_until_staff_send_it(world):
    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
    ticket, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)
    under_review, paid = [each for each in world.sandbox.support if each.is_card]

    await world.click("ou_visitor", paid, "发送")
    assert ticket.replies == []
    assert "这条没有发送" in under_review.text
    if under_review.buttons:  # on WeCom a card changes only when it is clicked
        await world.click(LIN, under_review, "发送")
        assert world.sandbox.platform_of(under_review.chat_id) == "wecom"
    assert not under_review.buttons

    await world.click(LIN, paid, "发送")
    assert [each["refund_state"] for each in ticket.replies] == ["paid"]
