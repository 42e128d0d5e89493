"""A customer hesitates, lowers, withdraws and asks again, and finance pays the last word."""

import asyncio
import copy

import pytest

from bot.sandbox.story import eventually
from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN, REJECT, ZHOU
from tests.support.model_server import A_DEMAND, says

LINA, ZHU = "lina@example.com", "zhulin@example.com"


async def converse(world, email, *texts, ticket=None):
    for text in texts:
        ticket = await world.write(email, text, ticket)
    return ticket


def outcomes(ticket):
    return [each["outcome"] for each in ticket.replies]


async def test_a_lower_amount_voids_the_old_card(world):
    ticket, old = await world.propose(LINA, "请退款")
    stale = copy.deepcopy(old)

    await converse(world, LINA, "退300就行", "是", ticket=ticket)
    toast = await world.click(AMY, stale, APPROVE)
    new = world.sandbox.finance[-1]
    assert toast["type"] != "success"
    assert not old.buttons
    assert "¥300.00" in new.text
    assert "¥950.00" in new.text

    await world.click(AMY, new, APPROVE)
    assert world.payouts == [("INV-202610-0004", "300.00")]
    states = [each["refund_state"] for each in ticket.replies]
    assert "withdrawn" not in states
    assert states[-1] == "paid"


async def test_an_amount_cannot_be_changed_once_it_is_paid(world):
    ticket, card = await world.propose(LINA, "请退款")
    await world.click(AMY, card, APPROVE)

    await converse(world, LINA, "退300就行", ticket=ticket)

    assert (outcomes(ticket)[-1], await world.states()) == ("escalated", ["paid"])


async def test_a_late_yes_does_not_withdraw_another_refund(world):
    ticket, card = await world.propose(ZHU, "请退专业版")
    await world.propose(ZHU, "请退标准版")
    await converse(world, ZHU, "算了", ticket=ticket)
    await world.click(AMY, card, APPROVE)

    await converse(world, ZHU, "是", "请撤回退款申请", ticket=ticket)

    assert await world.states() == ["paid", "pending"]


async def test_a_yes_to_the_colleague_who_took_over_answers_no_question_of_ours(world):
    ticket = await converse(world, LINA, "请退款", "算了")
    await world.mention(LIN, f"接管 {ticket.id}")

    await converse(world, LINA, "是", ticket=ticket)

    assert await world.states() == ["pending"]


async def test_a_reissue_does_not_replace_a_newer_request(world):
    await world.propose(LINA, "请退款")
    await world.sql("UPDATE approvals SET expires_at = now()")
    await world.sweep()
    await world.until("SELECT state = 'expired' FROM refunds")
    ((expired,),) = await world.sql("SELECT id FROM refunds")
    await world.propose(LINA, "请退款300元")

    await world.mention(LIN, f"reissue {expired}")

    assert await world.states() == ["expired", "pending"]


async def test_an_unverified_sender_learns_nothing_from_changing_their_mind(world):
    heard = set()
    for name in ("lina", "chenjing", "nobody"):
        ticket = None
        for text in ("请退款", "有消息了吗", "算了", "请撤回退款申请"):
            ticket = await world.write(f"{name}@example.com", text, ticket, verified=False)
        heard.add(tuple(each["text"] for each in ticket.replies))

    (texts,) = heard
    assert "审核" not in texts[-1]
    assert await world.states() == ["withdrawn"]


async def test_never_mind_gets_a_question_and_they_can_ask_again_after_a_withdrawal(world):
    ticket = await converse(world, LINA, "Please refund it", "Never mind")
    assert (outcomes(ticket), await world.states()) == (["proposed", "asked"], ["pending"])

    await converse(world, LINA, "yes", "Wait, I still want it!", "yes", ticket=ticket)

    assert await world.states() == ["withdrawn", "pending"]


async def test_they_hear_why_and_never_what_finance_wrote(world):
    ticket, card = await world.propose(LINA, "请退款")
    await world.click(AMY, card, REJECT, "疑似薅羊毛")
    await converse(world, LINA, "为什么没通过？", ticket=ticket)
    declined = await converse(world, "chenjing@example.com", "我要退款", "为什么不能退？")

    assert "未通过审核" in ticket.replies[-1]["text"]
    assert not any("薅羊毛" in each["text"] for each in ticket.replies)
    assert "月付账单不在退款范围内" in declined.replies[-1]["text"]


async def test_news_is_given_on_a_new_ticket(world):
    await world.propose(*DUPLICATE)
    await world.write(LINA, "转人工")

    waiting = await world.write(DUPLICATE[0], "大概多久能退回来")
    chasing = await world.write(LINA, "有消息了吗")

    assert all(fact in waiting.replies[0]["text"] for fact in ("等待审核", "3 天", "工作日"))
    assert "又提醒了一次" in chasing.replies[0]["text"]


async def test_our_question_outlasts_a_digression_and_a_restart_but_not_a_week(world):
    prompt = await converse(world, ZHU, "我要退款", "发票怎么开？")
    late = await converse(world, ZHU, "我要退款")

    await world.start(SUPPORTPILOT_TODAY="2026-10-20")
    await world.write(ZHU, "第一个", late)
    assert await world.states() == []

    await world.start(SUPPORTPILOT_TODAY="2026-10-19")
    await world.write(ZHU, "the cheaper one", prompt)
    assert await world.sql("SELECT charge_id FROM refunds") == [("INV-202610-0026",)]


async def test_after_two_questions_that_get_nowhere_a_person_takes_over(world):
    ticket = await converse(world, ZHU, "我要退款", "就那个啊", "你看着来")

    assert outcomes(ticket) == ["asked", "asked", "escalated"]


async def test_a_question_to_one_colleague_is_not_answered_by_another(world):
    thread, _ = await world.mention(ZHOU, f"{ZHU} 要退款")

    await world.mention(LIN, "第一个", thread)
    assert await world.states() == []

    await world.mention(ZHOU, "第一个", thread)
    assert await world.states() == ["pending"]


@pytest.mark.parametrize("dies", [False, True])
async def test_the_card_does_not_wait_for_the_prose(model, world, dies):
    may_write = asyncio.Event()

    async def slowly(request):
        await may_write.wait()
        return says("给您添麻烦了。{{1}}")

    model.will_write(slowly, reading=A_DEMAND)
    ticket = await world.sandbox.tickets.write(*DUPLICATE)
    (card,) = await eventually(lambda: world.sandbox.finance, "the card")
    await eventually(lambda: model.writing, "the draft")
    assert (model.purposes, ticket.replies) == (["read", "write"], [])

    await world.sandbox.click(AMY, card, APPROVE)
    if dies:  # as it sends the prose, so the next attempt finds the reply that was held back
        await world.sql("ALTER TABLE turns ADD CHECK (reply !~ '麻烦')")
    may_write.set()
    await world.settle()

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "paid"]
    assert ticket.replies[0]["text"].startswith(
        "已为您提交" if dies else "给您添麻烦了。已为您提交"
    )
