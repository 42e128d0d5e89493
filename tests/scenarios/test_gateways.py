"""19.99 of a payment of 950.00 goes back, so the gateway would allow a second refund."""

import asyncio

import pytest
from psycopg.rows import dict_row

from bot.runtime.server import address_of, listen, serving
from db.core.connection import Connection
from tests.support.gateway_servers import Alipay, Stripe, WeChat
from tests.support.harness import AMY, APPROVE, LIN

ONCE = [("pay_0005", 1999)]


@pytest.fixture(params=[Stripe, WeChat, Alipay])
async def gateway(request, stopped_world, tmp_path):
    server, listener = request.param({"pay_0005": 95000}), listen()
    server.name = request.param.__name__.lower()
    await stopped_world.sql("UPDATE invoices SET gateway = %s", server.name)
    async with serving(server.app, listener):
        await stopped_world.start(**server.settings(address_of(listener), tmp_path))
        yield server
        server.may_answer.set()


@pytest.fixture
async def card(stopped_world, gateway):
    await stopped_world.mention(LIN, "特批 INV-202605-0005 19.99 停机补偿")
    (card,) = stopped_world.sandbox.finance
    return card


async def until_money_moves(gateway):
    async with asyncio.timeout(60):
        while not gateway.refunds:
            await asyncio.sleep(0.01)


async def test_the_answer_is_lost_and_the_retry_comes_a_day_later(stopped_world, gateway, card):
    world = stopped_world
    gateway.faults.answers_to_lose = 1
    gateway.may_answer.clear()
    await world.sandbox.click(AMY, card, APPROVE, None)
    await until_money_moves(gateway)
    gateway.faults.down = True
    gateway.may_answer.set()
    await world.until("SELECT state = 'unknown' FROM refunds")

    gateway.let_a_day_pass()
    gateway.faults.down = False
    await world.settle()

    assert (gateway.paid, await world.states(), world.payouts) == (ONCE, ["paid"], [])


@pytest.mark.chaos
async def test_the_worker_is_killed_in_the_middle_of_the_call(stopped_world, gateway, card):
    world = stopped_world
    await world.start(worker=False)
    gateway.may_answer.clear()
    await world.sandbox.click(AMY, card, APPROVE, None)
    async with world.process("worker"):
        await until_money_moves(gateway)
    gateway.may_answer.set()
    gateway.let_a_day_pass()

    await world.sql("UPDATE jobs SET due_at = now()")  # its lease runs out
    await world.start()
    await world.settle()

    assert (gateway.paid, await world.states()) == (ONCE, ["paid"])


async def test_a_refused_payout_can_be_retried_from_its_card(stopped_world, gateway, card):
    gateway.has_balance = False
    await stopped_world.click(AMY, card, APPROVE)
    assert (gateway.paid, await stopped_world.states()) == ([], ["failed"])

    gateway.has_balance = True
    await stopped_world.click(AMY, card, "重试")

    assert (gateway.paid, await stopped_world.states()) == (ONCE, ["paid"])


@pytest.mark.parametrize("gateway", [WeChat, Alipay], indirect=True)
async def test_an_answer_that_cannot_be_verified_settles_nothing(stopped_world, gateway, card):
    gateway.signer = "somebody else"
    await stopped_world.sandbox.click(AMY, card, APPROVE, None)
    await stopped_world.until("SELECT state = 'unknown' FROM refunds")

    gateway.signer = "gateway"
    await stopped_world.settle()

    assert (gateway.paid, await stopped_world.states()) == (ONCE, ["paid"])


@pytest.mark.parametrize("gateway", [Stripe, WeChat], indirect=True)
async def test_a_late_failure_reopens_the_refund(stopped_world, gateway, card):
    world = stopped_world
    await world.click(AMY, card, APPROVE)
    gateway.refunds[0]["failed"] = True
    body, headers = gateway.notification(gateway.refunds[0])
    url = f"{world.url}/webhooks/gateways/{gateway.name}"

    assert (await world.http.post(url, content=body + " ", headers=headers)).status_code == 401
    assert (await world.http.post(url, content=body, headers=headers)).status_code == 204
    await world.settle()
    assert await world.states() == ["failed"]

    await world.click(AMY, card, "重试")
    assert (gateway.paid, await world.states()) == (ONCE, ["paid"])


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_the_reconciliation_shows_what_the_gateway_disputes(stopped_world, gateway, card):
    await stopped_world.click(AMY, card, APPROVE)
    gateway.refunds[0]["failed"] = True

    async with stopped_world.process("refunds", "reconcile") as process:
        said = (await process.stdout.read()).decode()

    assert "支付渠道显示已退 0.00，我们的记录是 19.99" in said


async def test_a_restored_backup_does_not_pay_again_what_was_paid_since(
    world, gateway, card, new_database, tmp_path
):
    await world.cli("backup", tmp_path / "backup")
    as_it_was = card.content
    await world.click(AMY, card, APPROVE)
    gateway.let_a_day_pass()
    await world.stop()

    url = world.env["DATABASE_URL"] = new_database("template0")
    await world.cli("restore", tmp_path / "backup")
    assert "difference(s)" in (await world.cli("refunds", "reconcile")).stderr
    await world.cli("payouts", "resume")
    await world.start()
    card.content = as_it_was
    async with await Connection.connect(url, autocommit=True, row_factory=dict_row) as world.conn:
        await world.click(AMY, card, APPROVE)
        assert (gateway.paid, await world.states()) == (ONCE, ["paid"])
