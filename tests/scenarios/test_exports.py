"""From a gateway's or a shop's export to a ticket, a card and the payout."""

import asyncio
from datetime import UTC
from decimal import Decimal

import psycopg
import pytest

from bot.imports.exports.reader import read_bill
from db.billing import merging
from db.billing.reported import ReportedRefund
from db.core.connection import open_database
from db.core.money import Money
from tests.support.harness import AMY, APPROVE, DATA, LIN, MARK_PAID
from tests.support.model_server import reads

EXPORTS = DATA / "exports"
STRANGER, TEAPOT = "stranger@example.com", "6918624995541556771"
BILLED = "QH202610080006"  # ¥58, in WeChat Pay's bill
RULES = """[[approval.tiers]]
currency = "USD"
up_to = "1000"
roles = ["finance"]

[[refund_rules]]
id = "returns"
kind = "order"
if = "status in ['paid', 'shipped', 'delivered']"
pay = "items"

[[refund_rules]]
id = "no_returns"
kind = "order"
refund = "none"

[[refund_rules]]
id = "dollars"
if = "currency == 'USD'"
refund = "full"

[[refund_rules]]"""
FIRST_RULE = '[[refund_rules]]\nid = "duplicate_charge"'


async def load(world, *names):
    world.configure(FIRST_RULE, FIRST_RULE.replace("[[refund_rules]]", RULES))
    for name in names:
        assert (await world.cli("import", "auto", EXPORTS / name)).exit_code == 0


async def test_what_customers_quote_from_each_export_is_refunded_in_its_own_way(world):
    files = ("doudian-orders", "stripe-invoices", "shopify-orders", "wechat-trade-bill")
    await load(world, *(f"{name}.csv" for name in files))
    world.configure('auto_up_to = "0"', 'auto_up_to = "1000"')

    # Nobody is named, so not even a yes approves it. Only the marketplace can pay.
    ticket = await world.write(STRANGER, f"订单 {TEAPOT} 能退多少钱？")
    _, card = await world.propose(STRANGER, "好的，退吧", ticket=ticket)
    assert "无法证明订单是本人的" in card.text
    await world.write("another@example.com", f"订单 {TEAPOT} 不退了，请撤回退款申请")
    assert await world.states() == ["pending"]
    await world.click(AMY, card, APPROVE)
    assert f"请在店铺后台为订单 {TEAPOT} 退款" in card.text
    await world.click(AMY, card, MARK_PAID)
    assert (await world.states(), world.payouts) == (["paid"], [])
    assert "¥430.00" in ticket.replies[-1]["text"]

    ticket, card = await world.propose(
        "nora.whitlock@example.com", "Please refund invoice HEKI4S1M-0001."
    )
    assert "in_1tQ3AmpuL2vWnabPD7zZSXw8 · HEKI4S1M-0001" in card.text
    assert "US$49.00" in card.text
    assert "HEKI4S1M-0001" in ticket.replies[-1]["text"]

    # With its share of the discount and of the tax.
    ticket = await world.write("miles.tran@example.org", "Refund both Beeswax Candle of #1046.")
    assert "US$23.91" in ticket.replies[-1]["text"]

    for asked in ("查 #1046", "can order #1046 be refunded?", "Refund the candles of #1046"):
        assert "#1046" in (await world.mention(LIN, asked))[1].text

    ticket = await world.write("nora.whitlock@example.com", "When does my plan renew?")
    assert "no subscription" not in ticket.replies[-1]["text"]

    # A bill does not say whether the goods have shipped, so we cannot say that it is too late.
    ticket = await world.write(STRANGER, "订单 QH202610080006 请退款")
    assert ticket.replies[-1]["outcome"] == "escalated"


async def test_a_sender_with_no_charge_is_asked_once_for_the_order_number(world):
    await load(world, "doudian-orders.csv")
    await world.sql("INSERT INTO customers (id, name, email) VALUES ('C9', '', 'new@example.com')")

    ticket = await world.write(STRANGER, "我要退款")
    assert "订单号" in ticket.replies[-1]["text"]
    await world.write(STRANGER, "订单号是 6900000000000000001", ticket)
    assert [each["outcome"] for each in ticket.replies] == ["asked", "escalated"]

    ticket = await world.write("new@example.com", "请退我 100 元")
    _, card = await world.propose("new@example.com", TEAPOT, ticket=ticket)
    assert "无法证明订单是本人的" in card.text
    assert await world.sql("SELECT charge_id, amount FROM refunds") == [(TEAPOT, 100)]


async def import_own_order(world, tmp_path, order_id, reference):
    (tmp_path / "orders.csv").write_text(
        "order_id,customer_id,status,currency,paid_at,paid_amount,payment_ref,gateway,"
        "line_id,item,quantity,unit_price\n"
        f"{order_id},C0001,paid,CNY,2026-10-08,58,{reference},bank_transfer,1,茶杯,1,58\n"
    )
    assert (await world.cli("import", "orders", tmp_path / "orders.csv")).exit_code == 0


async def test_of_one_payment_that_is_held_twice_only_one_charge_is_refunded(world, tmp_path):
    await load(world, "wechat-trade-bill.csv")
    await world.sql("UPDATE orders SET status = 'paid'")
    ((reference,),) = await world.sql("SELECT payment_ref FROM orders WHERE id = %s", BILLED)
    ((email,),) = await world.sql("SELECT email FROM customers WHERE id = 'C0001'")
    _, billed = await world.propose(STRANGER, f"订单 {BILLED} 请退款")

    # Nothing ties the two yet, so finance pays this one by hand.
    await import_own_order(world, tmp_path, "OWN-1", "")
    _, own = await world.propose(email, "订单 OWN-1 请退款")
    await world.click(AMY, own, APPROVE)
    await world.click(AMY, own, MARK_PAID)
    await import_own_order(world, tmp_path, "OWN-1", reference)
    await world.click(AMY, billed, APPROVE)
    assert "这笔付款还记在另一条记录上" in billed.text

    await import_own_order(world, tmp_path, "OWN-2", reference)
    asked = await world.write(email, "订单 OWN-2 请退款")
    _, answer = await world.mention(LIN, "特批 OWN-2 58 客户投诉")
    assert asked.replies[-1]["outcome"] == "escalated"
    assert f"与 {BILLED} 是同一笔付款" in answer.text
    assert (await world.states(), world.payouts) == (["held", "paid"], [])

    # What a race would come to: both proposed on the books as they were before.
    with pytest.raises(psycopg.errors.CheckViolation, match="as one charge only"):
        await world.sql(
            "INSERT INTO refunds (id, charge_id, payment_ref) VALUES ('RF1', 'OWN-2', %s)",
            reference,
        )

    # A checkout that the company split into two orders is not one charge held twice.
    await world.sql("UPDATE orders SET payment_ref = 'split' WHERE id LIKE 'OWN-%%'")
    await world.propose(email, "订单 OWN-2 请退款")


async def test_our_own_refund_counts_once_beside_others_and_a_click_waits_for_no_import(world):
    bill = read_bill((EXPORTS / "wechat-trade-bill.csv").read_bytes())
    await load(world, "wechat-trade-bill.csv")
    await world.sql(
        "UPDATE orders SET status = 'paid', customer_id = 'C0001' WHERE id = 'QH202610080006'"
    )
    ((email, reference),) = await world.sql(
        "SELECT email, payment_ref FROM orders JOIN customers ON customers.id = customer_id"
        " WHERE orders.id = 'QH202610080006'"
    )
    world.sandbox.billing.payments[reference] = Decimal(58)
    _, card = await world.propose(email, "订单 QH202610080006 请退 30 元")
    assert "无法证明" not in card.text

    def refund(name, amount, request_id=None):
        return ReportedRefund(
            id=name,
            charge_id="QH202610080006",
            payment_ref=reference,
            amount=Money(Decimal(amount), "CNY"),
            request_id=request_id,
        )

    async def given_back_after(*records):
        async with db.transaction() as conn:
            await merging.store(conn, records, UTC)
        query = "SELECT greatest(refunded_amount, refunded_by_us) FROM charges WHERE id = %s"
        return (await world.sql(query, "QH202610080006"))[0][0]

    async with open_database(world.env["DATABASE_URL"]) as db:
        async with db.transaction() as importing:
            await merging.store(importing, bill, UTC)
            await world.click(AMY, card, APPROVE)
            assert await world.states() == ["paid"]
            assert await world.sql("SELECT 1 FROM orders, customers FOR UPDATE NOWAIT")

        await world.sql("UPDATE refunds SET payout_method = 'wechat'")
        ((key,),) = await world.sql("SELECT payout_key FROM refunds")
        ours, theirs = refund("501", 30, key), refund("502", 20)
        assert await given_back_after(theirs) == 50
        assert await given_back_after(ours, theirs) == 50

        # The company's own system refunds under numbers of its own.
        await world.sql("TRUNCATE reported_refunds")
        await world.sql("UPDATE refunds SET payout_method = 'webhook'")
        assert await given_back_after(refund("503", 30, "THEIRS-1")) == 30


async def test_a_model_may_name_an_order_by_its_masked_number(cli, model, start_agent, env):
    await asyncio.to_thread(cli, "import", "auto", EXPORTS / "doudian-orders.csv")
    agent = await start_agent('[[refund_rules]]\nid = "all"\nkind = "order"\npay = "items"')
    model.will(reads({"kind": "refund", "charge": {"id": "****6771"}}))

    result = await agent.ask(f"订单 {TEAPOT} 请退款", STRANGER)

    assert (result.outcome, result.invoice_id) == ("proposed", TEAPOT)
