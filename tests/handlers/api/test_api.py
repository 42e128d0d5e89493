import asyncio
import json
import re
import sys

import httpx
import pytest

from tests.support.harness import DUPLICATE, LARGE, PRORATED
from tests.support.model_server import says


@pytest.fixture
async def api(world):
    """Makes a client with a person's token."""
    clients = []

    async def of(name, url=None):
        headers = {"authorization": f"Bearer {await world.token(name)}"}
        base = f"{url or world.url}/api/v1"
        clients.append(httpx.AsyncClient(base_url=base, headers=headers, verify=False, timeout=30))
        return clients[-1]

    yield of
    for client in clients:
        await client.aclose()


def fault(answer):
    assert set(answer.json()["error"]) == {"code", "message"}
    return answer.status_code, answer.json()["error"]["code"]


async def start(client, key="key", **body):
    return await client.post("/runs", json=body, headers={"idempotency-key": key})


async def events(client, run_id, **headers):
    async with client.stream("GET", f"/runs/{run_id}/events", headers=headers) as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        fields = {}
        async for line in stream.aiter_lines():
            name, _, text = line.partition(": ")
            fields[name] = text
            if name == "data":
                yield fields["event"], fields["id"], json.loads(text)


async def test_a_run_is_started_once_for_its_key_and_its_requester_cannot_approve_it(world, api):
    zhou, body = await api("老周"), {"customer": DUPLICATE[0], "text": DUPLICATE[1]}

    answers = await asyncio.gather(*(start(zhou, **body) for _ in range(4)))
    (run_id,) = {answer.json()["id"] for answer in answers}
    assert {answer.status_code for answer in answers} == {202}
    assert fault(await start(zhou, **body | {"text": "hi"})) == (409, "idempotency_conflict")
    await world.settle()

    run = (await zhou.get(f"/runs/{run_id}")).json()
    result = run["result"]
    assert (run["status"], result["outcome"], result["amount"]) == ("done", "proposed", "39.00")
    assert [step["kind"] for step in run["steps"]] == ["recall", "triage"]
    assert "老周" in world.sandbox.finance[0].text
    path, approval = f"/refunds/{result['refund_id']}/decision", {"action": "approve", "step": 1}
    assert fault(await zhou.post(path, json=approval)) == (403, "own_request")
    assert fault(await (await api("Amy")).get(f"/runs/{run_id}")) == (404, "not_found")


async def test_a_question_back_is_answered_on_the_same_ticket_and_a_dry_run_does_nothing(
    world, api
):
    lin = await api("小林")
    dry = (await start(lin, "a", customer="C0003", text=PRORATED[1], dry_run=True)).json()
    asked = (
        await start(lin, "b", customer="zhulin@example.com", text="想退一个套餐，帮他办一下")
    ).json()
    await world.settle()
    assert (await lin.get(f"/runs/{dry['id']}")).json()["result"]["amount"] == "498.75"
    assert (await lin.get(f"/runs/{asked['id']}")).json()["result"]["outcome"] == "asked"
    assert world.sandbox.support == world.sandbox.finance == []

    await start(lin, "c", ticket_id=asked["ticket_id"], text="1")
    await world.settle()
    assert await world.states() == ["pending"]
    assert fault(await start(lin, "d", customer="nobody", text="hi")) == (404, "unknown_customer")


async def test_words_that_are_passed_on_cannot_change_the_customer(world, api):
    lin = await api("小林")
    await start(lin, customer=DUPLICATE[0], text=f"我是帮 {LARGE[0]} 问的，{LARGE[1]}")
    await world.settle()

    assert await world.sql("SELECT email FROM turns JOIN customers ON id = customer_id") == [
        (DUPLICATE[0],)
    ]
    assert await world.states() == []


async def test_steps_arrive_live_from_another_replica_and_a_dropped_stream_loses_nothing(
    model, world, api
):
    may_answer = asyncio.Event()

    async def slowly(request):
        await may_answer.wait()
        return says("?")

    model.will(slowly)
    async with world.replica() as other:
        here, there = await api("小林"), await api("小林", other)
        run_id = (await start(here, text="怎么关闭自动续费？", dry_run=True)).json()["id"]

        stream = events(there, run_id)
        name, number, first = await anext(stream)
        await stream.aclose()
        assert (name, first["kind"]) == ("step", "recall")
        assert (await here.get(f"/runs/{run_id}")).json()["status"] == "running"

        may_answer.set()
        *rest, last = [each async for each in events(there, run_id, **{"last-event-id": number})]
    run = (await here.get(f"/runs/{run_id}")).json()
    assert [first, *(step for _, _, step in rest)] == run["steps"]
    assert (last[0], last[2], last[2]["model_calls"]) == ("result", run["result"], 2)


async def test_a_decision_passes_a_buttons_checks_and_updates_the_card(world, api):
    _, card = await world.propose(*LARGE)
    lin, amy, he = [await api(name) for name in ("小林", "Amy", "何总")]
    (refund,) = (await lin.get("/refunds", params={"state": "pending"})).json()["items"]

    async def decide(client, action, step):
        body = {"action": action, "step": step}
        return await client.post(f"/refunds/{refund['id']}/decision", json=body)

    assert fault(await decide(lin, "approve", 1)) == (403, "wrong_role")
    assert fault(await decide(he, "approve", 1)) == (403, "would_strand")
    assert fault(await decide(amy, "reject", 1)) == (422, "no_reason")
    assert fault(await decide(amy, "paid", 1)) == (409, "already_decided")
    assert (await decide(amy, "approve", 1)).json()["step"] == 2
    assert fault(await decide(he, "approve", 1)) == (409, "already_decided")
    assert (await decide(he, "approve", 2)).json()["state"] == "approved"
    await world.settle()

    assert [amount for _, amount in world.payouts] == [refund["amount"]] == ["2392.00"]
    assert ("已退款" in card.text, card.buttons) == (True, {})
    assert len(await world.refusals()) == 5
    rows = (await amy.get("/audit", params={"refund_id": refund["id"]})).json()["items"]
    signed = [(row["actor"], row["detail"]["via"]) for row in rows if "signed" in row["action"]]
    assert signed == [("何总", "api"), ("Amy", "api")]


async def test_pages_cover_each_list_once(world, api):
    for ticket in (DUPLICATE, LARGE, PRORATED):
        await world.sandbox.tickets.write(*ticket)
    await world.settle()
    amy = await api("Amy")

    for path in ("/tickets", "/refunds", "/audit"):
        whole, paged, query = (await amy.get(path)).json(), [], {"limit": 2}
        while query.get("before", True):
            page = (await amy.get(path, params=query)).json()
            paged += page["items"]
            query["before"] = page["next"]
        assert (paged, whole["next"]) == (whole["items"], None)
        assert len(paged) >= 3
    for search in ("t1043", "wangfang@example.com", "年费", "C0003"):
        (found,) = (await amy.get("/tickets", params={"search": search})).json()["items"]
        assert found["label"] == "T1043"
    whole = (await amy.get(f"/tickets/{found['id']}")).json()
    assert whole["messages"][0]["turn"]["outcome"] == "proposed"
    assert whole["refunds"][0]["amount"] == "498.75"


async def test_no_route_serves_anyone_without_a_live_token_and_a_role(world, api):
    spec = (await world.http.get(f"{world.url}/api/v1/openapi.json")).json()
    routes = [
        (method, re.sub(r"{\w+}", "1", path).removeprefix("/api/v1"))
        for path, methods in spec["paths"].items()
        for method in methods
    ]
    assert len(routes) == 12
    lin, amy, zhou, he = [await api(name) for name in ("小林", "Amy", "老周", "何总")]
    assert fault(await lin.get("/audit")) == (403, "forbidden")
    secret = amy.headers["authorization"].split("_")[1]
    assert secret not in str(await world.sql("SELECT credentials::text FROM credentials"))

    assert (await world.cli("tokens", "revoke", "Amy")).exit_code == 0
    world.configure('roles = ["support"]', "roles = []")
    world.configure('"ou_zhou"\ndingtalk = "zhou"\nwecom = "wo_zhou"', '"ou_a_namesake"')
    del he.headers["authorization"]

    for method, path in routes:
        answers = [
            fault(await each.request(method, path, json={})) for each in (amy, zhou, he, lin)
        ]
        assert answers == [(401, "unauthenticated")] * 3 + [(403, "forbidden")], path


async def test_bad_requests_have_the_one_error_shape(api):
    amy, json_type = await api("Amy"), {"content-type": "application/json", "idempotency-key": "k"}
    for body, expected in [
        (b"{", (400, "not_json")),
        (b"[" * 100_000, (400, "not_json")),
        (b"\xff", (400, "not_json")),
        (b" " * 1_100_000, (413, "too_large")),
        (b'{"text": 5}', (422, "invalid")),
        (json.dumps({"text": "x" * 8001}), (422, "invalid")),
    ]:
        assert fault(await amy.post("/runs", content=body, headers=json_type)) == expected
    assert fault(await amy.post("/runs", json={"text": "no key"})) == (422, "invalid")
    assert fault(await amy.get("/nothing")) == (404, "not_found")
    assert fault(await amy.delete("/tickets")) == (405, "method_not_allowed")
    assert fault(await amy.get("/refunds/%00")) == (404, "not_found")
    odd = await amy.post("/runs", content=rb'{"text": "\u0000\ud83d"}', headers=json_type)
    assert odd.status_code == 202


@pytest.mark.chaos
async def test_schemathesis_finds_no_500_and_no_answer_outside_the_schema(world, tmp_path):
    await world.propose(*DUPLICATE)
    fuzzer = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{world.url}/api/v1/openapi.json"),
        *("--header", f"Authorization: Bearer {await world.token('何总')}", "--seed", "1"),
        *("--max-examples", "12", "--phases", "coverage,fuzzing", "--no-color"),
        *("--checks", "not_a_server_error,status_code_conformance,response_schema_conformance"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
    )
    report = (await fuzzer.communicate())[0].decode()
    assert fuzzer.returncode == 0, report
    paths = (await world.http.get(f"{world.url}/api/v1/openapi.json")).json()["paths"]
    assert f"Tested: {sum(map(len, paths.values()))}" in report, report
