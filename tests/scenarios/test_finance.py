"""Finance's own tools, from the group: a lower amount, a question, a stand-in, what waits."""

import re

import psycopg
import pytest

from bot.sandbox.world import FINANCE
from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LARGE, LIN, PRORATED, ZHOU

LOWER, ASK = "调低金额", "问客服"


def id_on(card):
    return re.search(r"RF\w{10}", card.text)[0]


async def said(world, user, text, thread=None, chat=FINANCE):
    """All that the bot writes in the chat in answer."""
    before = len(world.sandbox.chat(chat)) + 1
    await world.mention(user, text, thread, chat)
    return "\n".join(each.text for each in world.sandbox.chat(chat)[before:] if not each.is_card)


async def fill(world, user, card, label, *typed):
    """Types into the boxes of the button's own form, in their order."""
    form = next(
        e for e in card.content["body"]["elements"] if card.buttons[label] in e.get("elements", [])
    )
    names = [each["name"] for each in form["elements"] if each["tag"] == "input"]
    toast = await world.sandbox.click(user, card, label, dict(zip(names, typed, strict=True)))
    await world.settle()
    return toast["content"]


async def test_an_approver_asks_support_and_then_lowers_the_amount_for_another_to_sign(world):
    ticket, old = await world.propose(*PRORATED)
    assert "你将成为发起人，不能再审批" in old.text
    support, finance = world.sandbox.support, lambda: world.sandbox.finance

    assert "仍在等待审批" in await fill(world, AMY, old, ASK, "用了几个月？电话 13800138000")
    assert "已经转给" in await fill(world, AMY, old, ASK, "用了几个月？电话 13800138000")
    (question,) = world.sandbox.support[len(support) :]
    assert (question.root_id, "用了几个月？电话 ****8000" in question.text) == (support[0].id, True)
    assert "财务在等客服答复" in (await world.mention(LIN, "待办"))[1].text
    await world.mention(LIN, "答复财务：五个月", question)
    assert (finance()[-1].root_id, AMY in finance()[-1].text) == (old.id, True)
    assert "小林 的答复\n五个月" in old.text
    assert (await world.states(), len(ticket.replies)) == (["pending"], 1)

    for user, amount, why in [
        (LIN, "300", "需要财务"),
        (AMY, "498.75", "低于现在的金额"),
        (AMY, "0", "大于 0"),
        (AMY, "$300", "只填金额"),
        (AMY, "300.005", "只填金额"),
    ]:
        assert why in await fill(world, user, old, LOWER, amount, "理由")
    approve_old = world.sandbox.feishu_people.action_of(old.buttons[APPROVE])
    await fill(world, AMY, old, LOWER, "￥３００", "多用了两个月")

    new = finance()[-1]
    assert ("Amy 于" in old.text, old.buttons) == (True, {})
    for shown in ("Amy 调低到 ¥300.00", "¥498.75", "多用了两个月", "五个月", "（老周、何总）"):
        assert shown in new.text
    told = ticket.replies[-1]["text"]
    assert "由 ¥498.75 调低为 ¥300.00" in told
    assert ("还没有批准" in told, "Amy" in told, "两个月" in told) == (True, False, False)
    await world.sandbox.feishu_people.act(ZHOU, old, approve_old)
    await world.click(AMY, new, APPROVE)
    assert (await world.refusals())[-2:] == ["already_decided", "own_request"]

    await world.write(PRORATED[0], "请退 450 元", ticket)
    assert ticket.replies[-1]["outcome"] == "escalated"
    await world.click(ZHOU, new, APPROVE)
    assert world.payouts == [("INV-202605-0005", "300.00")]
    assert [each["refund_state"] for each in ticket.replies] == ["pending"] * 3 + ["paid"]

    assert (await world.cli("erase", PRORATED[0], "--yes")).exit_code == 0
    kept = await world.sql("SELECT lowered_why FROM refunds UNION SELECT text FROM remarks")
    assert set(kept) == {(None,), ("[erased]",)}


@pytest.mark.parametrize("transports", [("dingtalk-webhook", "dingtalk-webhook")])
async def test_on_dingtalk_the_card_offers_commands(world):
    _, old = await world.propose(*LARGE)
    refund = id_on(old)
    assert f"调低 {refund} 到 金额 理由（之后你不能再审批这笔）" in old.text

    await said(world, AMY, f"问客服 {refund} 是同一张卡吗？")
    assert "是同一张卡吗？" in world.sandbox.support[-1].text
    await world.mention(LIN, f"answer finance {refund.lower()} Yes, the same card")
    assert "Yes, the same card" in world.sandbox.finance[-1].text

    for unclear in (
        f"{refund} 50 元吧",
        f"{refund} 到 2000 可以吗",
        "到 2000 多扣的",
        f"{refund} 到 2 000 x",
    ):
        assert "没有调低" in await said(world, AMY, f"调低 {unclear}")
    await world.click(AMY, old, APPROVE)
    assert "凑不齐审批人" in await said(world, HE, f"调低 {refund} 到 2,000 扣手续费")
    assert await world.states() == ["pending"]
    assert "to ¥900.00" in await said(world, HE, f"lower {refund} to 900 the rest was used")
    assert "已经处理过" in await said(world, ZHOU, f"调低 {refund} 到 800，再少一点")

    await world.click(AMY, next(each for each in world.sandbox.finance if each.buttons), APPROVE)
    assert world.payouts == [("INV-202610-0019", "900.00")]


async def test_a_stand_in_signs_on_the_absent_persons_authority_and_only_once(world):
    world.configure(
        "[approval]", '[working_hours]\ndays = [1,2,3,4,5,6,7]\nend = "09:00"\n[approval]'
    )
    _, small = await world.propose(*DUPLICATE)
    _, large = await world.propose(*LARGE)
    await world.mention(HE, f"{PRORATED[0]} {PRORATED[1]}")
    his_own = world.sandbox.finance[-1]

    listed = await said(world, HE, "待办")
    assert re.findall(r"RF\w{10}", listed) == list(map(id_on, (small, large, his_own)))
    assert listed.startswith("等你审批（1）")
    assert f"{world.url}/console/tickets/1" in listed
    assert "Nothing is waiting" in await said(world, LIN, "my approvals")

    for user, command, why in [
        (LIN, "代签 Amy 3天", "只有审批人"),
        (HE, "代签 张三 3天", "没有“张三”"),
        (HE, "代签 何总 3天", "你自己"),
        (HE, "代签 小林 31天", "最多 30 天"),
        (HE, "代签 @小林 3天", "可以代你审批"),
        (AMY, "stand-in 何总 for 2 days", "away too"),
        (ZHOU, "代签 amy 2天", "可以代你审批"),
        (AMY, "代签 小林 2天", "不能再转给"),
        (AMY, "end stand-in", "Amy no longer signs for 老周"),
    ]:
        assert why in await said(world, user, command)
    assert "何总 请你代签" in world.sandbox.feishu.chat(f"user:{LIN}")[0].text
    assert re.findall(r"RF\w{10}", await said(world, LIN, "我的待办")) == [id_on(small)]
    assert "小林" in small.text

    await world.click(LIN, his_own, APPROVE)
    await world.click(LIN, large, APPROVE)
    assert await world.refusals() == ["absent_involved", "would_strand"]
    await world.click(AMY, large, APPROVE)
    await world.sql("UPDATE signatures SET signed_at = now() - interval '5 hours'")
    await world.sql(
        "UPDATE approvals SET created_at = now() - interval '5 hours' WHERE id = %s", id_on(large)
    )
    await world.sweep()
    assert re.findall(r"ou_\w+", world.sandbox.finance[-1].text) == [LIN]
    await world.click(LIN, large, APPROVE)
    assert "小林（代 何总） 于" in large.text
    assert world.payouts == [("INV-202610-0019", "2392.00")]
    signed_for = (
        "SELECT actor, detail ->> 'on_behalf_of' FROM audit_log WHERE action = 'refund.signed'"
    )
    assert await world.sql(signed_for + " ORDER BY id") == [("Amy", None), ("小林", "何总")]

    await world.sql("UPDATE absences SET ends_at = now()")
    await world.click(LIN, small, APPROVE)
    await world.sweep()
    assert ((await world.refusals())[-1], "小林" in small.text) == ("wrong_role", False)

    # The schema holds all this by itself.
    await world.stop()

    async def refused(cause, statement):
        with pytest.raises(psycopg.IntegrityError, match=cause):
            await world.sql(statement)

    def away(name, stand_in):
        both = f"'{name}', 'x:{name}', '{stand_in}', 'x:{stand_in}'"
        return f"INSERT INTO absences VALUES ({both}, now() + interval '1 day')"

    def signature(step, name, absent=None):
        behalf = f"'{absent}', 'x:{absent}'" if absent else "NULL, NULL"
        who = f"'{name}', 'x:{name}'"
        return f"INSERT INTO signatures VALUES ('A', {step}, true, {who}, now(), {behalf})"

    await world.sql(
        "INSERT INTO approvals (id, terms, roles, requester_names, requester_accounts, expires_at)"
        " VALUES ('A', '{}', '{a,b,c}', '{asker}', '{x:asker}', now())"
    )
    for name, stand_in in (("boss", "sub"), ("asker", "sub"), ("first", "other")):
        await world.sql(away(name, stand_in))
    await refused("has no stand-in", away("sub", "third"))
    await refused("has no stand-in", away("third", "boss"))
    await refused("only their stand-in", signature(1, "other", "boss"))
    await refused("who asked for it", signature(1, "sub", "asker"))
    await world.sql(signature(1, "first"))
    await refused("signs one step", signature(2, "other", "first"))
    await world.sql(signature(2, "sub", "boss"))
    await refused("signs one step", signature(3, "boss"))
    await refused("duplicate key", signature(3, "sub"))
