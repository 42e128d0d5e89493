"""What follows a payout, and what finance can do when nobody knows its fate."""

import json

from fastapi import FastAPI, Request
from standardwebhooks import Webhook

from bot.runtime.server import address_of, listen, serving
from bot.sandbox.world import COMPANY
from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN, MARK_PAID, PRORATED


async def test_billing_and_finance_are_told_and_a_stale_export_reopens_nothing(stopped_world):
    world, events, billing, listener = stopped_world, [], FastAPI(), listen()

    @billing.post("/")
    async def receive(request: Request):
        secret = Webhook(world.env["OUTBOUND_WEBHOOK_SECRET"])
        events.append(secret.verify(await request.body(), dict(request.headers)))

    await world.sql("UPDATE invoices SET tax_invoice = '2631200001' WHERE id = 'INV-202605-0005'")
    async with serving(billing, listener):
        await world.start(BILLING_WEBHOOK_URL=address_of(listener))
        for request in (DUPLICATE, PRORATED):
            _, card = await world.propose(*request)
            await world.click(AMY, card, APPROVE)

    assert [
        (each["type"], each["data"]["amount"], each["data"]["ends_subscription"]) for each in events
    ] == [
        ("refund.paid", "39.00", False),
        ("refund.paid", "498.75", True),
    ]
    (reminder,) = [each.text for each in world.sandbox.finance if "红冲" in each.text]
    assert "2631200001" in reminder

    assert (await world.cli("import", "invoices", COMPANY / "invoices.csv")).exit_code == 0
    checked = await world.cli("refunds", "check", "INV-202605-0005", "--json")
    assert json.loads(checked.stdout)["rule"] == "already_refunded"


async def test_an_unknown_payout_offers_no_way_to_pay_until_finance_has_checked(world):
    _, card = await world.propose(*DUPLICATE)
    world.sandbox.billing.faults.down = True
    await world.sandbox.click(AMY, card, APPROVE)
    await world.until("SELECT state = 'unknown' FROM refunds")
    await world.until("SELECT bool_and(state = 'sent') FROM outbox")
    assert set(card.buttons) == {"已核对：已退款", "已核对：未转出"}

    await world.click(AMY, card, "已核对：未转出")

    assert await world.states() == ["failed"]
    assert {"重试", MARK_PAID} <= set(card.buttons)


async def test_a_request_over_the_customers_cap_gets_no_card(world):
    world.configure("[approval]", '[limits]\ncustomer_cap = "400.00"\n\n[approval]')

    await world.write(*PRORATED)

    assert await world.states() == []
    assert "超过了单个客户的上限" in world.sandbox.support[-1].text


async def test_the_digest_carries_the_head_of_the_audit_chain(world):
    await world.propose(*DUPLICATE)
    await world.sweep()
    ((head,),) = await world.sql(
        "SELECT position || ':' || encode(hash, 'hex') FROM audit_seals"
        " ORDER BY position DESC LIMIT 1"
    )

    _, digest = await world.mention(LIN, "日报")

    assert head in digest.text
