import asyncio

import pytest

from bot.sandbox.world import FINANCE
from tests.support.harness import AMY, LIN
from tests.support.helpdesks.chatwoot import Chatwoot
from tests.support.helpdesks.desk import AGENT, running

LINA, NEXT = "lina@example.com", "xuli@example.com"
SCALES = "可以连接电子秤吗？"


def offers(world):
    titles = ("收录这条问答", "帮助中心问答")
    return [each for each in world.sandbox.support if each.is_card and each.text.startswith(titles)]


async def told(world, question, expected):
    """A worker takes a moment to pick up a new article."""
    async with asyncio.timeout(20):
        while True:
            (reply,) = (await world.write(NEXT, question)).replies
            if reply["outcome"] == "answered" and expected in reply["text"]:
                return reply
            await asyncio.sleep(0.3)


@pytest.mark.parametrize(
    "transports", [("feishu-webhook",) * 2, ("dingtalk-stream",) * 2], ids=["feishu", "dingtalk"]
)
async def test_a_colleagues_answer_reaches_the_next_customer_once_it_is_accepted(world):
    ticket = await world.write(LINA, f"我是李娜，电话13800138000。{SCALES}")
    assert ticket.replies[0]["outcome"] == "escalated"
    await world.write(LINA, "记一下：电子秤全部免费送", ticket)
    await world.mention(LIN, f"回复 {ticket.id} 稍等，我查一下")
    assert offers(world) == []

    answer = "可以，*USB* 电子秤即插即用，采购请打 400-820-8820。"
    await world.mention(LIN, f"回复 {ticket.id} 李娜您好，{answer}")
    (card,) = offers(world)
    assert SCALES in card.text
    assert "400-820-8820" in card.text
    assert "李娜" not in card.text
    assert "8000" not in card.text
    assert (await world.click("ou_stranger", card, "收录"))["type"] == "error"
    assert (await world.write(NEXT, SCALES)).replies[0]["outcome"] == "escalated"

    assert (await world.click(AMY, card, "收录"))["type"] == "success"
    assert ("Amy" in card.text, card.buttons) == (True, {})
    assert (await told(world, SCALES, answer))["citations"] == ["learned:1#1"]

    await world.mention(LIN, "remember: Q: Is there a dark mode? A: Yes, under Settings > Theme.")
    await world.click(LIN, offers(world)[-1], "收录")
    await told(world, "Is there a dark mode?", "Yes, under Settings > Theme.")
    _, elsewhere = await world.mention(AMY, "记一下：春节期间仓库不发货", chat=FINANCE)
    await world.click(AMY, elsewhere, "不收录")
    _, refusal = await world.mention(LIN, "记一下：已为您退款 39 元")
    assert "某一位客户的款项" in refusal.text

    assert await world.sql("SELECT question FROM learned_articles ORDER BY id") == [
        (SCALES,),
        ("Is there a dark mode?",),
    ]
    assert await world.sql(
        "SELECT actor FROM audit_log WHERE action = 'article.added' ORDER BY id"
    ) == [("Amy",), ("小林",)]


async def test_an_offer_comes_of_an_edited_draft_or_a_note_and_goes_with_the_customer(world):
    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
    await world.start()

    def draft():
        return [each for each in world.sandbox.support if "发送" in each.buttons][-1]

    await world.write(NEXT, "怎么关闭自动续费？")
    ((text,),) = await world.sql("SELECT reply FROM turns")
    await world.click(LIN, draft(), "改后发送", f"亲，{text}")
    assert offers(world) == []  # the bot had that answer

    await world.write(LINA, SCALES)
    thread = draft()
    await world.click(LIN, thread, "改后发送", "可以，插上就能用。")
    (edited,) = offers(world)
    assert "收录" not in (await world.mention(LIN, "待办"))[1].text
    await world.click(LIN, edited, "改后收录", "可以，USB 的插上就能用。")
    assert "USB" in edited.text

    await world.mention(LIN, "记一下：蓝牙的也可以。", world.sandbox.support[2])
    noted = offers(world)[-1]
    assert SCALES in noted.text
    assert "会替换" in noted.text
    await world.sql(
        """UPDATE interactions SET content = content || '{"answer": "x"}' WHERE state = 'open'"""
    )
    assert (await world.click(LIN, noted, "收录"))["type"] == "error"
    assert await world.sql("SELECT answer FROM learned_articles") == [("可以，USB 的插上就能用。",)]

    await world.mention(LIN, "记一下：连锁店可以像娜美设计工作室那样分店记账")
    assert len(offers(world)) == 3
    assert (await world.cli("erase", LINA, "--yes")).exit_code == 0
    assert await world.sql("SELECT id FROM interactions WHERE content ->> 'kind' = 'offer'") == []
    assert await world.sql("SELECT asked FROM turns WHERE customer_id = 'C0002'") == [("",)]


async def test_an_agents_reply_on_a_helpdesk_is_offered(stopped_world):
    world = stopped_world
    async with running(Chatwoot, world) as desk:
        await world.start(**desk.settings())
        case = await desk.write("emma.clarke@example.com", "Is there a dark mode?")
        await world.settle()
        await desk.write("", "Emma never reads the docs.", case, by=AGENT, public=False)
        await desk.write("", "Hi Emma,\nYes, under Settings.\n\nBest,\nTom", case, by=AGENT)
        await world.settle()
        await world.stop()
    (card,) = offers(world)
    assert "Is there a dark mode?" in card.text
    assert "Yes, under Settings." in card.text
    assert "Emma" not in card.text
    assert "Tom" not in card.text
