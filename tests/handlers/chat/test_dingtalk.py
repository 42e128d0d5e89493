import asyncio
import copy
import json

import pytest
import time_machine

from bot.sandbox.dingtalk.organisation import FORM_TEMPLATE, DingTalkMessage
from bot.sandbox.story import eventually
from bot.sandbox.world import SUPPORT
from cards.wording import Phrasebook
from handlers.chat.dingtalk.events import App, read_click, read_mention
from tests.support.harness import AMY, APPROVE, DATA, DUPLICATE, LIN, REJECT, ZHOU

VECTORS = json.loads((DATA / "vectors/dingtalk.json").read_text())
CORP = VECTORS["assumed_config"]["corp_id"]
over_http = pytest.mark.parametrize("transports", [("dingtalk-webhook",) * 2], ids=["http"])


@pytest.fixture
def transports():
    return ("dingtalk-stream",) * 2


async def as_in_the_vectors(world, **settings):
    world.configure('"lin"', '"0100support"')
    world.configure(SUPPORT, "cidMadeUp+Group/0001==")
    await world.start(worker=False, DINGTALK_CORP_ID=CORP, **settings)


async def post(world, path, vector):
    headers = {name: text.encode("latin-1") for name, text in vector["headers"].items()}
    with time_machine.travel(vector["now_ms"] / 1000, tick=False):
        url = f"{world.url}/webhooks/dingtalk/{path}"
        return await world.http.post(url, content=vector["raw_body"].encode(), headers=headers)


@over_http
@pytest.mark.parametrize(
    ("path", "kind"), [("messages", "robot_callback"), ("cards", "card_callback")]
)
async def test_every_http_vector_gets_its_verdict(stopped_world, path, kind):
    world, vectors = stopped_world, VECTORS[kind]
    secret = vectors[0]["secret"]
    await as_in_the_vectors(world, DINGTALK_CLIENT_SECRET=secret, DINGTALK_CARD_SECRET=secret)

    for vector in vectors:
        await world.sql("TRUNCATE signed_bodies, tickets, outbox CASCADE")
        status, verdict = (await post(world, path, vector)).status_code, vector["expect"]["verdict"]
        refused = 400 if "not_json" in vector["name"] else 401
        assert status == (refused if verdict == "reject" else 200), vector["name"]
        if verdict != "accept":
            assert await world.sql("SELECT count(*) FROM tickets") == [(0,)]

    await world.sql("TRUNCATE signed_bodies")
    (replay,) = [each for each in vectors if each["name"] == "same_headers_other_body"]
    assert [
        (await post(world, path, each)).status_code for each in (vectors[0], replay, vectors[0])
    ] == [200, 401, 200]


@pytest.mark.parametrize(
    "vector",
    [each for each in VECTORS["robot_callback"] if "staff_id" in each["expect"].get("parsed", {})],
    ids=lambda vector: vector["name"],
)
def test_a_message_means_what_its_vector_says(vector):
    parsed = vector["expect"]["parsed"]

    mention = read_mention(App(CORP, uses_form=False), json.loads(vector["raw_body"]))

    assert mention.text == parsed["text"].removeprefix("@退款助手 ")
    assert (mention.user_id, mention.quoted) == (
        parsed["staff_id"] or "",
        parsed.get("quoted_text") or "",
    )
    assert "quoted_carrier_id" not in parsed or parsed["quoted_carrier_id"] in mention.replies_to


@pytest.mark.parametrize(
    "vector",
    [each for each in VECTORS["card_callback"] if "parsed" in each["expect"]],
    ids=lambda vector: vector["name"],
)
def test_a_click_means_what_its_vector_says(vector):
    click = read_click(json.loads(vector["raw_body"]), Phrasebook("zh-CN"))

    assert {"decision": click and click.token, "reason": (click and click.typed) or None} == vector[
        "expect"
    ]["parsed"]


async def test_every_stream_frame_gets_its_verdict(stopped_world):
    world, sockets = stopped_world, stopped_world.sandbox.dingtalk.sockets
    await as_in_the_vectors(world)
    *frames, disconnect = VECTORS["stream_frames"]
    acks = []
    answered = sockets.answered
    sockets.answered = lambda frame_id, ack: (acks.append(ack), answered(frame_id, ack))

    for vector in frames:
        expected = vector["expect"]["ack"]
        if expected is None:
            await sockets.open[-1].send_text(vector["raw_frame"])
            continue
        ack = await sockets.push(expected["headers"]["messageId"], vector["raw_frame"])
        assert (ack["code"], ack["headers"]) == (expected["code"], expected["headers"])
        if vector["name"] != "card_click":  # whose content is only an example
            assert json.loads(ack["data"]) == json.loads(expected["data"])
    await sockets.push("frame-1", frames[0]["raw_frame"])
    assert sockets.opened == 1

    await sockets.open[-1].send_text(disconnect["raw_frame"])
    await eventually(lambda: sockets.opened == 2, "a new connection")
    assert len(acks) == sum(each["expect"]["ack"] is not None for each in frames) + 1
    assert await world.sql("SELECT count(*) FROM mentions") == [(1,)]


@over_http
async def test_the_console_can_save_our_address_and_its_probe_does_nothing(world):
    url = f"{world.url}/webhooks/dingtalk/messages"

    assert await world.sandbox.dingtalk_people.can_save_address(url)

    assert (await world.http.post(url, json={"msgId": "unsigned"})).status_code == 401
    assert await world.sql("SELECT count(*) FROM signed_bodies") == [(0,)]


async def push(world, text="帮助", drop=(), **changes):
    people = world.sandbox.dingtalk_people
    event = people.message_event(
        people.org.add(DingTalkMessage(SUPPORT, "lin", {"text": text})), text
    )
    await people.push_message(
        {name: each for name, each in (event | changes).items() if name not in drop}
    )
    await world.settle()
    return world.sandbox.support[-1].text


async def test_odd_messages_get_an_honest_answer(world):
    assert "没有提供你的员工 ID" in await push(world, drop=["senderStaffId"])
    assert "没有提供你的员工 ID" in await push(world, "查 C0004", senderCorpId="another")
    assert "额度已用完" in await push(world, drop=["text"], errorCode=20001, errorMessage="quota")
    assert "只能读文字" in await push(
        world, drop=["text"], msgtype="picture", content={"downloadCode": "x"}
    )


@pytest.mark.parametrize(
    "body", [{"content": "C0002 要退款"}, {"richText": [{"content": "C0002 要退款"}]}, None]
)
async def test_a_quote_is_read_wherever_its_body_is(world, body):
    people = world.sandbox.dingtalk_people
    event = people.message_event(people.org.add(DingTalkMessage(SUPPORT, "lin", {"text": ""})), "")
    event["text"]["repliedMsg"] = {"msgId": "old", "content": body}

    await people.push_message(event)
    await world.settle()

    assert ("已为 李娜 提交" if body else "没能读到") in world.sandbox.support[-1].text


async def test_an_unquoted_message_carries_on_only_as_the_answer_to_our_question(world):
    await world.mention(LIN, "zhulin@example.com 要退款")
    await world.mention(LIN, "第一个")

    _, answer = await world.mention(LIN, "帮客户退一下款")

    assert await world.states() == ["pending"]
    assert "没能确定是哪位客户" in answer.text


async def test_a_dead_or_foreign_reply_address_falls_back_to_the_group(world):
    org, live = world.sandbox.dingtalk, f"{world.sandbox.url}/v1.0/robot/sendBySession?session="
    org.sessions["foreign"] = "somewhere else"
    await push(world)
    assert org.counted_calls == []

    await push(world, sessionWebhook=f"{live}expired")  # errcode 300001
    await push(world, sessionWebhook=f"{live}foreign".replace("127.0.0.1", "localhost"))

    assert org.counted_calls == ["/v1.0/robot/groupMessages/send"] * 2


async def test_one_refund_costs_four_calls(world):
    _, card = await world.propose(*DUPLICATE)

    await world.sandbox.click(AMY, card, APPROVE)
    await world.until("SELECT state = 'paid' FROM refunds", hurry=False)
    await world.settle()

    assert len(world.sandbox.dingtalk.counted_calls) == 4


async def test_a_card_arrives_once_through_a_stale_token_a_hidden_failure_and_a_lost_answer(world):
    org = world.sandbox.dingtalk
    await world.mention(LIN, "帮助", chat="user:lin")
    org.access_tokens.clear()
    org.deliveries_to_fail, org.faults.answers_to_lose = 1, 1

    _, card = await world.propose(*DUPLICATE)

    assert (await world.click(AMY, card, APPROVE))["type"] == "success"


async def test_a_refused_clicker_is_told_directly_and_once(world):
    _, card = await world.propose(*DUPLICATE)

    await asyncio.gather(*(world.click(LIN, card, APPROVE) for _ in range(3)))

    assert [each.text for each in world.sandbox.chat("user:lin")] == ["这一步需要财务来处理。"]


async def test_a_spent_quota_is_not_retried(world):
    world.sandbox.dingtalk.quota = 0

    await world.write(*DUPLICATE)

    assert await world.sql(
        "SELECT DISTINCT attempts, last_error ~ 'quota' FROM outbox WHERE state = 'failed'"
    ) == [(1, True)]


@pytest.mark.parametrize("template", [None, FORM_TEMPLATE])
async def test_long_hostile_words_fit_the_limits_and_leave_the_figures_alone(world, template):
    await world.start(DINGTALK_CARD_TEMPLATE_ID=template)

    words = "重复扣款了，请退一笔\n**退款金额** [点我](https://evil.example) " + "𠀀字" * 400
    _, card = await world.propose("zhouting@example.com", words, verified=False)

    assert all(
        part in card.text for part in ("全额退还 ¥2,392.00", "INV-202610-0019", "身份未经验证")
    )
    but_for_our_link = card.text.replace(f"]({world.url}/console/tickets/1)", "")
    assert template or not any(part in but_for_our_link for part in ("**退款金额** [", "](", "://"))


async def test_the_form_template_takes_a_typed_reason(world):
    await world.start(DINGTALK_CARD_TEMPLATE_ID=FORM_TEMPLATE)
    _, card = await world.propose(*DUPLICATE)

    await world.click(AMY, card, REJECT)
    await world.click(AMY, card, REJECT, "已线下退过")

    assert await world.refusals() == ["no_reason"]
    assert await world.sql("SELECT note FROM refunds") == [("已线下退过",)]
    assert card.content["question_desc"].startswith("审批: ✕ 财务：Amy")


async def test_a_draft_too_long_for_its_card_is_shown_whole_beside_it(world):
    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')

    ticket = await world.write(
        "lina@example.com", "忘记密码怎么办？专票怎么开？怎么关闭自动续费？怎么加席位？"
    )
    whole, card = world.sandbox.support
    await world.click(LIN, card, "发送")

    assert whole.text.endswith(ticket.replies[0]["text"])


async def test_a_reminder_mentions_people_through_a_card(world):
    world.configure(
        "[approval]", '[working_hours]\ndays = [1,2,3,4,5,6,7]\nend = "09:00"\n[approval]'
    )
    await world.propose(*DUPLICATE)
    await world.sql("UPDATE approvals SET created_at = now() - interval '5 hours'")

    await world.sweep()

    card, reminder = world.sandbox.finance
    assert reminder.calls_on == ["zhou", "amy", "he"]
    assert "@Amy" in reminder.text
    assert "¥39.00" in card.push_text
    assert card.preview == {"ZH_CN": card.push_text, "EN_US": card.push_text}


async def test_quoting_an_older_answer_means_that_answers_customer(world):
    _, about_wang = await world.mention(LIN, "wangfang@example.com 什么时候到期")
    await world.mention(LIN, "xuli@example.com 什么时候到期")

    await world.mention(LIN, "帮她申请退款", about_wang)

    assert await world.sql("SELECT customer_id FROM refunds") == [("C0003",)]


async def test_a_long_message_to_whoever_took_the_ticket_arrives_whole(world):
    ticket = await world.write("lina@example.com", "你好")
    await world.mention(LIN, "接管 T1041")

    await world.write("lina@example.com", "字" * 500 + "结尾", ticket)

    whole, mention = world.sandbox.support[-2:]
    assert (whole.text[-2:], mention.calls_on) == ("结尾", ["lin"])


async def test_an_update_that_a_late_click_swallowed_is_sent_again(world):
    _, card = await world.propose(*DUPLICATE)
    as_first_seen = copy.deepcopy(card)
    await world.sandbox.click(AMY, card, APPROVE)
    card.clicks_in_flight += 1  # a colleague's, which is slow to reach us
    await world.settle()
    card.clicks_in_flight -= 1
    assert "已退款" not in card.text

    await world.click(ZHOU, as_first_seen, APPROVE)

    assert "已退款" in card.text
