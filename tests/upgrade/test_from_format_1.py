"""This code, on the database and among the cards that the release of format 1 left behind."""

import json

import psycopg
import pytest

from bot.sandbox.back_office import SandboxTicket
from bot.sandbox.feishu.tenant import FeishuMessage
from tests.support.harness import AMY, APPROVE, DATA, HE, LIN

SEEN = json.loads((DATA / "format-1" / "seen.json").read_text())


@pytest.fixture
def env(env, new_database):
    url = new_database("template0")
    with psycopg.connect(url) as conn:
        conn.execute((DATA / "format-1" / "database.sql").read_text())
    return env | {"DATABASE_URL": url, "CARD_SIGNING_KEYS": SEEN["signing_keys"]}


@pytest.fixture
def world(stopped_world):
    sandbox = stopped_world.sandbox
    sandbox.feishu.messages |= {each["id"]: FeishuMessage(**each) for each in SEEN["chat"]}
    sandbox.tickets.tickets |= {
        each["id"]: SandboxTicket(each["id"], each["email"]) for each in SEEN["tickets"]
    }
    return stopped_world


def fields_of(new, old):
    """`new`, without the fields that have been added since."""
    if isinstance(old, dict):
        return {name: fields_of(new[name], old[name]) for name in old if name != "score"}
    if isinstance(old, list):
        return [fields_of(*pair) for pair in zip(new, old, strict=True)]
    return new


def newest_card(sandbox):
    """The stored refunds grow older with each day, so a reminder of them may follow it."""
    return next(each for each in reversed(sandbox.finance) if each.buttons)


def rows_in(printed):
    return [json.loads(line) for line in printed.splitlines()]


async def test_commands_and_the_api_give_what_they_gave(world):
    await world.start(worker=False)

    endings = dict(await world.sql("SELECT label, resolution FROM tickets"))
    # A refund to sign, a question of ours, a hand-over, and an answer that is still a draft.
    assert [endings[f"T104{n}"] for n in (1, 5, 6, 8)] == ["person", "no_answer"] * 2
    for command, printed in SEEN["commands"]:
        old, new = rows_in(printed), rows_in((await world.cli(*command, "--json")).stdout)
        assert fields_of(new, old) == fields_of(old, old), command
    for route, old in SEEN["routes"].items():
        bearer = {"authorization": f"Bearer {SEEN['token']}"}
        new = (await world.http.get(f"{world.url}/api/v1{route}", headers=bearer)).json()
        assert fields_of(new, old) == old, route


async def test_all_that_was_left_unfinished_is_finished_once(world):
    sandbox = world.sandbox
    paused, half_signed, *_ = sandbox.finance
    (draft,) = (each for each in sandbox.support if "发送" in each.buttons)
    hand_over = next(each for each in sandbox.support if each.buttons)
    await world.start()
    await world.settle()
    await world.cli("payouts", "resume")
    await world.sweep()

    await world.click(AMY, paused, APPROVE)
    assert (await world.click(AMY, half_signed, APPROVE))["type"] == "error"
    await world.click(HE, half_signed, APPROVE)
    await world.click(AMY, newest_card(sandbox), APPROVE)  # of the ticket that was queued
    await world.write("zhulin@example.com", "第二个", sandbox.tickets.tickets["T1045"])
    await world.click(AMY, newest_card(sandbox), APPROVE)
    await world.click(LIN, draft, "发送")
    assert (await world.click(LIN, hand_over, next(iter(hand_over.buttons))))["type"] == "success"

    assert sorted(world.payouts) == [
        ("INV-202605-0005", "498.75"),
        ("INV-202609-0009", "39.00"),
        ("INV-202609-0022", "308.55"),
        ("INV-202610-0019", "2392.00"),
        ("INV-202610-0026", "374.00"),
    ]
    assert len(sandbox.billing.calls) == 5
    told = {name: ticket.replies for name, ticket in sandbox.tickets.tickets.items()}
    assert [each["refund_state"] for each in told["T1041"] + told["T1042"]] == ["paid", "paid"]
    assert "在设置里关闭" in told["T1048"][0]["text"]
    assert any(LIN in each.text for each in sandbox.support[-12:])  # the answer to "who am I"
    assert (await world.cli("audit", "verify")).exit_code == 0
