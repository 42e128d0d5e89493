"""A bad day, in small: three messages a minute are all that the group takes."""

import asyncio
import re

import pytest

from bot.runtime.services import open_services
from bot.runtime.worker import working
from bot.sandbox.chat import BOT
from tests.support.console import link_on, signed_in, tickets_listed
from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN, ZHOU

OUTAGE = ("系统崩了，页面打不开，转人工", "页面打不开，系统崩了！转人工")
FIXED = "故障已经恢复，给您添麻烦了。"


async def start(world, more=""):
    world.configure("[approval]", f"{more}\n[rates]\ngroup_messages_per_minute = 3\n[approval]")
    await world.start()


async def complain(world, count):
    write = world.sandbox.tickets.write
    tickets = await asyncio.gather(
        *(write(f"user{n}@example.com", OUTAGE[n % 2]) for n in range(count))
    )
    await world.settle()
    return tickets


def cards(world, title):
    return [each for each in world.sandbox.support if each.is_card and title in each.text[:30]]


def times_told(ticket):
    return sum(each["text"] == FIXED for each in ticket.replies)


async def test_a_burst_is_one_incident_whose_reply_reaches_each_waiting_ticket_once(stopped_world):
    world = stopped_world
    await start(world)
    async with open_services(world.env) as services, working(services):  # a second worker
        tickets = await complain(world, 9)
    odd = await world.write("lina@example.com", "合同盖章的事，转人工")
    refund, _ = await world.propose(*DUPLICATE)

    (incident,), (digest,) = cards(world, "集中反馈"), cards(world, "已合并")
    assert len(world.sandbox.support) <= 3 + 2
    assert "9 个相似工单" in incident.text
    assert all(each in incident.text for each in OUTAGE)
    assert all(each in digest.text for each in ("2 个工单", "合同盖章", "¥39.00"))
    async with signed_in(world.url, (await world.cli("console", "Amy")).stdout.strip()) as console:
        assert len(await tickets_listed(console)) == 11
        assert set(await tickets_listed(console, link_on(incident))) == {t.id for t in tickets}
        assert await tickets_listed(console, link_on(digest)) == [refund.id, odd.id]

    await world.click(LIN, digest, "展开 5 条")
    assert "我来处理" in cards(world, f"工单 {odd.id}")[0].buttons
    assert any(not each.is_card and "¥39.00" in each.text for each in world.sandbox.support)
    assert not digest.buttons

    await world.mention(ZHOU, f"接管 {tickets[0].id}")
    for user, text in (("ou_stranger", FIXED), (LIN, " ")):
        assert (await world.click(user, incident, "统一回复", text))["type"] == "error"
    for _ in range(2):
        await world.click(LIN, incident, "统一回复", FIXED)
    first, second = cards(world, "统一回复 ·")
    assert FIXED in first.text
    assert not any(map(times_told, tickets))

    await world.mention(ZHOU, f"接管 {tickets[1].id}")
    await world.mention(ZHOU, f"回复 {tickets[2].id} 请稍等")
    late = await world.write("late@example.com", OUTAGE[0])
    await world.start(worker=False)
    send = "发给 8 位客户"
    assert (await world.sandbox.click("ou_stranger", first, send))["type"] == "error"
    toasts = await asyncio.gather(*(world.sandbox.click(LIN, first, send) for _ in range(2)))
    assert sorted(each["type"] for each in toasts) == ["info", "success"]
    await world.sandbox.click(ZHOU, second, send)
    await world.start()
    await world.settle()

    assert [times_told(each) for each in (*tickets, late, odd)] == [0] * 3 + [1] * 6 + [0] * 2
    assert "已回复 6 个工单，跳过了 2 个" in first.text
    assert "已回复 0 个工单" in second.text
    assert all(each in incident.text for each in ("10 个相似工单", "1 个还没有人回复"))


@pytest.mark.parametrize("transports", [("dingtalk-webhook",) * 2], ids=["dingtalk"])
async def test_drafts_fold_too_and_a_command_replies_to_all_on_dingtalk(stopped_world):
    world, heard = stopped_world, []

    @world.sandbox.app.post("/robot")
    async def robot(body: dict):
        heard.append(body["text"]["content"])
        return {"errcode": 0}

    world.env["WECOM_ROBOT_URL"] = f"{world.sandbox.url}/robot?key=k"
    await start(world, '[replies]\nmode = "draft"')
    # Five open the incident. The sixth waits, so that the robot always hears the same count.
    tickets = await complain(world, 5)
    tickets.append(await world.write("user5@example.com", OUTAGE[1]))

    (incident,) = cards(world, "集中反馈")
    bundles = [
        incident,
        *cards(world, "已合并"),
    ]  # a digest comes first if four were folded by then
    assert sum(each.sender == BOT for each in world.sandbox.support) <= 3 + len(bundles)
    assert "".join(heard).count("需要人工处理") <= 3
    assert re.findall(r"(\d+) 个相似工单", "".join(heard)) == ["5"]
    assert "6 个相似工单" in incident.text
    name = re.search(r"BN\d+", incident.text)[0]
    for wrong in (f"统一回复 {FIXED}", f"统一回复 {name}", f"reply all {name}0 {FIXED}"):
        assert re.match("没有发送|Nothing was sent", (await world.mention(LIN, wrong))[1].text)

    _, preview = await world.mention(LIN, f"统一回复 {name}：{FIXED}")
    await world.click(LIN, preview, "发给 6 位客户")

    assert [[each["text"] for each in ticket.replies] for ticket in tickets] == [[FIXED]] * 6
    assert not any(each.buttons for each in world.sandbox.support)
    assert await world.sql("SELECT id FROM interactions WHERE state = 'open'") == []


async def test_stuck_money_and_colleagues_are_never_folded(stopped_world):
    world = stopped_world
    await start(world)
    await world.start(REPLY_WEBHOOK_URL="")  # so that staff are asked to pass each reply on
    tickets = await complain(world, 3)
    refund, card = await world.propose(*DUPLICATE)

    def shown(words):
        return [each for each in world.sandbox.support if words in each.text[:200]]

    await world.click(AMY, card, "问客服", "是同一张卡吗？")
    await world.mention(LIN, f"回复 {tickets[2].id} 正在排查")
    assert shown("是同一张卡吗？")
    assert shown("请转告客户：\n正在排查")

    world.sandbox.billing.answer = "failed"
    await world.click(AMY, card, APPROVE)
    await world.write(refund.sender, "转人工", refund)
    assert [bool(each.buttons) for each in cards(world, f"工单 {refund.id}")] == [False, True]
    assert shown("请转告客户：\n很抱歉，您的退款申请需要多一些时间")

    (digest,) = cards(world, "已合并")
    while digest.buttons:
        await world.click(LIN, digest, "展开 5 条")
    assert not any("正在等待审核" in each.text for each in world.sandbox.support)


async def test_a_reply_to_all_leaves_open_what_else_a_customer_asked(stopped_world):
    world = stopped_world
    await start(world)
    tickets = await complain(world, 6)
    (incident,) = cards(world, "集中反馈")
    await world.write(tickets[0].sender, "另外合同盖章的事，转人工", tickets[0])
    await world.click(LIN, incident, "统一回复", FIXED)
    await world.click(LIN, cards(world, "统一回复 ·")[0], "发给 6 位客户")

    assert (await world.mention(LIN, "待办"))[1].text.count("T10") == 1
    async with signed_in(world.url, (await world.cli("console", "Amy")).stdout.strip()) as console:
        ((ticket_id,),) = await world.sql("SELECT ticket_id FROM interactions WHERE state = 'open'")
        page = (await console.get(f"/console/tickets/{ticket_id}")).text
        assert all(each in page for each in ("未单独发到群里", "统一回复", "?bundle=BN"))

        await world.click(LIN, incident, "展开 5 条")
        assert "合同盖章" in world.sandbox.support[-1].text
        await world.sql("UPDATE mass_replies SET text = %s", f"请联系 {tickets[0].sender}")
        assert (await world.cli("erase", tickets[0].sender, "--yes")).exit_code == 0
        assert await world.sql("SELECT id FROM mass_replies") == []
        assert len(await tickets_listed(console, link_on(incident))) == 5
