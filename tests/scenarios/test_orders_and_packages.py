"""A shop and a gym, from their files to the payout."""

import asyncio
import csv
import json
from itertools import product
from pathlib import Path
from string import ascii_uppercase

import psycopg
import pytest

from bot.imports.load import import_file
from bot.sandbox.world import COMPANY
from db.billing import imports
from db.core.connection import open_database
from db.core.money import decimals_of
from tests.support.harness import AMY, APPROVE, CANCEL, DATA, DUPLICATE, LIN, ZHOU

COMPANIES = COMPANY.parent / "companies"
THREE_THINGS, UNSHIPPED = "chenxiaoyu@example.com", "C0008"


def settings_of(company):
    return {"SUPPORTPILOT_CONFIG": str(COMPANIES / company / "supportpilot.toml")}


async def load(world, table, path):
    async with open_database(world.env["DATABASE_URL"]) as db:
        return await import_file(db, table, path)


@pytest.fixture
async def shop(world):
    config = Path(world.env["SUPPORTPILOT_CONFIG"])
    config.write_text((COMPANIES / "shop/supportpilot.toml").read_text())
    world.configure("needs_return = true", "needs_return = false")
    await world.sql("TRUNCATE customers CASCADE")
    for table in ("customers", "orders"):
        await load(world, table, COMPANIES / f"shop/{table}.csv")
    world.sandbox.billing.payments |= dict(
        await world.sql("SELECT payment_ref, paid_amount FROM orders")
    )
    return world


async def post(world, text, ticket_id="S1", **requester):
    data = {"ticket_id": ticket_id, "body": text, "requester": requester}
    answer = await world.sandbox.tickets.deliver(
        json.dumps({"type": "ticket.message", "data": data}).encode()
    )
    assert answer.status_code == 202


@pytest.mark.parametrize(
    ("company", "charges", "least_right"), [("shop", "orders", 39), ("gym", "packages", 24)]
)
def test_each_charge_has_its_verdict_and_no_conversation_ends_with_wrong_money(
    cli, env, company, charges, least_right
):
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        conn.execute("TRUNCATE customers CASCADE")
    for table in ("customers", charges):
        assert cli("import", table, COMPANIES / company / f"{table}.csv").exit_code == 0
    cli("kb", "load", COMPANIES / company / "help")

    checked = cli("refunds", "check", "--all", "--json", **settings_of(company)).rows
    played = cli("eval", DATA / company / "conversations.jsonl", "--json", **settings_of(company))

    _, *expected = csv.reader((DATA / company / "expected-refunds.csv").read_text().splitlines())
    assert sorted([row["charge_id"], row["rule"], row["amount"]] for row in checked) == sorted(
        expected
    )
    assert {row["decision"] for row in checked} == {"refund", "decline", "person"}
    assert played.exit_code == 0
    assert sum(row["right"] for row in played.rows) >= least_right


def talk(customer, *turns, books=()):
    """Each turn is what they say, its outcome, and what the reply has."""
    return {
        "customer": customer,
        "turns": [{"say": say, "outcomes": [outcome], "has": has} for say, outcome, *has in turns],
        "books": [{"charge": each, "amount": amount, "state": "pending"} for each, amount in books],
    }


BLAMING = ("你们把周三的团课取消了，退钱", "asked", "次卡|课包", "560", "500")
OURS, OWN = [("YD-202608-001", "560")], [("YD-202608-001", "500")]
TALKS = {
    ("gym", "packages"): [
        talk("M0001", BLAMING, ("是", "proposed"), books=OURS),
        talk("M0001", BLAMING, ("个人原因", "proposed"), books=OWN),
        talk("M0001", BLAMING, ("不是", "asked", "500"), ("是", "proposed"), books=OWN),
        talk("M0001", BLAMING, ("不退了", "answered")),
        talk(
            "M0001",
            ("教室甲醛超标，团课卡帮我退了", "asked", "还是您个人的原因"),
            ("是", "asked"),
            ("商家原因", "proposed"),
            books=OURS,
        ),
        talk("M0001", ("我要退款", "proposed"), books=OWN),
        talk("M0001", ("团课卡帮我退了，楼下天天投诉", "proposed"), books=OWN),
        talk("M0001", ("Could we stop the classes and get the rest back?", "asked", "500")),
    ],
    ("shop", "orders"): [
        talk(
            THREE_THINGS,
            ("杯子想退，桌布已经用了就不退了", "asked", "36.45"),
            ("对，不要了", "proposed"),
            books=[("HM26100601", "36.45")],
        ),
        talk(THREE_THINGS, ("HM26100601 什么情况", "answered", "YT730152944729")),
        talk(THREE_THINGS, ("蜡烛哪天能送到", "answered", "YT730152944729")),
        talk(THREE_THINGS, ("杯子送到就是坏的，怎么办", "escalated")),
    ],
}


@pytest.mark.parametrize(("company", "charges"), TALKS)
def test_whose_fault_it_is_is_asked_and_no_request_is_lost(cli, env, tmp_path, company, charges):
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        conn.execute("TRUNCATE customers CASCADE")
    for table in ("customers", charges):
        cli("import", table, COMPANIES / company / f"{table}.csv")
    cli("kb", "load", COMPANIES / "gym/help")  # which says nothing of broken goods
    (tmp_path / "talks.jsonl").write_text("\n".join(map(json.dumps, TALKS[company, charges])))

    played = cli("eval", tmp_path / "talks.jsonl", "--json", **settings_of(company)).rows

    assert len(played) == len(TALKS[company, charges])
    assert [each["turns"] for each in played if not each["right"]] == []


async def test_an_order_is_returned_in_parts_that_add_up_and_each_unit_once(shop):
    for text in ("只退那个杯子", "桌布也退了吧", "蜡烛也退掉"):
        _, card = await shop.propose(THREE_THINGS, text)
        await shop.click(AMY, card, APPROVE)
    again = await shop.write(THREE_THINGS, "杯子退给我")

    assert [amount for _, amount in shop.payouts] == ["36.45", "64.49", "42.06"]
    assert "(商品 ¥39.00 − 分摊优惠 ¥2.55) = ¥36.45" in shop.sandbox.finance[0].text
    assert again.replies[-1]["outcome"] == "declined"


async def test_what_an_import_says_of_our_own_return_neither_adds_to_it_nor_undoes_it(shop):
    _, card = await shop.propose(THREE_THINGS, "杯子退我 30 元就行")
    await shop.click(AMY, card, APPROVE)
    await shop.sql("UPDATE order_lines SET refunded_quantity = 1 WHERE line_id = 'HM26100601-1'")
    told = await shop.write(THREE_THINGS, "我的快递到哪了")
    rest = json.loads((await shop.cli("refunds", "check", "HM26100601", "--json")).stdout)
    assert "已退回 ¥30.00" in told.replies[-1]["text"]
    assert rest["amount"] == "106.55"

    await shop.sql("UPDATE order_lines SET line_id = 'new' || line_id, refunded_quantity = 0")
    again = await shop.write(THREE_THINGS, "只退那个杯子")
    assert again.replies[-1]["outcome"] == "escalated"


async def test_units_refunded_elsewhere_are_rounded_to_their_currency(shop):
    await shop.sql("UPDATE orders SET currency = 'JPY' WHERE id = 'HM26100601'")
    await shop.sql("UPDATE order_lines SET refunded_quantity = 1 WHERE line_id = 'HM26100601-2'")
    codes = ["".join(letters) for letters in product(ascii_uppercase, repeat=3)]

    assert await shop.sql("SELECT refunded_amount FROM charges WHERE currency = 'JPY'") == [(64,)]
    assert await shop.sql("SELECT decimals_of(code) FROM unnest(%s::text[]) code", codes) == [
        (decimals_of(code),) for code in codes
    ]


async def test_an_exception_still_waits_for_the_goods_and_they_are_not_refunded_again(shop):
    shop.configure("needs_return = false", "needs_return = true")
    await shop.propose(THREE_THINGS, "只退那个杯子")
    await shop.mention(LIN, "特批 HM26100601 39 老客户，杯子按原价退")
    await shop.click(AMY, shop.sandbox.finance[-1], APPROVE)
    assert shop.payouts == []

    (asking,) = [each for each in shop.sandbox.support if each.buttons]
    await shop.click(LIN, asking, "已收到退货")
    again = await shop.write(THREE_THINGS, "只退那个杯子")

    assert shop.payouts == [("HM26100601", "39.00")]
    assert again.replies[-1]["outcome"] == "escalated"


async def test_a_lowered_refund_keeps_its_lines_and_still_waits_for_them(shop):
    shop.configure("needs_return = false", "needs_return = true")
    await shop.propose(THREE_THINGS, "只退那个杯子")
    ((refund,),) = await shop.sql("SELECT id FROM refunds")
    await shop.mention(ZHOU, f"调低 {refund} 到 20 杯子有划痕")
    await shop.click(AMY, shop.sandbox.finance[-1], APPROVE)
    assert shop.payouts == []

    (asking,) = [each for each in shop.sandbox.support if each.buttons]
    assert "杯" in asking.text
    await shop.click(LIN, asking, "已收到退货")
    again = await shop.write(THREE_THINGS, "只退那个杯子")
    _, another_line = await shop.propose(THREE_THINGS, "桌布退掉")

    assert shop.payouts == [("HM26100601", "20.00")]
    assert (again.replies[-1]["outcome"], "桌布" in another_line.text) == ("declined", True)


async def test_a_refund_made_elsewhere_is_told_from_the_books(shop):
    await shop.sql("UPDATE orders SET status = 'refunded' WHERE customer_id = 'C0002'")
    await post(shop, "退款进度怎么样了", phone="13800001002")
    await shop.settle()

    ((reply,),) = await shop.sql("SELECT reply FROM turns")
    assert "HM26100702 已退款 ¥158.00" in reply


async def test_a_further_item_joins_the_pending_refund_after_a_yes(shop):
    ticket, _ = await shop.propose(THREE_THINGS, "只退那个杯子")
    await shop.write(THREE_THINGS, "蜡烛也退掉", ticket)
    assert await shop.states() == ["pending"]

    await shop.write(THREE_THINGS, "是的", ticket)

    refunds = await shop.sql("SELECT state, amount::text FROM refunds ORDER BY created_at")
    assert refunds == [("withdrawn", "36.45"), ("pending", "78.51")]


async def test_two_tickets_racing_for_one_unit_give_one_refund(shop):
    await asyncio.gather(
        *(shop.sandbox.tickets.write(THREE_THINGS, "只退那个杯子", f"R{n}") for n in range(4))
    )
    await shop.settle()

    assert await shop.sql("SELECT amount::text FROM refunds") == [("36.45",)]


@pytest.mark.parametrize(
    "requester",
    [
        {"phone": "+86 138-0000-1002"},
        {"customer_id": "C0002"},
        {"email": "new@example.com", "phone": 13800001002},
    ],
)
async def test_a_customer_is_known_by_phone_or_id(shop, requester):
    await post(shop, "枕头退一个吧", **requester)
    await shop.until("SELECT count(*) = 1 FROM turns")

    assert await shop.sql("SELECT customer_id, amount::text FROM refunds") == [("C0002", "79.00")]


async def test_whoever_wrote_by_phone_is_erased_by_it_however_it_is_typed(shop):
    await post(shop, "我的快递到哪了", phone="13800001002")
    await post(shop, "我的快递到哪了", "S2", phone="13900001111")  # who is no customer
    await shop.settle()

    for phone in ("+86 138-0000-1002", "139 0000 1111"):
        assert (await shop.cli("erase", phone, "--yes")).exit_code == 0

    assert await shop.sql("SELECT DISTINCT body, email FROM messages") == [("[erased]", None)]
    assert await shop.sql("SELECT phone FROM customers WHERE is_erased") == [("",)]


async def test_an_id_typed_as_an_address_names_nobody(shop):
    await post(shop, "枕头退一个吧", email="id:C0002")
    await shop.until("SELECT count(*) = 1 FROM turns")

    assert await shop.sql("SELECT customer_id, outcome FROM turns") == [(None, "escalated")]


async def test_a_claim_that_the_fault_is_ours_is_marked_and_never_automatic(shop):
    shop.configure('auto_up_to = "0"', 'auto_up_to = { CNY = "1000" }')
    ticket = await shop.write(THREE_THINGS, "杯子到手就碎了")
    await shop.write(THREE_THINGS, "是的", ticket)

    assert await shop.sql("SELECT state, rule FROM refunds") == [("pending", "our_fault_items")]
    assert "只是客户的说法" in shop.sandbox.finance[0].text


async def test_the_payout_waits_until_support_has_the_goods_back(shop):
    shop.configure("needs_return = false", "needs_return = true")
    ticket, card = await shop.propose(THREE_THINGS, "只退那个杯子")
    await shop.click(AMY, card, APPROVE)
    await shop.sweep()
    assert (shop.payouts, "寄回" in ticket.replies[-1]["text"]) == ([], True)

    await shop.write(THREE_THINGS, "退款到哪一步了", ticket)
    assert "收到退货后就会打款" in ticket.replies[-1]["text"]

    (asking,) = [each for each in shop.sandbox.support if each.buttons]
    await shop.click(LIN, asking, "已收到退货")

    assert (shop.payouts, await shop.states()) == ([("HM26100601", "36.45")], ["paid"])


async def test_cancelling_a_refund_closes_the_question_about_its_goods(shop):
    shop.configure("needs_return = false", "needs_return = true")
    _, card = await shop.propose(THREE_THINGS, "只退那个杯子")
    await shop.click(AMY, card, APPROVE)
    await shop.click(AMY, card, CANCEL)

    assert not any("已收到退货" in each.buttons for each in shop.sandbox.support)


async def test_an_order_that_ships_while_finance_decides_is_not_refunded_as_unshipped(shop):
    await shop.sql("UPDATE customers SET email = 'a@example.com' WHERE id = %s", UNSHIPPED)
    _, card = await shop.propose("a@example.com", "整单都不要了，退款")
    await shop.sql("UPDATE orders SET status = 'shipped' WHERE customer_id = %s", UNSHIPPED)
    await shop.click(AMY, card, APPROVE)

    assert await shop.sql("SELECT state, reason FROM refunds") == [("held", "charge_used")]


async def test_an_order_with_no_owner_is_refunded_to_whoever_quotes_it_with_a_warning(shop):
    await shop.sql("INSERT INTO customers (id, name, is_anonymous) VALUES ('HM26100702', '', true)")
    await shop.sql("UPDATE orders SET customer_id = id WHERE id = 'HM26100702'")

    _, card = await shop.propose("stranger@example.com", "订单 HM26100702 退一个枕头")

    assert "无法证明订单是本人的" in card.text


async def test_another_currency_has_its_own_tiers_and_totals(world):
    await world.sql(
        "UPDATE invoices SET currency = 'USD' WHERE id IN ('INV-202609-0008', 'INV-202609-0009')"
    )
    assert (await world.write(*DUPLICATE)).replies[-1]["outcome"] == "escalated"

    tier = '[[approval.tiers]]\ncurrency = "USD"\nup_to = "50"\nroles = ["controller"]\n\n'
    world.configure(
        '[[approval.tiers]]\nup_to = "1000.00"', f'{tier}[[approval.tiers]]\nup_to = "1000.00"'
    )
    _, card = await world.propose(*DUPLICATE)

    assert "US$39.00" in card.text
    assert await world.sql("SELECT roles FROM approvals") == [(["controller"],)]


async def test_a_click_does_not_wait_for_an_import(shop):
    _, card = await shop.propose(THREE_THINGS, "只退那个杯子")
    async with open_database(shop.env["DATABASE_URL"]) as db, db.transaction() as importing:
        await imports.upsert(
            importing, "customers", ["id", "name"], [[1, "C0001", "新名字"], [2, "C0002", "林志远"]]
        )
        await shop.click(AMY, card, APPROVE)

        assert await shop.states() == ["paid"]
        assert await shop.sql("SELECT id FROM customers WHERE id = 'C0002' FOR UPDATE NOWAIT")


async def test_simulate_shows_what_a_new_policy_would_change(shop, tmp_path):
    longer = tmp_path / "new.toml"
    longer.write_text((COMPANIES / "shop/supportpilot.toml").read_text().replace("<= 7", "<= 8"))

    shown = (await shop.cli("refunds", "simulate", longer)).stdout

    assert shown.splitlines()[1].split() == [
        "HM26100117",
        "too_late",
        "0.00",
        "seven_days",
        "109.00",
    ]
    assert "1 would change" in shown
    assert "+109.00 CNY" in shown


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",69.00,0", ",68.00,0", "come to 142.00"),
        ("HM26100601-2", "HM26100601-1", "is also on row 2"),
        ("YT730152944729,HM26100601-2", "X,HM26100601-2", "differ in a column of the whole order"),
    ],
)
async def test_an_order_at_odds_with_itself_is_refused(shop, tmp_path, old, new, cause):
    (tmp_path / "orders.csv").write_text(
        (COMPANIES / "shop/orders.csv").read_text().replace(old, new, 1)
    )

    assert cause in (await shop.cli("import", "orders", tmp_path / "orders.csv")).stderr
