"""The payment is looked up first, and may not be what our books say."""

import pytest

from tests.support.gateway_servers import Alipay, Stripe, WeChat
from tests.support.harness import AMY, APPROVE, CANCEL, HE, PRORATED


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_nothing_is_sent_until_the_payment_matches(stopped_world, gateway, card):
    world, gateway.reference = stopped_world, "another"
    await world.click(AMY, card, APPROVE)
    await world.click(AMY, card, "重试")
    assert "查不到这笔付款" in card.text

    gateway.reference, gateway.currency = "pay_0005", "USD"
    await world.click(AMY, card, "重试")
    assert "US$950.00 ≠ ¥950.00" in card.text

    gateway.currency, gateway.total = "CNY", 96000
    await world.click(AMY, card, "重试")
    assert "¥960.00 ≠ ¥950.00" in card.text
    assert (gateway.paid, await world.states()) == ([], ["failed"])


@pytest.mark.parametrize("gateway", [WeChat, Alipay], indirect=True)
async def test_the_books_hold_the_gateways_own_id_and_the_price_after_a_coupon(
    stopped_world, gateway, propose
):
    await stopped_world.sql("UPDATE invoices SET payment_ref = %s WHERE amount = 950", gateway.ID)
    gateway.total, gateway.coupon = 100000, 5000

    await stopped_world.click(AMY, await propose(), APPROVE)

    assert (gateway.paid, await stopped_world.states()) == ([1999], ["paid"])
    assert not gateway.refunds[0].get("notify_url")


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_stripe_takes_some_currencies_only_in_whole_units(stopped_world, gateway, propose):
    world, gateway.currency = stopped_world, "ISK"
    world.configure("[approval]", '[approval]\ncurrency = "ISK"')
    await world.sql("UPDATE invoices SET currency = 'ISK'")
    await world.start()

    await world.click(AMY, await propose("19"), APPROVE)
    card = await propose("0.50")
    for signer in (AMY, HE):
        await world.click(signer, card, APPROVE)

    assert (gateway.paid, await world.states()) == ([1900], ["paid", "failed"])
    assert "multiples of ISK 1.00" in card.text


async def test_a_refund_that_overtakes_ours_leaves_only_cancel(stopped_world, gateway, card):
    gateway.meanwhile = lambda: gateway.record(95000)

    await stopped_world.click(AMY, card, APPROVE)

    assert (await stopped_world.states(), set(card.buttons)) == (["held"], {CANCEL})


@pytest.mark.parametrize("gateway", [WeChat], indirect=True)
async def test_retry_does_not_repeat_what_finance_did_in_the_console(stopped_world, gateway, card):
    gateway.has_balance = False
    await stopped_world.click(AMY, card, APPROVE)
    gateway.has_balance = True
    gateway.record(1999)

    await stopped_world.click(AMY, card, "重试")

    assert (gateway.paid, set(card.buttons)) == ([1999], {CANCEL})
    assert "已有退款" in card.text


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_a_customer_who_has_disputed_is_neither_paid_nor_turned_down(stopped_world, gateway):
    ticket, card = await stopped_world.propose(*PRORATED)
    gateway.is_disputed = True

    await stopped_world.click(AMY, card, APPROVE)
    assert "拒付" in card.text
    assert set(card.buttons) == {CANCEL}

    await stopped_world.click(AMY, card, CANCEL)
    assert "没有再次退款" in ticket.replies[-1]["text"]
