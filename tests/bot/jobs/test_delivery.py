"""Connections, rate limits and moderation."""

import asyncio
import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.clients.chat.feishu.frames import DATA as EVENT
from bot.clients.chat.feishu.frames import Frame, Parts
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
def test_frames_are_written_as_feishus_sdk_writes_them(vector):
    payload = vector["payload"] and vector["payload"].encode()
    ids = (vector["SeqID"], vector["LogID"], vector["service"])
    frame = Frame(vector["method"], dict(vector["headers"]), payload, *ids)

    assert frame.encode().hex() == vector["hex"]
    assert Frame.decode(bytes.fromhex(vector["hex"])) == frame


@given(st.lists(st.binary(), min_size=1, max_size=6), st.randoms(), st.integers(0, 2**64 - 1))
def test_an_event_is_whole_after_its_last_part_in_any_order(pieces, chance, log_id):
    headers, parts = {"message_id": "m", "sum": str(len(pieces))}, Parts()
    frames = [
        Frame(EVENT, headers | {"seq": str(place)}, piece, log_id=log_id, texts=((9, b"log"),))
        for place, piece in enumerate(pieces)
    ]
    chance.shuffle(frames)

    assert [Frame.decode(each.encode()) for each in frames] == frames
    assert list(map(parts.whole, frames)) == [*[None] * (len(pieces) - 1), b"".join(pieces)]


@pytest.mark.parametrize("transports", [("feishu-websocket",) * 2], ids=["websocket"])
async def test_a_refused_connection_says_why_and_keeps_its_address_secret(world, caplog):
    caplog.set_level("WARNING", "bot")  # an earlier test's command may have raised it
    world.sandbox.feishu.most_connections = 0
    await world.sandbox.feishu.sockets.drop()

    await eventually(lambda: "all the 50 connections" in caplog.text, "the reason")
    assert not [each for each in caplog.records if "device_id" in each.getMessage()]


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


@on("feishu", "dingtalk", "wecom")
async def test_a_click_in_hand_counts_though_the_service_is_stopping(world, platform):
    _, card = await world.propose(*DUPLICATE)
    await world.start(worker=False)

    async with world.conn.transaction():
        await world.sql("SELECT FROM refunds FOR UPDATE")
        clicking = asyncio.create_task(world.sandbox.click(AMY, card, APPROVE))
        await world.until(
            "SELECT count(*) > 0 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        )
        stopping = asyncio.create_task(world.stop())
        await asyncio.sleep(0.4)
    await asyncio.gather(clicking, stopping)

    assert await world.states() == ["approved"]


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
