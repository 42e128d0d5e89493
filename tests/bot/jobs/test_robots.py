"""The send-only robots, against a stand-in that the published vectors hold to account."""

import base64
import hmac
import json
import time
from collections import defaultdict

import pytest
import time_machine
from fastapi import Request

from db.outbox import deliveries
from db.outbox.payloads import RobotNotice
from tests.support.harness import DATA

VECTORS = {
    name: json.loads((DATA / f"vectors/{name}.json").read_text()) for name in ("feishu", "dingtalk")
}
FEISHU_SECRET = VECTORS["feishu"]["custom_bot"][0]["secret"]
DINGTALK_SECRET = VECTORS["dingtalk"]["custom_robot_url"][0]["secret"]


def sign(key, text):
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


@pytest.fixture
async def robots(stopped_world):
    heard, world = defaultdict(list), stopped_world

    @world.sandbox.app.post("/robots/{name}")
    async def receive(name: str, body: dict, request: Request):
        query = request.query_params
        if name == "feishu":
            stamp = body["timestamp"]
            if (
                body["sign"] != sign(f"{stamp}\n{FEISHU_SECRET}", "")
                or time.time() - int(stamp) > 3600
            ):
                return {"code": 19021, "msg": "sign match fail"}
            heard[name].append(body["content"]["text"])
            return {"code": 0}
        if name == "dingtalk":
            stamp = query["timestamp"]
            is_signed = query["sign"] == sign(DINGTALK_SECRET, f"{stamp}\n{DINGTALK_SECRET}")
            if not (is_signed and query["access_token"]) or time.time() - int(stamp) / 1000 > 3600:
                return {"errcode": 310000, "errmsg": "sign not match"}
        elif query["key"] != "k" or len(body["text"]["content"].encode()) > 2048:
            return {"errcode": 93000 if query["key"] != "k" else 40058, "errmsg": "refused"}
        if len(heard[name]) >= 20:
            return {"errcode": 410100 if name == "dingtalk" else 45009, "errmsg": "too fast"}
        heard[name].append(body["text"]["content"])
        return {"errcode": "0" if name == "dingtalk" else 0}

    url = f"{world.sandbox.url}/robots"
    await world.start(
        FEISHU_ROBOT_URL=f"{url}/feishu",
        FEISHU_ROBOT_SECRET=FEISHU_SECRET,
        DINGTALK_ROBOT_URL=f"{url}/dingtalk?access_token=t",
        DINGTALK_ROBOT_SECRET=DINGTALK_SECRET,
        WECOM_ROBOT_URL=f"{url}/wecom?key=k",
    )
    return heard


async def test_the_stand_in_gives_each_vector_its_verdict(stopped_world, robots):
    post, url = stopped_world.http.post, f"{stopped_world.sandbox.url}/robots"
    await stopped_world.stop()
    for vector in VECTORS["dingtalk"]["custom_robot_url"]:
        with time_machine.travel(vector["now_ms"] / 1000, tick=False):
            answer = await post(
                f"{url}/dingtalk?{vector['raw_query']}", json=json.loads(vector["raw_body"])
            )
        assert int(answer.json()["errcode"]) == vector["expect"]["errcode"], vector["name"]
    for vector in VECTORS["feishu"]["custom_bot"]:
        with time_machine.travel(VECTORS["feishu"]["now"], tick=False):
            answer = await post(f"{url}/feishu", json=vector | {"content": {"text": ""}})
        assert (answer.json()["code"] == 0) == (vector["expect"] == "accept"), vector["name"]


async def test_each_robot_carries_a_hand_over_and_no_markup(stopped_world, robots):
    await stopped_world.sandbox.tickets.write("lina@example.com", "转人工", "<@all>")
    await stopped_world.settle()

    assert [len(texts) for texts in robots.values()] == [1, 1, 1]
    assert all("需要人工处理" in text for (text,) in robots.values())
    assert "<" not in robots["wecom"][0] + robots["feishu"][0]


@pytest.mark.parametrize("name", ["dingtalk", "wecom"])
async def test_more_than_twenty_notices_in_a_minute_are_merged_and_none_is_lost(
    stopped_world, robots, name
):
    world = stopped_world

    async def queue(number):
        notice = RobotNotice(robot=name, text=f"第{number}条" + "字" * 60)
        await deliveries.add(world.conn, notice, cause=str(number), ticket_id=None)

    for number in range(18):
        await queue(number)
        await world.settle()
    for number in range(18, 35):
        await queue(number)
    put_off = (
        "SELECT count(*) > 0 FROM jobs WHERE task = 'deliver'"
        " AND worker IS NULL AND due_at > now() + interval '15 s'"
    )
    await world.until(put_off, hurry=False)
    assert len(robots[name]) == 18

    await world.sql("TRUNCATE rate_limits")  # a minute passes
    await world.settle()
    assert ["".join(robots[name]).count(f"第{number}条") for number in range(35)] == [1] * 35


async def test_a_refusal_inside_http_200_is_a_failure_that_hides_the_key(stopped_world, robots):
    world = stopped_world
    await world.start(WECOM_ROBOT_URL=f"{world.sandbox.url}/robots/wecom?key=hunter2")

    await world.write("lina@example.com", "转人工")

    assert await world.sql("SELECT last_error FROM outbox WHERE state = 'failed'") == [
        ("The wecom robot 93000: refused",)
    ]
