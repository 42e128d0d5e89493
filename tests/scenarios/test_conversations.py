"""Tickets of more than one message, and tickets that begin in a group."""

from bot.sandbox.world import FINANCE
from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN, REJECT


async def test_another_customers_invoice_looks_like_one_that_does_not_exist(world):
    theirs = await world.write("sunhao@example.com", "请退款 INV-202610-0004")
    nobodys = await world.write("sunhao@example.com", "请退款 INV-202610-9999")

    assert theirs.replies[0]["text"] == nobodys.replies[0]["text"]
    assert theirs.replies[0]["outcome"] == "asked"
    assert await world.states() == []


async def test_an_unverified_sender_reads_the_same_whatever_the_account_holds(world):
    addresses = ["liuyang", "zhulin", "chenjing", "nobody"]
    tickets = [
        await world.write(f"{name}@example.com", "我要退款", verified=False) for name in addresses
    ]
    await world.click(AMY, world.sandbox.finance[0], APPROVE)

    assert len({ticket.replies[0]["text"] for ticket in tickets}) == 1
    assert not any(map(str.isdigit, tickets[0].replies[1]["text"]))


async def test_the_second_one_answers_our_question(world):
    ticket = await world.write("zhulin@example.com", "我想退一个套餐")
    assert "2. INV-202610-0026，标准版" in ticket.replies[0]["text"]

    await world.write("zhulin@example.com", "第二个", ticket)

    assert await world.sql("SELECT charge_id, customer_words FROM refunds") == [
        ("INV-202610-0026", "我想退一个套餐\n第二个")
    ]


async def test_our_question_does_not_cost_the_customer_their_deadline(world):
    await world.start(SUPPORTPILOT_TODAY="2026-10-20")
    ticket = await world.write("zhulin@example.com", "我想退一个套餐")

    await world.start(SUPPORTPILOT_TODAY="2026-10-21")
    await world.write("zhulin@example.com", "专业版", ticket)

    assert await world.sql("SELECT rule FROM refunds") == [("annual_first_14_days",)]


async def test_a_double_charge_that_is_only_reported_is_offered_first(world):
    ticket = await world.write("liuyang@example.com", "九月是不是扣了两次？")
    assert await world.states() == []

    await world.write("liuyang@example.com", "好的", ticket)
    assert await world.states() == ["pending"]


async def test_follow_ups_are_answered_while_the_refund_waits(world):
    ticket, card = await world.propose(*DUPLICATE)

    await world.write(DUPLICATE[0], "any news?", ticket)
    await world.write(DUPLICATE[0], "算了，不用退了", ticket)

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "pending", "withdrawn"]
    assert ticket.replies[1]["text"].endswith("takes up to 3 days from the request.")
    assert card.text.startswith("已撤回")
    assert not card.buttons
    assert await world.sql("SELECT count(*) FROM checkpoints") == [(0,)]


async def test_everything_else_reaches_the_support_group(world):
    ticket = await world.write("zhangwei@example.com", "你们招前端吗")

    assert ticket.replies[0]["outcome"] == "escalated"
    (card,) = world.sandbox.support
    assert card.text.startswith("需要人工处理 · 工单 T1041\n张伟 · 青禾餐饮 · C0001")
    assert "你们招前端吗" in card.text


async def test_a_ticket_that_began_as_a_mention_is_answered_in_its_thread_alone(world):
    mention, _ = await world.mention(LIN, "liuyang@example.com 说九月扣了两次，帮他退一笔")
    (card,) = world.sandbox.finance
    assert "小林 代客户提出" in card.text

    await world.click(AMY, card, REJECT, "已线下处理")

    assert [each.root_id for each in world.sandbox.support[1:]] == [mention.id] * 2
    assert "已线下处理" in world.sandbox.support[-1].text
    assert world.sandbox.tickets.tickets == {}


async def test_a_thread_keeps_its_request_and_its_customer(world):
    mention, answer = await world.mention(LIN, "帮客户退一下款")
    assert "没能确定是哪位客户" in answer.text

    _, answer = await world.mention(LIN, "C0015", mention)
    assert "朱琳 有多笔账单可退" in answer.text

    await world.mention(LIN, "1", mention)
    assert await world.sql(
        "SELECT charge_id, requester_names FROM refunds JOIN approvals USING (id)"
    ) == [("INV-202610-0025", ["小林"])]


async def test_a_customers_thread_cannot_be_turned_to_another_customer(world):
    ticket, _ = await world.propose(*DUPLICATE)

    _, answer = await world.mention(LIN, "请退款 INV-202610-0004", world.sandbox.support[0])

    await world.mention(LIN, "抱歉发错了", world.sandbox.support[0])

    assert "另一位客户" in answer.text
    assert await world.states() == ["pending"]
    assert len(ticket.replies) == 1


async def test_strangers_and_unknown_groups_get_no_customer_data(world):
    world.sandbox.feishu.chats.add("oc_lunch")
    request = "liuyang@example.com 扣了两次，帮他退一笔"

    _, to_stranger = await world.mention("ou_visitor", request, chat=FINANCE)
    _, in_lunch = await world.mention(LIN, request, chat="oc_lunch")

    assert "你的 ID 是 ou_visitor" in to_stranger.text
    assert "群 ID 是 oc_lunch" in in_lunch.text
    assert await world.sql("SELECT count(*) FROM tickets") == [(0,)]


async def test_a_request_for_an_unknown_customer_does_not_fall_on_the_threads_own(world):
    thread, _ = await world.mention(LIN, "lina@example.com 什么时候到期")

    await world.mention(LIN, "nobody@example.com 要退款", thread)
    await world.mention(LIN, "抱歉发错了", thread)

    assert await world.states() == []


async def test_staff_who_pass_on_an_unverified_request_do_not_verify_it(world):
    world.configure('auto_up_to = "0"', 'auto_up_to = "100"')
    await world.write("liuyang@example.com", "转人工", verified=False)
    (handover,) = world.sandbox.support

    await world.mention(LIN, "帮他退一笔", handover)

    assert await world.states() == ["pending"]
    assert all("身份未经验证" in card.text for card in (handover, *world.sandbox.finance))


async def test_a_second_sender_on_a_ticket_has_nothing_of_theirs_said_on_it(world):
    ticket = await world.write("lina@example.com", "你好")

    await world.write(*DUPLICATE, ticket)

    assert ticket.replies[1]["outcome"] == "escalated"
    assert await world.states() == []


async def test_a_withdrawal_is_never_swallowed_or_misapplied(world):
    ticket, _ = await world.propose(*DUPLICATE)

    await world.write(DUPLICATE[0], "INV-202601-0001 不用退了", ticket)
    assert ticket.replies[-1]["outcome"] == "escalated"
    assert await world.states() == ["pending"]

    other = await world.write(DUPLICATE[0], "INV-202609-0008 不用退了")  # the original of the pair
    assert [each["refund_state"] for each in other.replies] == ["withdrawn"]
    assert ticket.replies[-1]["refund_state"] == "withdrawn"


async def test_the_customer_hears_when_staff_withdraw_their_request(world):
    ticket, _ = await world.propose(*DUPLICATE)

    await world.mention(LIN, "撤回退款申请", world.sandbox.support[0])

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "withdrawn"]


async def test_every_ticket_that_asked_hears_the_outcome(world):
    await world.mention(LIN, "liuyang@example.com 扣了两次，帮他退一笔")
    ticket = await world.write(*DUPLICATE)

    await world.click(AMY, world.sandbox.finance[0], APPROVE)

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "paid"]


async def test_a_long_ticket_number_is_not_taken_for_a_card_number(world):
    await world.sandbox.tickets.write(*DUPLICATE, "20261012000123")
    await world.settle()

    assert "工单 20261012000123" in world.sandbox.finance[0].text
