"""Two helpdesks at once, a service that hangs, and a worker that stops."""

import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest
from fastapi import FastAPI

from bot.clients.errors import TryLater
from bot.clients.http import Http
from bot.runtime.server import address_of, listen, serving
from bot.sandbox.story import eventually
from tests.support.harness import DUPLICATE, LIN
from tests.support.helpdesks import zammad
from tests.support.helpdesks.chatwoot import Chatwoot
from tests.support.helpdesks.desk import AGENT, USER_IDS, running
from tests.support.helpdesks.zendesk import Zendesk

HOW_TO = "怎么关闭自动续费？"
CALLS_AT_ONCE = 24


async def test_two_helpdesks_that_use_the_same_number_have_two_tickets(stopped_world):
    world = stopped_world
    async with running(Zendesk, world) as zendesk, running(Chatwoot, world) as chatwoot:
        await world.start(**zendesk.settings(), **chatwoot.settings())
        first = await zendesk.write("lina@example.com", HOW_TO)
        second = await chatwoot.write("xuli@example.com", "我要投诉，转人工")
        await world.settle()
        await world.mention(LIN, f"回复 chatwoot-{second.id} 我来处理")
        await world.stop()

    assert (first.id, first.entries[0].id) == (second.id, second.entries[0].id)
    assert await world.sql("SELECT label, email FROM tickets ORDER BY label") == [
        (f"chatwoot-{second.id}", "xuli@example.com"),
        (f"zendesk-{first.id}", "lina@example.com"),
    ]
    (answer,) = first.replies
    assert "自动续费" in answer
    assert second.replies[1:] == ["我来处理"]


async def test_a_call_that_an_agent_took_down_in_zammad_is_not_answered(stopped_world, monkeypatch):
    world, usual_article = stopped_world, zammad._article

    def article(case, entry):
        """Zammad files a call under the customer. Only `created_by_id` shows who typed it."""
        call = {"type": "phone", "origin_by_id": case.id, "created_by_id": USER_IDS[AGENT]}
        return usual_article(case, entry) | (call if entry.how == "phone" else {})

    monkeypatch.setattr(zammad, "_article", article)
    async with running(zammad.Zammad, world) as desk:
        await world.start(**desk.settings())
        called = await desk.write(DUPLICATE[0], HOW_TO, how="phone")
        typed = await desk.write(DUPLICATE[0], HOW_TO, how="typed")
        await world.settle()
        await world.stop()

    assert (len(called.replies), len(typed.replies)) == (0, 1)
    with_a_person = await world.sql("SELECT label FROM tickets WHERE taken_by IS NOT NULL")
    assert with_a_person == [(f"zammad-{called.id}",)]


async def test_calls_to_a_service_that_hangs_are_capped_and_another_still_answers(monkeypatch):
    monkeypatch.setattr("bot.clients.http._LONGEST_WAIT_FOR_A_TURN", 0)
    app, arrived, recovered = FastAPI(), [], asyncio.Event()

    @app.get("/{service}")
    async def answer(service: str):
        arrived.append(service)
        if service == "hanging":
            await recovered.wait()

    with listen() as listener:
        url = address_of(listener)
        async with serving(app, listener), aclosing(Http()) as http:

            async def call(service):
                return (await http.call(service, "GET", f"{url}/{service}")).status_code

            hanging = asyncio.gather(*(call("hanging") for _ in range(CALLS_AT_ONCE)))
            try:
                await eventually(lambda: len(arrived) == CALLS_AT_ONCE, "the calls to arrive")
                with pytest.raises(TryLater, match="hanging has yet to answer earlier calls"):
                    await call("hanging")
                assert await call("healthy") == 200
                assert arrived[CALLS_AT_ONCE:] == ["healthy"]
            finally:
                recovered.set()

            assert await hanging == [200] * CALLS_AT_ONCE
            assert await call("hanging") == 200


async def reject_over_the_api(world):
    """The answer to a click would redraw the card itself. This leaves it to the worker."""
    ((refund_id,),) = await world.sql("SELECT id FROM refunds")
    answer = await world.http.post(
        f"{world.url}/api/v1/refunds/{refund_id}/decision",
        json={"action": "reject", "step": 1, "reason": "合同另有约定"},
        headers={"authorization": f"Bearer {await world.token('Amy')}"},
    )
    answer.raise_for_status()


async def test_a_card_update_queued_as_the_worker_stops_is_made_after_a_restart(world, monkeypatch):
    monkeypatch.setattr("db.refunds.transitions.AFTER_A_CLICK", timedelta(days=1))
    _, card = await world.propose(*DUPLICATE)
    await reject_over_the_api(world)
    await world.stop()
    assert "合同另有约定" not in card.text

    await world.start()
    await world.settle()

    assert "合同另有约定" in card.text
    assert (world.sandbox.finance, card.buttons) == ([card], {})


async def test_a_card_update_that_a_stop_cuts_short_is_made_after_a_restart(world, monkeypatch):
    _, card = await world.propose(*DUPLICATE)
    await world.start(worker=False)
    await reject_over_the_api(world)
    await world.sql("UPDATE jobs SET due_at = now() WHERE lane ~ '^card:'")

    async with world.conn.transaction():
        await world.sql("LOCK TABLE posted_cards")  # which an update reads before it draws
        await world.start()
        await world.until("SELECT count(worker) = 1 FROM jobs WHERE lane ~ '^card:'", hurry=False)
        with monkeypatch.context() as patch:
            patch.setattr("bot.runtime.dispatcher._DRAIN_SECONDS", 0)
            await world.stop()
    assert "合同另有约定" not in card.text
    assert await world.sql("SELECT worker FROM jobs WHERE lane ~ '^card:'") == [(None,)]

    await world.start()
    await world.settle()

    assert "合同另有约定" in card.text
    assert (world.sandbox.finance, card.buttons) == ([card], {})
