"""A backup is restored that does not know of the refunds paid since."""

from contextlib import AsyncExitStack

import pytest
from psycopg.rows import dict_row

from db.core.connection import Connection
from tests.support.gateway_servers import Alipay, Stripe, WeChat
from tests.support.harness import AMY, APPROVE, DUPLICATE, LARGE, PRORATED, REJECT


@pytest.fixture
async def back_up(stopped_world, new_database, tmp_path):
    """Makes a backup, and gives a function that restores it and the cards as they were."""
    world, file = stopped_world, tmp_path / "backup"

    async def make():
        await world.cli("backup", file)
        cards = [(card, card.content) for card in world.sandbox.finance]

        async def restore():
            await world.stop()
            url = world.env["DATABASE_URL"] = new_database("template0")
            await world.cli("restore", file)
            connecting = Connection.connect(url, autocommit=True, row_factory=dict_row)
            world.conn = await stack.enter_async_context(await connecting)
            for card, content in cards:
                card.content = content

        return restore

    async with AsyncExitStack() as stack:
        yield make


async def differences(world):
    return (await world.cli("refunds", "reconcile")).stdout


@pytest.mark.parametrize("gateway", [Stripe, Alipay], indirect=True)
async def test_what_was_paid_since_is_not_paid_again(stopped_world, gateway, card, back_up):
    world, restore = stopped_world, await back_up()
    gateway.has_balance = False
    await world.click(AMY, card, APPROVE)
    gateway.has_balance = True
    await world.click(AMY, card, "重试")  # under a key that the backup has never seen
    gateway.let_a_day_pass()

    await restore()
    assert "支付渠道显示已退 19.99" in await differences(world)
    await world.cli("payouts", "resume")
    await world.start()
    await world.click(AMY, card, APPROVE)

    assert (gateway.paid, await world.states()) == ([1999], ["paid"])


@pytest.mark.parametrize("gateway", [Alipay], indirect=True)
async def test_rejecting_what_was_paid_since_turns_nobody_down(stopped_world, gateway, back_up):
    world = stopped_world
    at_gateway, by_webhook, unpaid = [
        await world.propose(*each) for each in (PRORATED, DUPLICATE, LARGE)
    ]
    restore = await back_up()
    for _, card in (at_gateway, by_webhook):
        await world.click(AMY, card, APPROVE)
    await restore()
    assert "请人工核对原支付 pay_0009" in await differences(world)

    await world.start()
    for _, card in (at_gateway, by_webhook, unpaid):
        await world.click(AMY, card, REJECT, "不符")
    assert await world.states() == ["paid", "rejected", "rejected"]
    assert "客户还在等结果" in world.sandbox.finance[-1].text
    assert len(unpaid[0].replies) == 1

    await world.click(AMY, by_webhook[1], "已核对：已退款")
    assert "不会再向" in str(unpaid[1].buttons["已核对：未转出"]["confirm"])
    await world.click(AMY, unpaid[1], "已核对：未转出")
    told = [
        {reply["refund_state"] for reply in ticket.replies[1:]}
        for ticket, _ in (at_gateway, by_webhook, unpaid)
    ]
    assert told == [{"paid"}, {"paid"}, {"rejected"}]
    assert await world.states() == ["paid", "paid", "rejected"]
    await world.cli("payouts", "resume")
    assert await differences(world) == "Nothing.\n"


@pytest.mark.parametrize("gateway", [WeChat], indirect=True)
async def test_a_rejection_waits_while_the_payment_shows_a_refund(stopped_world, gateway, back_up):
    world = stopped_world
    ticket, card = await world.propose(*PRORATED)
    restore = await back_up()
    gateway.record(49875)
    await restore()
    assert "pay_0005 有一笔我们没有记录的退款" in await differences(world)

    await world.start()
    await world.click(AMY, card, REJECT, "不符")
    await world.write(PRORATED[0], "退款到哪了", ticket)
    assert "需要进一步核对" in ticket.replies[-1]["text"]

    gateway.refunds.clear()
    await differences(world)
    await world.settle()
    assert ["未能通过" in each["text"] for each in ticket.replies] == [False, False, True]


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_a_refund_that_began_after_the_backup_is_found_by_its_payment(
    stopped_world, gateway, propose, back_up
):
    world, restore = stopped_world, await back_up()
    await world.click(AMY, await propose(), APPROVE)
    await restore()

    listed = await differences(world)
    assert "之间发起的退款不在备份里" in listed
    assert "¥19.99 · 备份之后已退给原支付 pay_0005" in listed

    await world.cli("payouts", "resume")
    await world.start()
    await world.click(AMY, await propose(), APPROVE)
    assert (gateway.paid, await world.states()) == ([1999], ["held"])
    await world.sql("UPDATE invoices SET refunded_amount = 19.99 WHERE payment_ref = 'pay_0005'")
    assert await differences(world) == "Nothing.\n"
