"""What a hand-over's card tells a colleague, and what they can do on it."""

from tests.support.harness import LIN, ZHOU

NEARLY_ANSWERED = ("lina@example.com", "导出来的表格显示乱码")
SEND, EDIT, CLAIM = "发送建议回复", "改写后回复", "我来处理"


async def test_a_ticket_has_one_open_card_and_its_suggestion_is_sent_once(stopped_world):
    world = stopped_world
    world.configure("[approval]", "[knowledge]\nmin_chance = 1\n[approval]")  # it is seldom sure
    await world.start()
    ticket = await world.write(*NEARLY_ANSWERED)
    (first,) = world.sandbox.support
    assert all(each in first.text for each in ("摘要", "在帮助中心搜索", "已告知客户", "建议回复"))

    await world.write(ticket.sender, "转人工", ticket)
    _, second = world.sandbox.support
    assert (list(first.buttons), list(second.buttons)) == ([], [SEND, EDIT, CLAIM])
    assert all(each in second.text for each in ("没有合适的答案", "要求人工", "在帮助中心搜索"))

    shown, button = second.text, world.sandbox.feishu_people.action_of(second.buttons[SEND])
    assert (await world.click(LIN, second, EDIT, " "))["type"] == "error"
    await world.sql("UPDATE passages SET is_for_staff = true")
    assert "仅员工可见" in (await world.click(LIN, second, SEND))["content"]
    await world.sql("UPDATE passages SET is_for_staff = false")
    await world.click(LIN, second, SEND)
    assert (await world.sandbox.feishu_people.act(ZHOU, second, button))["type"] == "info"
    await world.settle()
    (sent,) = ticket.replies[2:]
    assert "乱码" in sent["text"]
    assert sent["text"] in shown

    edited, overtaken = [await world.write(*NEARLY_ANSWERED) for _ in range(2)]
    one, other = world.sandbox.support[-2:]
    await world.click(LIN, one, EDIT, "请稍等")
    await world.mention(ZHOU, f"回复 {overtaken.id} 请稍等")
    assert "同事已经回复过" in (await world.click(LIN, other, SEND))["content"]
    assert [each["text"] for each in edited.replies[1:] + overtaken.replies[1:]] == ["请稍等"] * 2
    assert (await world.click(LIN, other, CLAIM))["type"] == "success"

    await world.write("lina@example.com", "你们招前端吗")
    assert list(world.sandbox.support[-1].buttons) == [CLAIM]
