"""Connections, rate limits and moderation."""

import asyncio
import base64
import json

import pytest

from bot.sandbox.feishu.frames import Frame
from bot.sandbox.story import eventually
from tests.support.harness import AMY, APPROVE, DATA, DUPLICATE, LIN

FRAMES = json.loads((DATA / "vectors/feishu.json").read_text())["ws_frames"]

CONNECTIONS = {
    "feishu": "feishu-websocket",
    "dingtalk": "dingtalk-stream",
    "wecom": "wecom-websocket",
}


def on(*platforms):
    cases = [((CONNECTIONS[each],) * 2, each) for each in platforms]
    return pytest.mark.parametrize(("transports", "platform"), cases, ids=platforms)


@pytest.mark.parametrize("vector", FRAMES, ids=lambda vector: vector["name"])
def test_the_stand_in_speaks_feishus_frames(vector):
    payload = vector["payload"] and vector["payload"].encode()
    frame = Frame(
        vector["method"], dict(vector["headers"]), payload, vector["SeqID"], vector["LogID"]
    )

    assert frame.encode().hex() == vector["hex"]
    assert Frame.decode(bytes.fromhex(vector["hex"])) == frame


@pytest.mark.parametrize("transports", [("feishu-websocket",) * 2], ids=["websocket"])
async def test_feishus_own_frames_are_answered_and_junk_is_survived(world):
    frames = {each["name"]: bytes.fromhex(each["hex"]) for each in FRAMES}
    sockets = world.sandbox.feishu.sockets

    ack = await sockets.push(
        "frame-0001", b"junk", "not json", frames["pong"], frames["card_click"]
    )

    assert ack["code"] == 200
    assert json.loads(base64.b64decode(ack["data"]))["toast"]["type"] == "error"
    assert sockets.opened == 1


@on("feishu", "dingtalk", "wecom")
async def test_a_dropped_connection_shows_in_readyz_comes_back_and_stops_cleanly(world, platform):
    stand_in = getattr(world.sandbox, platform)
    stand_in.faults.down = True
    await stand_in.sockets.drop()
    async with asyncio.timeout(30):
        while (ready := await world.http.get(f"{world.url}/readyz")).status_code == 200:
            await asyncio.sleep(0.05)
    assert (ready.status_code, ready.json()["connections"]) == (503, {platform: False})

    stand_in.faults.down = False
    await world.until_ready()
    assert "待办" in (await world.mention(LIN, "帮助"))[1].text

    await world.stop()
    await eventually(lambda: not stand_in.sockets.open, "the connection to close")


@on("feishu", "dingtalk")
async def test_moderation_gets_a_plainer_card_that_still_works(world, platform):
    getattr(world.sandbox, platform).banned_words += ["违禁词", "刘洋"]

    _, card = await world.propose(DUPLICATE[0], f"违禁词 {DUPLICATE[1]}")
    assert all(part in card.text for part in ("¥39.00", "T1041", "内容审核"))
    assert "工单 T1041" in world.sandbox.support[0].text

    await world.click(AMY, card, APPROVE)
    assert card.text.startswith("已退款")


async def test_a_burst_keeps_within_feishus_limit_for_a_group(world):
    world.sandbox.feishu.is_rate_limited = True
    await world.start(FEISHU_MESSAGES_PER_SECOND="4")
    await asyncio.gather(
        *(world.sandbox.tickets.write("lina@example.com", "转人工") for _ in range(14))
    )
    await world.settle()

    assert len(world.sandbox.support) == 14
    # Unpaced, most would be refused. A busy machine can bunch a few, which are then retried.
    assert len(world.sandbox.feishu.refusals) <= 3
