"""WeCom's smart robot: cards that change only when clicked, quotes without ids, one connection."""

import asyncio
import json
import re
from contextlib import AsyncExitStack

import pytest

from bot.clients.attachments import Downloads
from bot.clients.chat.wecom.answering import Answering
from bot.clients.chat.wecom.files import decrypted
from bot.clients.chat.wecom.posting import Posting
from bot.clients.errors import Refused, TryLater, WaitYourTurn
from bot.runtime.services import open_services
from bot.runtime.worker import working
from bot.sandbox.story import eventually
from bot.sandbox.wecom.gateway import evict
from bot.sandbox.wecom.organisation import Callback, words_on
from bot.sandbox.world import FINANCE, SUPPORT
from cards.card import Button, Card, Fact
from db.tickets.attachments import Attachment
from db.tickets.tickets import Thread
from handlers.approvals import presses
from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LARGE, LIN, PRORATED, REJECT, ZHOU

REFRESH = "查看最新状态"
IS_CONNECTED = "SELECT is_open FROM connection_leases"


@pytest.fixture
def transports():
    return ("wecom-websocket",) * 2


async def test_a_card_is_kept_true_by_clicks_and_by_new_messages(world):
    wecom = world.sandbox.wecom
    wecom.faults.answers_to_lose = 1
    _, card = await world.propose(*LARGE)
    details, _ = wecom.everything_in(FINANCE)  # the card once, though its result was lost
    assert "将向 周婷 退款 ¥2,392.00" in details.text

    await world.click(LIN, card, APPROVE)
    await world.click(AMY, card, REJECT)
    assert "没有执行：这一步需要财务来处理。" in words_on(card.seen_by("wo_lin"))
    assert "没有执行：请填写驳回理由。" in words_on(card.seen_by("wo_amy"))
    assert "没有执行" not in words_on(card.seen_by("wo_he"))

    # A reason that was picked goes only with the button that asks for it.
    await world.click(AMY, card, APPROVE, "信息有误")
    assert "✓ 财务：Amy" in card.own_text
    assert len(wecom.everything_in(FINANCE)) == 2

    # When the five seconds are missed, the click still counts, and the chat is told.
    wecom.seconds_to_update = 0
    await world.sandbox.click(HE, card, APPROVE)
    await eventually(lambda: "已退款" in card.text, "the outcome")
    await eventually(lambda: "何总 点了" in world.sandbox.finance[-1].text, "the click's outcome")
    wecom.seconds_to_update = 5
    assert "已过时" in (await world.click(HE, card, APPROVE))["shown"]
    assert (card.own_text[:3], card.buttons) == ("已退款", {})
    assert world.payouts == [("INV-202610-0019", "2392.00")]

    # A new signing key needs a new card, and the old one can no longer be signed.
    world.sandbox.wecom.messages.clear()
    _, old = await world.propose(*PRORATED)
    await world.sql("UPDATE posted_cards SET key_id = 'retired', digest = ''")
    await world.sql("UPDATE wecom_posts SET shown = jsonb_set(shown, '{buttons}', '[]')")
    await world.sweep()
    _, new = world.sandbox.finance
    assert "已作废" in (await world.click(AMY, old, APPROVE))["shown"]
    await world.click(AMY, new, REJECT, "需再核实")
    await world.click("ou_visitor", new, REFRESH)
    assert "驳回理由 需再核实" in new.own_text
    assert await world.refusals() == ["wrong_role", "no_reason", "already_decided", "stray_card"]


async def test_a_new_card_that_is_clicked_before_it_is_recorded_stays_good(world):
    _, old = await world.propose(*DUPLICATE)
    await world.sql("UPDATE posted_cards SET key_id = 'retired', digest = ''")
    await world.sql("UPDATE wecom_posts SET shown = jsonb_set(shown, '{buttons}', '[]')")
    await world.sweep()
    _, new = world.sandbox.finance
    record = "UPDATE posted_cards SET message_id = %s"

    await world.sql(record, old.content["task_id"])
    await world.click(AMY, new, APPROVE)
    assert (await world.states(), APPROVE in new.buttons) == (["pending"], True)

    await world.sql(record, new.content["task_id"])
    await world.click(AMY, new, APPROVE)
    assert await world.states() == ["paid"]


async def test_the_chat_is_told_if_a_server_dies_while_it_answers_a_click(world, monkeypatch):
    _, card = await world.propose(*DUPLICATE)
    test_is_over = asyncio.Event()
    monkeypatch.setattr(Answering, "_update", lambda *_: test_is_over.wait())
    world.sandbox.wecom.seconds_to_update = 0

    await world.sandbox.click(AMY, card, APPROVE)
    is_being_answered = "SELECT true FROM wecom_posts WHERE shown ->> 'changing_until' > ''"
    await world.until(is_being_answered, hurry=False)  # or the redraw could come before the answer
    await world.until("SELECT state = 'paid' FROM refunds")
    long_ago = json.dumps({"changing_until": "2000-01-01T00:00Z"})
    await world.sql("UPDATE wecom_posts SET shown = shown || %s::jsonb", long_ago)
    await world.settle()

    assert APPROVE in card.buttons
    assert "已退款" in world.sandbox.wecom.everything_in(FINANCE)[-1].text
    test_is_over.set()


async def test_a_redraw_that_a_click_overtakes_brings_no_second_card(world, monkeypatch):
    _, card = await world.propose(*LARGE)
    tell, is_telling, click_is_answered = Posting.tell, asyncio.Event(), asyncio.Event()

    async def slowly(*given):
        monkeypatch.setattr(Posting, "tell", tell)
        is_telling.set()
        await click_is_answered.wait()
        await tell(*given)

    monkeypatch.setattr(Posting, "tell", slowly)
    await world.sql("UPDATE wecom_posts SET shown = jsonb_set(shown, '{title}', '\"older\"')")
    await presses.redraw(world.conn, (await world.sql("SELECT id FROM refunds"))[0][0])
    await is_telling.wait()
    await world.sandbox.click(AMY, card, APPROVE)
    await world.until(
        "SELECT shown ->> 'title' <> 'older' FROM wecom_posts WHERE subject_id > ''", hurry=False
    )
    click_is_answered.set()
    await world.settle()

    assert world.sandbox.finance == [card]


async def test_quotes_and_odd_frames(world):
    people, wecom = world.sandbox.wecom_people, world.sandbox.wecom
    assert "wo_lin" in (await world.mention(LIN, "我是谁"))[1].text
    assert wecom.commands[-1] == ("aibot_respond_msg", 0)

    async def said(text, **more):
        content = {"msgtype": "text", "text": {"content": text}, **more}
        await world.received(await people.send("wo_lin", SUPPORT, text, content))
        return world.sandbox.support[-1].text

    _, card = await world.propose(*PRORATED)
    _, status = await world.mention(AMY, "状态", card, FINANCE)
    assert "498.75" in status.text
    cut_short = {"msgtype": "text", "text": {"content": "工单 T1041：已为 王芳…"}}
    assert "498.75" in await said("状态 @SupportPilot", quote=cut_short)
    await said("@SupportPilot 待办", quote={"msgtype": "video", "video": {}})
    assert any("没能读到你引用" in each.text for each in world.sandbox.support)

    # Quoting a colleague's message takes up its ticket, and leaves them its requester.
    request, _ = await world.mention(ZHOU, "zhulin@example.com 要退款")
    await world.mention(LIN, "退专业版那笔", request)
    await world.click(ZHOU, world.sandbox.finance[-1], APPROVE)
    assert await world.refusals() == ["own_request"]

    # News that leaves a card's buttons as they are is told beside it.
    refund = re.search(r"RF\w{10}", card.text)[0]
    await world.mention(AMY, f"问客服 {refund} 是同一张卡吗？", chat=FINANCE)
    assert "是同一张卡吗" in card.latest.own_text
    assert card.latest is not card

    # Junk is dropped, a raw control character is read, and a repeat is answered once.
    count = len(world.sandbox.support)
    for junk in ("not json", "[]", '{"headers": 1}', '{"cmd": "x", "body": {}}', "[" * 10**5):
        await wecom.socket.send_text(junk)
    await people.push("aibot_msg_callback", {"from": {}}, Callback(SUPPORT))
    await people.push("aibot_event_callback", {"event": {"eventtype": "enter_chat"}}, Callback(""))
    body = {"msgid": "m/1=", "chatid": SUPPORT, "from": {"userid": "wo_lin"}}
    frame = {"cmd": "aibot_msg_callback", "headers": {"req_id": "forgotten"}}
    raw = json.dumps(frame | {"body": body | {"text": {"content": "@SupportPilot\t待办"}}})
    for _ in range(2):
        await wecom.socket.send_text(raw.replace("\\t", "\t"))
    await eventually(lambda: world.sandbox.support[count:], "the answer")
    await world.settle()
    (answer,) = world.sandbox.support[count:]
    assert "498.75" in answer.text
    assert wecom.commands[-2:] == [("aibot_respond_msg", 846605), ("aibot_send_msg", 0)]
    assert wecom.sockets.opened == 1


async def test_one_replica_leads_and_every_process_gets_its_messages_out(stopped_world):
    world, wecom = stopped_world, stopped_world.sandbox.wecom
    async with AsyncExitStack() as leader, open_services(world.env) as apart, working(apart):
        await leader.enter_async_context(world.replica())
        await world.until(IS_CONNECTED)
        await world.start(worker=False)  # which is ready while it stands by
        await apart.platforms["wecom"].check_credentials()  # as `doctor` does
        _, card = await world.propose(*DUPLICATE)
        content = bytes(range(256)) * 2100  # two chunks
        await apart.platforms["wecom"].post_file(Thread("wecom", SUPPORT), "审.docx", content, "k")
        assert world.sandbox.support[-1].file.content == content
        assert wecom.sockets.opened == 1

        await leader.aclose()
        await world.click(AMY, card, APPROVE)
        assert card.text.startswith("已退款")
        assert (wecom.sockets.opened, wecom.evictions) == (2, 0)

        await evict(wecom)
        await world.until("SELECT held_until > now() + '50 s' FROM connection_leases")
        with pytest.raises(TryLater, match="Another program connected"):
            await apart.platforms["wecom"].check_credentials()
        assert (await world.http.get(f"{world.url}/readyz")).status_code == 503
        assert wecom.sockets.opened == 2
        await world.sql("UPDATE connection_leases SET held_until = now()")
        await world.settle()
        assert "把我挤下线了" in world.sandbox.support[-1].text
    assert await world.sql("SELECT count(*) FROM relayed_requests") == [(0,)]


async def test_refusals_limits_and_files(stopped_world):
    world, wecom = stopped_world, stopped_world.sandbox.wecom
    group = Thread("wecom", SUPPORT)
    async with open_services(world.env | {"WECOM_BOT_SECRET": "wrong"}) as services:
        with pytest.raises(TryLater, match="853000: check WECOM_BOT_ID and WECOM_BOT_SECRET"):
            await services.platforms["wecom"].check_credentials()

    wecom.is_rate_limited = True
    async with open_services(world.env | {"WECOM_MESSAGES_PER_MINUTE": "30"}) as services:
        platform = services.platforms["wecom"]
        with pytest.raises(TryLater, match="No `supportpilot serve` is connected"):
            await platform.post(Thread("wecom", FINANCE), "hello", "k0")

        async with (connection := platform.transports().connections[0]).kept_open():
            await eventually(lambda: connection.is_open, "the connection")
            with pytest.raises(Refused, match="93006: check the group's chat_id"):
                await platform.post(Thread("wecom", SUPPORT.upper()), "hello", "k1")
            with pytest.raises(TryLater, match="nobody has written"):
                await platform.post(Thread("wecom", "user:wo_amy"), "hello", "k2")

            # A card that is refused for a moment does not send its text again.
            long = Fact("回复", "很长。" * 100, is_vital=True)
            card = Card("waiting", "T", rows=((long,),), buttons=(Button("好", "t", "primary"),))
            wecom.codes_to_give = [0, 846607]
            with pytest.raises(TryLater, match="846607"):
                await platform.post(group, card, "k3")
            await platform.post(group, card, "k3")
            assert [each.is_card for each in wecom.everything_in(SUPPORT)] == [False, True]

            # Three turns are spent. A card takes its two together, or waits without taking any.
            await asyncio.gather(*(platform.post(group, "hi", f"n{each}") for each in range(26)))
            with pytest.raises(WaitYourTurn):
                await platform.post(group, card, "k4")
            await platform.post(group, "the last", "k5")
            with pytest.raises(WaitYourTurn):
                await platform.post(group, "one more", "k6")

        async def fetched(most_bytes=32, **changes):
            handle = wecom.files.put(world.sandbox.url, b"x" * 32, "合同.pdf") | changes
            files = [Attachment("file", handle)]
            return (await Downloads(services.platforms).from_source("wecom", files, most_bytes))[0]

        file = await fetched()
        assert (file.name, file.content) == ("合同.pdf", b"x" * 32)
        assert (await fetched(31)).why == "too_large"
        assert (await fetched(url=f"{world.url}/file")).why == "foreign_address"
        assert "key does not open it" in (await fetched(aeskey="短")).detail
        wecom.files.lifetime = -1
        assert "five minutes" in (await fetched()).detail


def test_the_known_file_is_decrypted():
    body = bytes.fromhex("01e9f2a329aa1571398c8bebbeb81468473844148f343e58f714e240e48e5375")

    assert decrypted(body, "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8") == b"SupportPilot"
