"""Whatever becomes of a call, the money leaves once and the books say where it went."""

import asyncio

import pytest

from tests.support.gateway_servers import Alipay, Stripe, WeChat
from tests.support.harness import AMY, APPROVE, CANCEL, MARK_PAID

ONCE = [1999]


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

    gateway.has_balance, gateway.calls_to_throttle = True, 2  # a rate limit is no failure
    await stopped_world.click(AMY, card, "重试")

    assert (gateway.paid, await stopped_world.states()) == (ONCE, ["paid"])


@pytest.mark.parametrize("gateway", [WeChat, Alipay], indirect=True)
async def test_an_answer_that_cannot_be_verified_settles_nothing(stopped_world, gateway, card):
    gateway.meanwhile = lambda: setattr(gateway, "signer", "somebody else")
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
async def test_a_pending_refund_is_waited_for_and_the_daily_check_finds_its_late_failure(
    stopped_world, gateway, card
):
    world, gateway.status = stopped_world, "pending"
    await world.sandbox.click(AMY, card, APPROVE, None)
    await world.until("SELECT count(*) = 1 FROM jobs WHERE task = 'pay' AND attempts > 1")
    assert await world.states() == ["paying"]

    gateway.refunds[0]["status"] = "succeeded"
    await world.settle()
    assert (gateway.paid, await world.states()) == (ONCE, ["paid"])

    gateway.refunds[0]["failed"] = True
    await world.sweep("books")
    assert any("已退 0.00，我们的记录是 19.99" in each.text for each in world.sandbox.finance)
    assert await world.states() == ["failed"]


@pytest.mark.parametrize("gateway", [WeChat], indirect=True)
async def test_an_abnormal_refund_that_ends_with_the_merchant_is_not_paid(
    stopped_world, gateway, card
):
    world, gateway.status = stopped_world, "ABNORMAL"
    await world.sandbox.click(AMY, card, APPROVE, None)
    await world.until("SELECT state = 'unknown' FROM refunds")
    await world.until("SELECT bool_and(state = 'sent') FROM outbox")
    assert "请到商户平台处理" in card.text

    gateway.refunds[0].update(status="SUCCESS", account="商户基本账户")
    await world.settle()

    assert (await world.states(), set(card.buttons)) == (["failed"], {MARK_PAID, CANCEL})
    assert "客户没有收到" in card.text


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_a_payment_that_goes_missing_after_a_lost_answer_is_left_to_finance(
    stopped_world, gateway, card
):
    gateway.faults.answers_to_lose = 1
    gateway.meanwhile = lambda: setattr(gateway, "reference", "in another account")

    await stopped_world.click(AMY, card, APPROVE)

    assert (gateway.paid, await stopped_world.states()) == (ONCE, ["unknown"])
    assert "查不到这笔付款" in card.text
