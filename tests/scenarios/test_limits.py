"""Past a limit comes a clear refusal, and nothing odd gives a 500."""

import json

import httpx
import pytest

from bot.sandbox.samples import SAAS
from bot.sandbox.world import SUPPORT
from tests.support.harness import DUPLICATE, LIN, PRORATED
from tests.support.odd_values import spoilt

HOW_TO = "怎么关闭自动续费？"


async def test_a_ticket_that_goes_round_in_circles_is_handed_over_once(world):
    world.configure("[approval]", "[rates]\nreplies_per_ticket = 3\n[approval]")
    ticket = await world.sandbox.tickets.write(DUPLICATE[0], HOW_TO)
    for _ in range(5):
        await world.sandbox.tickets.write(DUPLICATE[0], HOW_TO, ticket.id)
    await world.settle()

    assert [each["outcome"] for each in ticket.replies] == ["answered"] * 3 + ["escalated"]
    assert ["往来太多" in each.text for each in world.sandbox.support] == [True, False, False]


async def test_a_sender_past_their_rate_is_told_so_and_others_are_answered(world):
    world.configure("[approval]", "[rates]\nmessages_per_sender = 2\n[approval]")
    theirs = [await world.sandbox.tickets.write(DUPLICATE[0], HOW_TO) for _ in range(4)]
    other = await world.write(PRORATED[0], HOW_TO)

    assert ["消息太多" in each.replies[0]["text"] for each in (*theirs, other)] == [
        False,
        False,
        True,
        True,
        False,
    ]
    assert ["超过了 2 条" in each.text for each in world.sandbox.support] == [True]


async def test_the_largest_message_is_kept_whole_and_answered(world):
    text = HOW_TO + "1" * 1_000_000
    ticket = await world.write(DUPLICATE[0], text)

    assert len(ticket.replies) == 1
    assert await world.sql("SELECT length(body) FROM messages") == [(len(text),)]


async def test_nesting_is_refused_from_its_limit_on(world):
    def nested(levels):
        return b'{"type": "other", "data": ' + b"[" * levels + b"]" * levels + b"}"

    answers = [await world.sandbox.tickets.deliver(nested(levels)) for levels in (63, 64)]
    assert [each.status_code for each in answers] == [202, 400]


async def test_no_odd_value_in_a_signed_event_gives_a_500_or_a_job_that_never_ends(world):
    sandbox, people = world.sandbox, world.sandbox.feishu_people
    said = await sandbox.mention(LIN, SUPPORT, "帮助")
    requester = {"email": DUPLICATE[0], "verified": True}
    ticket = {"ticket_id": "T1", "subject": "s", "body": "你好", "requester": requester}
    mention = people.message_event(said, "text", {"text": "@_user_1 你好"})
    click = {
        "operator": {"open_id": LIN},
        "action": {"value": {"token": "t"}},
        "context": {"open_message_id": "m"},
    }

    for data in spoilt(ticket):
        body = json.dumps({"type": "ticket.message", "data": data}).encode()
        assert (await sandbox.tickets.deliver(body)).status_code < 500, data
    for kind, event in (("im.message.receive_v1", mention), ("card.action.trigger", click)):
        for odd in spoilt(event):
            assert (await people.push(kind, odd)).status_code < 500, odd
    await world.settle()


@pytest.mark.parametrize("transports", [("dingtalk-webhook", "dingtalk-webhook")])
async def test_nor_does_one_from_dingtalk_or_the_billing_system(world):
    sandbox, people = world.sandbox, world.sandbox.dingtalk_people
    await world.start(worker=False, BILLING_WEBHOOK_SECRET=sandbox.tickets.sends_with)
    sandbox.tickets.webhook_url = f"{world.url}/webhooks/billing"

    for row in spoilt(SAAS.rows("invoices")[0]):
        body = json.dumps({"type": "invoice.updated", "data": row}).encode()
        assert (await sandbox.tickets.deliver(body)).status_code < 500, row
    for event in spoilt(people.message_event(await sandbox.mention(LIN, SUPPORT, "你好"), "你好")):
        try:
            await people.push_message(event)
        except httpx.HTTPStatusError as refusal:
            assert refusal.response.status_code == 400, event  # noqa: PT017


def test_a_file_past_its_limit_is_refused_by_name(cli, tmp_path):
    for name, size in (("help/huge.md", 6 << 20), ("huge.csv", 3 << 30)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with (tmp_path / name).open("wb") as sparse:
            sparse.truncate(size)

    assert "huge.md is over 5 MB" in cli("kb", "load", "help").stderr
    assert "over 2 GB" in cli("import", "invoices", "huge.csv").stderr
