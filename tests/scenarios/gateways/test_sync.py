"""`supportpilot sync`, and the worker's own."""

import json
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from fastapi.responses import RedirectResponse

from bot.runtime.server import address_of, listen, serving
from tests.support.gateway_servers import Alipay, Stripe, WeChat
from tests.support.harness import AMY, APPROVE, DATA, HE, LIN

CHINA, DAY, HOUR = ZoneInfo("Asia/Shanghai"), timedelta(days=1), 3600
BILLS = {"wechat": "wechat-trade-bill", "alipay": "alipay-business-detail"}
# In each bill: a payment of 299.00 with refunds of 149.50, and a refund of an older payment.
OLD_PAYMENTS = {"wechat": ("QH202609290417", "128.00"), "alipay": ("QH202609300522", "460.00")}
MEMBERSHIPS = {"wechat": "4500000233202610085069574271", "alipay": "QH202610080101"}


def bill_of(name):
    return (DATA / f"exports/{BILLS[name]}.csv").read_bytes()


@pytest.fixture
def yesterday():
    """It is noon in China, so yesterday's bills are due."""
    noon = datetime.now(CHINA).replace(hour=12)
    with time_machine.travel(noon.astimezone(UTC).timestamp()):
        yield noon.date() - DAY


@pytest.fixture
async def serve(stopped_world, tmp_path):
    async with AsyncExitStack() as stack:

        async def start(kind, *, is_ours=True):
            server, listener = kind("pay_0005", 95000), listen()
            await stack.enter_async_context(serving(server.app, listener))
            settings = server.settings(address_of(listener), tmp_path)
            stopped_world.env |= settings if is_ours else {}
            return server

        yield start


async def sync(world, since=None, *, fails=False):
    since = ["--since", since] if since else []
    result = await world.cli("sync", "--json", *since)
    assert result.exit_code == fails, result.output
    return {row["gateway"]: row for row in map(json.loads, result.stdout.splitlines())}


async def refunded(world, payment_ref):
    query = "SELECT greatest(refunded_amount, refunded_by_us) FROM charges WHERE payment_ref = %s"
    ((amount,),) = await world.sql(query, payment_ref)
    return f"{amount:.2f}"


async def test_stripe_is_read_in_pages_and_nothing_is_added_twice(
    stopped_world, serve, yesterday, tmp_path
):
    world, stripe = stopped_world, await serve(Stripe)
    for number in range(205):
        stripe.sell(number + 100, 500, ago=2 * HOUR)
    stripe.sell("declined", 0, status="failed", captured=False)
    stripe.sell("held", 0, captured=False)
    debit = stripe.sell("debit", 700, ago=5 * 24 * HOUR, status="pending")
    stripe.sell("known", 3900, payment_intent="pay_0009")
    now = int(time.time())
    invoice = {
        "id": "in_1",
        "number": "ACME-0001",
        "billing_reason": "subscription_create",
        "parent": {"subscription_details": {"subscription": "sub_1"}},
        "lines": {"data": [{"period": {"start": now, "end": now + 365 * 24 * HOUR}}]},
    }
    customer = {"id": "cus_1", "object": "customer", "email": "LiNa@example.com"}
    stripe.sell("year", 95000, customer=customer, invoice=invoice)

    stripe.calls_to_throttle = 1  # the second page
    cut_short = (await sync(world, yesterday, fails=True))["stripe"]
    assert (cut_short["added"], cut_short["error"]) == (0, "Stripe RateLimitError")
    assert (await sync(world))["stripe"]["added"] == 206
    assert await world.sql(
        "SELECT id, kind, customer_id, number FROM charges WHERE payment_ref = 'ch_year'"
    ) == [("in_1", "invoice", "C0002", "ACME-0001")]

    stripe.succeed_late(debit)
    stripe.sell("listed_late", 900, ago=HOUR // 2)
    assert (await sync(world))["stripe"]["added"] == 2
    assert (await sync(world, yesterday))["stripe"]["added"] == 0

    (tmp_path / "ours.csv").write_text(
        "id,customer_id,name,unit,amount,currency,paid_at,bought,used,payment_ref\n"
        f"P1,C0001,Top-up,money,7.00,CNY,{yesterday},7,0,pi_debit"
    )
    await world.cli("import", "packages", tmp_path / "ours.csv")
    assert (await sync(world))["stripe"]["added"] == 0
    assert await world.sql("SELECT id FROM charges WHERE payment_ref = 'pi_debit'") == [("P1",)]

    stripe.unreadable = {"events"}
    assert "needs the right to read" in (await sync(world, fails=True))["stripe"]["error"]
    world.env["SYNC_ADDS_CHARGES"] = "false"
    stripe.sell("unwanted", 900)
    assert (await sync(world))["stripe"]["added"] == 0


@pytest.mark.parametrize("gateway", [Stripe], indirect=True)
async def test_a_worker_adds_a_refund_from_the_console_to_ours_and_tells_of_a_long_failure(
    stopped_world, gateway, card
):
    world = stopped_world
    await world.click(AMY, card, APPROVE)
    gateway.record(10000)
    gateway.record(7700)["failed"] = True
    await world.sweep("gateways")
    assert await refunded(world, "pay_0005") == "19.99"  # the schedule is off

    await world.sql("INSERT INTO sync_cursors VALUES ('stripe', now())")
    await world.start(SYNC_ON_SCHEDULE="true")
    await world.sweep("gateways")
    assert await refunded(world, "pay_0005") == "119.99"
    await world.mention(LIN, "特批 INV-202605-0005 10 再补偿一点")
    for signer in (AMY, HE):
        await world.click(signer, world.sandbox.finance[-1], APPROVE)
    await world.sweep("gateways")
    assert (await world.states(), await refunded(world, "pay_0005")) == (["paid"] * 2, "129.99")

    gateway.unreadable = {"refunds"}
    await world.sweep("gateways")
    assert "无法从 stripe 同步" not in world.sandbox.finance[-1].text
    await world.sql("UPDATE sync_cursors SET failing_since = failing_since - interval '2 hours'")
    await world.sweep("gateways")
    await world.sweep("gateways")
    assert sum("无法从 stripe 同步" in each.text for each in world.sandbox.finance) == 1


@pytest.mark.parametrize("kind", [WeChat, Alipay])
async def test_bills_join_the_books_and_a_late_one_is_waited_for(
    stopped_world, serve, yesterday, kind
):
    world, server, name = stopped_world, await serve(kind), kind.__name__.lower()
    (old_payment, old_refund), membership = OLD_PAYMENTS[name], MEMBERSHIPS[name]
    join = "UPDATE invoices SET payment_ref = %s, amount = %s WHERE payment_ref = %s"
    await world.sql(join, old_payment, 950, "pay_0005")
    await world.sql(join, membership, 299, "pay_0009")
    server.bills[yesterday], server.unfinished = bill_of(name), {yesterday}

    waiting = (await sync(world, yesterday - 2 * DAY))[name]
    assert datetime.fromisoformat(waiting["read_until"]).astimezone(CHINA).date() == yesterday
    assert str(yesterday) in waiting["notes"][0]

    server.unfinished, server.days_asked = set(), []
    expected = (DATA / f"exports/{BILLS[name]}.expected.jsonl").read_text().splitlines()
    assert (await sync(world))[name]["added"] == len(expected) - 1
    await sync(world)
    assert server.days_asked == [yesterday - DAY, yesterday]

    again = (await sync(world, yesterday))[name]
    assert (again["added"], again["changed"], again["new_refunds"]) == (0, 0, 0)
    assert await refunded(world, old_payment) == old_refund
    assert await refunded(world, membership) == "149.50"


@pytest.mark.parametrize("gateway", [WeChat, Alipay], indirect=True)
async def test_our_own_refund_in_a_bill_is_not_counted_again(stopped_world, gateway, propose):
    await stopped_world.click(AMY, await propose("100"), APPROVE)
    order, request = {
        "wechat": (b"QH202610080002", b"RF2026100819882"),
        "alipay": (b"QH202610080101", b"RF202610087536"),
    }[gateway.name]
    day, key = datetime.now(CHINA).date() - 2 * DAY, gateway.refunds[0]["key"].encode()
    gateway.bills[day] = bill_of(gateway.name).replace(order, b"pay_0005").replace(request, key)

    outcome = (await sync(stopped_world, day))[gateway.name]

    assert await refunded(stopped_world, "pay_0005") == "149.50"
    assert "another amount for INV-202605-0005" in outcome["notes"][-1]


async def test_a_bad_download_stops_only_its_own_gateway(
    stopped_world, serve, yesterday, monkeypatch
):
    world, wechat, alipay = stopped_world, await serve(WeChat), await serve(Alipay)
    elsewhere, visits = await serve(Alipay, is_ours=False), []
    elsewhere.download = visits.append
    wechat.bills[yesterday], alipay.bills[yesterday] = bill_of("wechat"), bill_of("alipay")

    async def errors():
        outcomes = await sync(world, yesterday, fails=True)
        cursors = await world.sql("SELECT DISTINCT read_until FROM sync_cursors")
        assert [each.astimezone(CHINA).date() for (each,) in cursors] == [yesterday]
        return " | ".join(each["error"] for each in outcomes.values())

    wechat.in_transit = lambda content: content.replace(b"299.00", b"999.00")
    alipay.in_transit = lambda content: content[:-30]
    assert "does not match its hash | Alipay's bill" in await errors()

    wechat.in_transit = lambda _: RedirectResponse(f"{elsewhere.url}/downloadBillFile.resource")
    alipay.link_host = elsewhere.url
    assert "307 to a download | Alipay gave a download link to a host" in await errors()

    wechat.in_transit = alipay.in_transit = bytes
    alipay.link_host = None
    with monkeypatch.context() as smaller:
        for name in BILLS:
            smaller.setattr(f"bot.clients.gateways.{name}.LARGEST_BILL", 2000)
        assert (await errors()).count(" MiB") == 2

    wechat.link_host, alipay.bills[yesterday] = elsewhere.url, "支付宝交易号,别的".encode("gbk")
    result = await world.cli("sync")
    assert (result.exit_code, visits) == (1, [])
    assert "Charges: 6 added" in result.stdout
    assert f"alipay stopped short: the bill of {yesterday} cannot be read" in result.stderr

    skipped = await world.cli("sync", "--since", yesterday + DAY, "--skip", "alipay")
    assert skipped.exit_code == 0
    alipay.bills[yesterday - 2 * DAY] = alipay.bills.pop(yesterday)
    assert "only the overlap" in (await sync(world, yesterday - DAY))["alipay"]["notes"][0]


async def test_bills_that_wechat_no_longer_serves_are_named(stopped_world, serve, yesterday):
    wechat = await serve(WeChat)
    wechat.unfinished = {yesterday - 86 * DAY}

    outcome = (await sync(stopped_world, yesterday - 200 * DAY, fails=True))["wechat"]

    assert "no longer served" in outcome["notes"][0]
    assert "still making the bill" in outcome["error"]


def test_it_needs_a_gateway_and_a_day_in_the_past(cli):
    assert "No gateway" in cli("sync").stderr
    assert "between 2010 and today" in cli("sync", "--since", "2999-01-01").stderr
