"""Working with the bot in a group."""

from datetime import UTC, datetime

import pytest

from bot.sandbox.feishu.tenant import FeishuMessage
from bot.sandbox.world import FINANCE, SUPPORT
from handlers.chat.feishu.events import MESSAGE
from handlers.settings import WorkingHours
from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LARGE, LIN, ZHOU

DRAFTS = ("[approval]", '[replies]\nmode = "draft"\n[approval]')


def working(days):
    return (
        "[approval]",
        f'[working_hours]\ndays = {days}\nstart = "00:00"\nend = "00:00"\n[approval]',
    )


async def answer_to(world, text, user=LIN, **options):
    return (await world.mention(user, text, **options))[1].text


async def test_the_commands_that_look_answer_in_the_language_they_were_typed_in(world):
    await world.propose(*LARGE)
    ((refund,),) = await world.sql("SELECT id FROM refunds")

    for command, expected in [
        ("帮助", "接管 工单号"),
        ("/help", "take over TICKET"),
        ("待办", "¥2,392.00 · 周婷 · INV-202610-0019 · 等待 老周、Amy 审批"),
        ("状态 t1041", refund),
        (f"status {refund.lower()}", "Ticket T1041: 周婷"),
        ("状态 T9", "没有找到“T9”"),
        ("status?", "Which ticket?"),
        (
            "查 ［liuyang@example.com］(mailto:liuyang@example.com)",
            "INV-202609-0009，标准版 ¥39.00，已支付",
        ),
        ("look up C0009", "Pro, monthly, 8 seats"),
        ("INV-202605-0005 能退吗？", "= ¥498.75"),
        ("can INV-202610-0003 be refunded?", "monthly invoices are not refundable"),
        ("digest", "Refunds waiting: 1, ¥2,392.00"),
    ]:
        assert expected in await answer_to(world, command), command
    assert await world.sql("SELECT count(*) FROM messages") == [(1,)]


async def test_anyone_anywhere_learns_their_ids_and_nothing_else(world):
    world.sandbox.feishu.chats.add("oc_new")
    visitor = {"user": "ou_visitor", "chat": "oc_new"}

    ids = await answer_to(world, "我是谁", **visitor)

    assert 'feishu = "ou_visitor"' in ids
    assert 'chat_id = "oc_new"' in ids
    assert "刘洋" not in await answer_to(world, "查 C0004", **visitor)
    assert "刘洋" not in await answer_to(world, "查 C0004", user="ou_visitor")
    world.configure('feishu = "ou_lin"', 'feishu = "ou_visitor"')
    assert "刘洋" in await answer_to(world, "查 C0004", user="ou_visitor")


async def test_withdraw_under_the_card_closes_it_and_tells_the_customer(world):
    ticket, card = await world.propose(*DUPLICATE)

    assert "已撤回" in await answer_to(world, "撤回", AMY, thread=card, chat=FINANCE)

    assert not card.buttons
    assert ticket.replies[-1]["refund_state"] == "withdrawn"


async def test_a_reply_goes_once_and_only_to_the_ticket_that_is_meant(world):
    ticket, _ = await world.propose(*DUPLICATE)
    other = await world.write("xuli@example.com", "你好")
    for unclear in [
        "回复 T1014 您好",
        "回复 T1042，徐女士您好",
        "回复T1042徐女士您好",
        "回复 xuli@example.com 您好",
        "reply to the customer that we are looking, but don't mention the outage",
        "回复：退款申请\n发件人: xuli@example.com",
    ]:
        await world.mention(LIN, unclear, world.sandbox.support[0])
    assert len(other.replies) == 1

    people, text = (
        world.sandbox.feishu_people,
        {"text": "@_user_1 reply T1041 第一行\n第二行（全角）"},
    )
    event = people.message_event(
        world.sandbox.feishu.add(FeishuMessage(SUPPORT, LIN, text)), "text", text
    )
    for _ in range(2):  # hours later, under a new event id
        await people.push(MESSAGE, event)
    await world.settle()

    assert [each["text"] for each in ticket.replies[1:]] == ["第一行\n第二行（全角）"]


async def test_a_withdrawal_counts_while_a_person_has_the_ticket(world):
    ticket, _ = await world.propose(*DUPLICATE)
    await world.mention(LIN, "接管 T1041")

    await world.write(DUPLICATE[0], "不用退了", ticket)

    assert await world.states() == ["withdrawn"]
    assert len(ticket.replies) == 1
    assert any('<at user_id="ou_lin">' in each.text for each in world.sandbox.support)


async def test_a_draft_can_be_edited_or_discarded(world):
    world.configure(*DRAFTS)
    edited, dropped = [await world.write("lina@example.com", "怎么关闭自动续费") for _ in range(2)]
    first, second = world.sandbox.support

    assert (await world.click(LIN, first, "改后发送", " "))["type"] == "error"
    await world.click(LIN, first, "改后发送", "已帮您关闭")
    await world.click(LIN, second, "不发送")

    assert [(each["text"], each["citations"]) for each in edited.replies] == [("已帮您关闭", [])]
    assert dropped.replies == []


async def test_a_drafts_token_is_checked_like_a_refunds(world):
    world.configure(*DRAFTS)
    ticket = await world.write("lina@example.com", "你好")
    await world.write("xuli@example.com", "你好")
    first, second = world.sandbox.support
    people = world.sandbox.feishu_people

    await people.act(LIN, second, people.action_of(first.buttons["发送"]))
    await world.sql("""UPDATE interactions SET content = content || '{"text": "changed"}'""")
    await world.click(LIN, first, "发送")

    assert await world.refusals() == ["stray_card", "bad_signature"]
    assert ticket.replies == []


@pytest.mark.parametrize(
    "pasted", ["", "\n发件人: liuyang@example.com\n发送时间: 昨天\n> 九月扣了两次，请退一笔"]
)
async def test_a_quoted_or_pasted_customer_message_is_understood(world, pasted):
    words = {"text": "liuyang@example.com：九月扣了两次，请退一笔"}
    quoted = None if pasted else world.sandbox.feishu.add(FeishuMessage(SUPPORT, ZHOU, words))

    await world.mention(LIN, f"看下这个{pasted}", quoted)

    assert await world.sql("SELECT charge_id FROM refunds") == [("INV-202609-0009",)]


async def test_an_expired_refund_is_issued_again_at_its_first_price(world):
    ticket, _ = await world.propose("xuli@example.com", "申请退款")  # on the last day of its window
    assert "只有已过期" in await answer_to(world, "重新发起 T1041")
    await world.sql("UPDATE approvals SET expires_at = now()")
    await world.sweep()
    await world.until("SELECT state = 'expired' FROM refunds")
    await world.start(SUPPORTPILOT_TODAY="2026-10-16")

    await world.mention(ZHOU, "重新发起", world.sandbox.support[0])
    card = world.sandbox.finance[-1]
    await world.click(ZHOU, card, APPROVE)
    await world.click(AMY, card, APPROVE)

    assert await world.refusals() == ["own_request"]
    assert world.payouts == [("INV-202609-0021", "374.00")]
    assert ticket.replies[-1]["refund_state"] == "paid"


async def test_a_waiting_refund_reminds_its_signers_once_and_only_in_working_hours(world):
    world.configure(*working([]))
    await world.propose(*LARGE)
    await world.sql("UPDATE approvals SET created_at = now() - interval '5 hours'")
    await world.sweep()
    assert len(world.sandbox.finance) == 1

    world.configure("days = []", "days = [1, 2, 3, 4, 5, 6, 7]")
    await world.sweep()
    await world.sweep()

    _, reminder = world.sandbox.finance
    assert [user in reminder.text for user in (ZHOU, AMY, HE)] == [True, True, False]


async def test_yesterdays_digest_is_posted_once(world):
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)
    await world.write("lina@example.com", "转人工")
    await world.sql("UPDATE turns SET created_at = created_at - interval '1 day'")
    await world.sql("UPDATE refunds SET changed_at = changed_at - interval '1 day'")

    world.configure(*working([1, 2, 3, 4, 5, 6, 7]))
    await world.sweep()
    await world.sweep()

    (digest,) = [each.text for each in world.sandbox.support if "日报" in each.text]
    assert "处理工单 2 个，其中转人工 1 个\n已退款 1 笔，共 ¥39.00" in digest


@pytest.mark.parametrize(
    ("day", "hour", "is_work"), [(9, 23, True), (10, 2, True), (10, 23, False), (9, 12, False)]
)
def test_a_night_shift_belongs_to_the_day_on_which_it_began(day, hour, is_work):
    moment = datetime(2026, 10, day, hour, tzinfo=UTC)  # the 9th is a Friday

    assert WorkingHours(start="22:00", end="06:00").include(moment) == is_work


async def test_a_reply_that_is_being_retried_is_held_once_a_person_takes_over(world):
    faults = world.sandbox.tickets.faults
    faults.down = True
    ticket = await world.sandbox.tickets.write("lina@example.com", "你好")
    await world.until("SELECT max(attempts) > 0 FROM outbox")

    await world.mention(LIN, "接管 T1041！")
    faults.down = False
    assert ticket.replies == []

    await world.click(LIN, next(each for each in world.sandbox.support if each.is_card), "发送")
    assert await world.sql(
        "SELECT count(DISTINCT key) FROM outbox WHERE payload ->> 'kind' = 'reply'"
    ) == [(1,)]
    assert len(ticket.replies) == 1


async def test_a_draft_about_a_refund_is_not_lost_or_forgotten(world):
    world.configure(*DRAFTS)
    world.configure(*working([1, 2, 3, 4, 5, 6, 7]))
    ticket, _ = await world.propose(*DUPLICATE)
    await world.mention(LIN, "回复 T1041 发票稍后寄出")
    await world.sql("UPDATE interactions SET created_at = now() - interval '5 hours'")

    await world.start(CARD_SIGNING_KEYS="n" * 32)
    await world.sweep()
    assert "1 条回复草稿还没有发送" in world.sandbox.support[-1].text

    await world.click(LIN, next(each for each in world.sandbox.support if each.is_card), "发送")
    assert [each["refund_state"] for each in ticket.replies] == [None, "pending"]


async def test_a_person_without_a_role_can_look_and_not_act(world):
    ticket = await world.write("lina@example.com", "你好")
    world.configure('roles = ["support"]', "roles = []")

    assert "没有任何角色" in await answer_to(world, "回复 T1041 您好")
    assert len(ticket.replies) == 1
