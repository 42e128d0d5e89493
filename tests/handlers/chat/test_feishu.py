import json
from types import SimpleNamespace

import pytest
import time_machine

from bot.sandbox.chat import BOT
from bot.sandbox.feishu.tenant import FeishuMessage
from bot.sandbox.world import SUPPORT
from handlers.chat.feishu.events import MESSAGE, read_mention
from tests.support.harness import DATA, LIN

VECTORS = json.loads((DATA / "vectors/feishu.json").read_text())
KEYS = VECTORS["keys"]
MESSAGES = [each for each in VECTORS["http"] if "meaning" in each]


async def test_every_http_vector_gets_its_verdict(stopped_world):
    world = stopped_world
    world.sandbox.feishu.app_id = KEYS["app_id"]
    world.sandbox.feishu.bot_id = KEYS["bot_open_id"]
    world.configure(LIN, "ou_" + "a" * 32)
    world.configure(SUPPORT, "oc_" + "1" * 32)
    await world.start(
        worker=False,
        FEISHU_APP_ID=KEYS["app_id"],
        FEISHU_ENCRYPT_KEY=KEYS["encrypt_key"],
        FEISHU_VERIFICATION_TOKEN=KEYS["verification_token"],
    )

    refusals = set()
    for vector in VECTORS["http"]:
        headers = {name: text.encode("latin-1") for name, text in vector["headers"].items()}
        with time_machine.travel(VECTORS["now"], tick=False):
            answer = await world.http.post(
                f"{world.url}/webhooks/feishu", content=vector["body"].encode(), headers=headers
            )
        assert answer.status_code == (200 if vector["expect"] == "accept" else 401), vector["name"]
        if vector["expect"] != "accept":
            refusals.add(answer.text)
        elif vector["kind"] == "card":
            assert list(answer.json()) == ["toast"]
        else:
            assert answer.json() == vector.get("response", {})

    assert len(refusals) == 1
    answers = await world.sql("SELECT payload ->> 'text' FROM outbox ORDER BY id")
    # A command, a reply to a message that the stand-in does not have, and a command.
    assert ["T-4" in text for (text,) in answers] == [True, False, True]
    to_read = "SELECT arguments ->> 'mention' FROM jobs WHERE task = 'read_mention' ORDER BY id"
    assert [json.loads(each)["text"] for (each,) in await world.sql(to_read)] == [
        "订单 A-1001 退款 ¥128.50 🙏",  # once, though it came twice
        "refund A-1002",
        "",  # an image
        "cc @AgentA @AgentB @AgentC @AgentD @AgentE @AgentF @AgentG @AgentH @AgentI",
        "refund A-1003",
    ]


@pytest.mark.parametrize("vector", MESSAGES, ids=lambda vector: vector["name"])
async def test_a_message_means_what_its_vector_says(vector):
    async def own_id():
        return KEYS["bot_open_id"]

    event, meaning = json.loads(vector["plaintext"])["event"], vector["meaning"]
    to_the_bot = meaning["mentions_bot"] or event["message"]["chat_type"] == "p2p"

    mention = await read_mention(event, SimpleNamespace(own_id=own_id))

    if to_the_bot and event["sender"]["sender_type"] == "user":
        assert (mention.message_id, mention.text) == (meaning["message_id"], meaning["text"])
    else:
        assert mention is None


async def push(world, kind, content):
    message = world.sandbox.feishu.add(FeishuMessage(SUPPORT, LIN, content))
    people = world.sandbox.feishu_people
    return await people.push(MESSAGE, people.message_event(message, kind, content))


async def test_rich_text_in_a_locale_is_read_with_its_links(world):
    paragraph = [
        {"tag": "at", "user_id": "@_user_1"},
        {"tag": "a", "text": "liuyang@example.com", "href": "mailto:liuyang@example.com"},
        {"tag": "sticker"},
        {"tag": "text", "text": "扣了两次，帮他退一笔"},
    ]

    await push(world, "post", {"zh_cn": {"title": "", "content": [paragraph, "junk"]}})
    await world.settle()

    assert await world.states() == ["pending"]


async def test_an_image_alone_gets_an_honest_answer(world):
    await push(world, "image", {"image_key": "img_1"})
    await world.settle()

    assert world.sandbox.support[-1].sender == BOT
    assert "我只能读文字" in world.sandbox.support[-1].text


async def test_a_mention_is_refused_for_redelivery_while_our_own_id_is_unknown(world):
    world.sandbox.feishu.faults.down = True

    assert (await push(world, "text", {"text": "@_user_1 hi"})).status_code == 503


@pytest.mark.parametrize(("kind", "event"), [("im.chat.updated_v1", {}), (MESSAGE, {"sender": 1})])
async def test_an_authentic_event_that_we_cannot_use_is_acknowledged(world, kind, event):
    answer = await world.sandbox.feishu_people.push(kind, event)

    assert (answer.status_code, answer.json()) == (200, {})
