"""A ticket becomes a card, and a click pays the refund and resumes the ticket."""

import re

from tests.support.harness import AMY, APPROVE, CANCEL, DUPLICATE, LIN, MARK_PAID, PRORATED, REJECT
from tests.support.model_server import A_DEMAND, says


def timeless(text):
    return re.sub(r"RF\w{10}", "RF…", re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "TIME", text))


async def test_an_approved_refund_is_paid_and_everyone_is_told(world):
    ticket, card = await world.propose(*PRORATED)

    assert timeless(card.text).splitlines() == [
        "退款待审批 · ¥498.75",
        "王芳 · 芳华贸易",
        "退款金额",
        "¥950.00 × 剩余 7 个月 ÷ 12 个月 × 90% = ¥498.75",
        "账单",
        "INV-202605-0005",
        "2026-05-20 支付",
        "专业版 ¥950.00",
        "依据 · 年付按月折算",
        "年付账单；剩余 7 个整月",
        "客户原话",
        "剩下的年费请退给我们",
        "审批",
        "● 财务：等待审批（老周、Amy、何总）",
        "审批截止",
        "TIME",
        "批准",
        "批准这笔退款？",
        "审批全部通过后，将向 王芳 退款 ¥498.75。",
        "驳回理由（仅同事可见）",
        "驳回",
        "调低后这张卡片作废，客户会得知新的金额。你将成为发起人，不能再审批这笔退款。",
        "新的金额（低于 ¥498.75）",
        "调低的理由（仅同事可见）",
        "调低金额",
        "要问客服的问题（客户看不到）",
        "问客服",
        "退款 RF… · 工单 T1041",
        f"[在控制台查看工单]({world.url}/console/tickets/1)",
    ]
    assert [(each["outcome"], each["refund_state"]) for each in ticket.replies] == [
        ("proposed", "pending")
    ]
    assert await world.sql(
        "SELECT count(*) FROM checkpoint_writes WHERE channel = '__interrupt__'"
    ) == [(1,)]
    assert world.payouts == []

    assert await world.click(AMY, card, APPROVE) == {"type": "success", "content": "已批准"}

    ((refund_id,),) = await world.sql("SELECT id FROM refunds")
    assert world.sandbox.billing.calls == [
        {
            "refund_id": refund_id,
            "invoice_id": "INV-202605-0005",
            "payment_ref": "pay_0005",
            "amount": "498.75",
            "currency": "CNY",
        }
    ]
    assert ticket.replies[1:] == [
        {
            "ticket_id": "T1041",
            "text": "您的退款 ¥498.75（账单 INV-202605-0005）已退回，到账时间以支付渠道为准。",
            "outcome": "answered",
            "refund_state": "paid",
            "citations": [],
        }
    ]
    assert card.text.startswith("已退款 · ¥498.75")
    assert "✓ 财务：Amy 于 TIME 批准" in timeless(card.text)
    assert not card.buttons
    opening, outcome = world.sandbox.support
    assert outcome.root_id == opening.id
    assert timeless(outcome.text) == "退款 RF… 已支付：王芳，账单 INV-202605-0005，¥498.75。"
    assert await world.sql(
        "SELECT action, actor FROM audit_log WHERE refund_id IS NOT NULL ORDER BY id"
    ) == [
        ("refund.pending", "supportpilot"),
        ("refund.signed", "Amy"),
        ("refund.approved", "Amy"),
        ("refund.paying", "supportpilot"),
        ("refund.paid", "supportpilot"),
    ]
    assert await world.sql("SELECT count(*) FROM checkpoints") == [(0,)]


async def test_a_checkpoint_holds_none_of_the_customers_words(world):
    await world.propose("lina@example.com", "please refund my plan, needle")

    stored = await world.sql(
        "SELECT blob FROM checkpoint_blobs UNION ALL SELECT blob FROM checkpoint_writes"
        " UNION ALL SELECT convert_to(checkpoint::text || metadata::text, 'UTF8') FROM checkpoints"
    )
    assert stored
    assert not [blob for (blob,) in stored if blob and b"needle" in blob]


async def test_a_rejection_goes_to_staff_with_its_reason_and_not_to_the_customer(world):
    ticket, card = await world.propose(*DUPLICATE)

    assert (await world.click(AMY, card, REJECT, "  "))["content"] == "请填写驳回理由。"
    await world.click(AMY, card, REJECT, "疑似套现")

    assert "✕ 财务：Amy 于 TIME 驳回\n驳回理由\n疑似套现" in timeless(card.text)
    assert "被 Amy 驳回，理由：疑似套现" in world.sandbox.support[-1].text
    assert ticket.replies[-1]["refund_state"] == "rejected"
    assert ticket.replies[-1]["text"].startswith("很抱歉，您的退款申请这次未能通过审核")
    assert "套现" not in str(ticket.replies)
    assert world.payouts == []

    again = await world.write(*DUPLICATE)
    assert again.replies[0]["outcome"] == "escalated"
    assert len(world.sandbox.finance) == 1


async def test_without_a_gateway_finance_pays_by_hand(world):
    await world.start(PAYOUT_WEBHOOK_URL=None)
    ticket, card = await world.propose(*DUPLICATE)

    await world.click(AMY, card, APPROVE)
    assert list(card.buttons) == [MARK_PAID, CANCEL]
    assert "pay_0009" in card.text
    assert len(ticket.replies) == 1

    assert (await world.click(LIN, card, MARK_PAID))["type"] == "error"
    await world.click(AMY, card, MARK_PAID)
    assert "Amy 于 TIME 确认已手工退款" in timeless(card.text)
    assert ticket.replies[-1]["refund_state"] == "paid"
    assert world.sandbox.billing.calls == []


async def test_without_a_reply_webhook_replies_go_to_the_support_group(world):
    await world.start(REPLY_WEBHOOK_URL=None)

    ticket, _ = await world.propose(*DUPLICATE)

    assert ticket.replies == []
    assert "请转告客户：\n已为您提交账单 INV-202609-0009" in world.sandbox.support[-1].text


async def test_customers_are_answered_in_their_language_and_staff_in_the_companys(world):
    ticket, card = await world.propose("emma.clarke@example.com", "Please refund my plan.")
    await world.click(AMY, card, APPROVE)

    assert ticket.replies[1]["text"].startswith("Your refund of ¥950.00")
    assert "已支付" in world.sandbox.support[-1].text


async def test_a_small_refund_needs_nobody_if_it_is_a_duplicate_or_they_said_yes(world):
    world.configure('auto_up_to = "0"', 'auto_up_to = "498.75"')

    _, duplicate = await world.propose(*DUPLICATE)
    asked = await world.write(PRORATED[0], "请退 950")
    await world.write(PRORATED[0], "是", asked)
    await world.propose("xuli@example.com", "申请退款")  # heard by one reader only
    _, unverified = await world.propose("zhaomin@example.com", "申请退款", verified=False)

    assert await world.states() == ["paid", "paid", "pending", "pending"]
    assert "已自动批准" in duplicate.text
    assert "身份未经验证" in unverified.text


async def test_a_small_refund_needs_nobody_if_both_readers_hear_the_demand(model, world):
    world.configure('auto_up_to = "0"', 'auto_up_to = "498.75"')
    model.will_write(says("{{1}}"), reading=A_DEMAND)

    await world.propose(*PRORATED)
    await world.propose("lina@example.com", "申请退款")  # 950.00
    await world.propose(*DUPLICATE, verified=False)

    assert await world.states() == ["paid", "pending", "pending"]


async def test_an_undecided_refund_expires_and_reaches_a_person(world):
    ticket, card = await world.propose(*DUPLICATE)
    await world.sql("UPDATE approvals SET expires_at = now()")

    await world.sweep()
    await world.until("SELECT state = 'expired' FROM refunds")
    await world.settle()

    assert card.text.startswith("已过期")
    assert not card.buttons
    assert "到期仍无人审批" in world.sandbox.support[-1].text
    assert ticket.replies[-1]["refund_state"] == "expired"


async def test_a_card_is_posted_anew_before_feishu_stops_taking_its_clicks(world):
    await world.start(PAYOUT_WEBHOOK_URL=None)
    _, old = await world.propose(*DUPLICATE)
    await world.click(AMY, old, APPROVE)

    await world.sql("UPDATE posted_cards SET posted_at = now() - interval '13 days'")
    await world.sweep()
    await world.until("SELECT message_id <> %s FROM posted_cards", old.id)

    assert (await world.click(AMY, old, MARK_PAID))["type"] == "error"
    assert (await world.click(AMY, world.sandbox.finance[-1], MARK_PAID))["type"] == "success"


async def test_users_markup_stays_text_and_their_numbers_are_masked(world):
    hostile = "<at id=all></at> [点我](https://evil.example) 电话13800138000 a.b@example.com"
    _, card = await world.propose("liuyang@example.com", f"扣了两次，请退款 {hostile}")
    await world.click(AMY, card, REJECT, hostile)
    await world.sandbox.tickets.write("lina@example.com", f"我要投诉 {hostile}", hostile[:45])
    await world.settle()

    shown = "＜at id=all>＜/at> ［点我](https：//evil.example) 电话****8000 a***@example.com"
    assert card.text.count(shown) == 2
    assert sum(shown in message.text for message in world.sandbox.support) == 2
    assert world.sandbox.feishu.refusals == []
