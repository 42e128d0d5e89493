"""The kinds of work that the benchmark times."""

import asyncio
import gc
import json
import secrets
import time
from datetime import UTC, datetime
from itertools import islice

import httpx
from standardwebhooks import Webhook

from bot.sandbox.story import eventually
from bot.sandbox.world import FINANCE
from tests.support.model_server import (
    A_DEMAND,
    A_QUESTION,
    NO_FAULT,
    calls,
    purpose_of,
    says,
    shown_in,
)
from tests.support.rig import DUPLICATE, address_of_customer, price_of_customer


def answer_well(request):
    """Reads, writes and checks, for the two kinds of ticket that are sent here."""
    is_a_demand = "退" in shown_in(request)["message"]
    match purpose_of(request):
        case "read":
            return (A_DEMAND if is_a_demand else A_QUESTION)(request)
        case "write":
            return says(
                "{{1}}" if is_a_demand else "在设置里关闭即可。[renewal-and-cancellation#1]"
            )
    return NO_FAULT


def how_to(number):
    """A question for the model, which its cache has not seen."""
    return f"怎么关闭自动续费？第 {secrets.randbelow(10**6)} 次问"


def after(seconds, answer):
    async def slowly(request):
        await asyncio.sleep(seconds)
        return answer(request) if callable(answer) else answer

    return slowly


async def post_tickets(rig, count, text=lambda number: DUPLICATE, connections=32):
    """Webhooks a second. They are signed first and sent raw, to leave the cores to the server."""
    signer, now, batch = (
        Webhook(rig.env["TICKET_WEBHOOK_SECRET"]),
        datetime.now(UTC),
        secrets.token_hex(4),
    )
    requests = []
    for number in range(count):
        name = f"{batch}-{number}"
        data = {
            "ticket_id": name,
            "body": text(number),
            "requester": {"email": f"{name}@example.com"},
        }
        body = json.dumps({"type": "ticket.message", "data": data})
        requests.append(
            f"POST /webhooks/tickets HTTP/1.1\r\nhost: bench\r\ncontent-length: {len(body)}\r\n"
            f"webhook-id: {name}\r\nwebhook-timestamp: {int(now.timestamp())}\r\n"
            f"webhook-signature: {signer.sign(name, now, body)}\r\n\r\n{body}".encode()
        )

    async def send():
        reader, writer = await asyncio.open_connection("127.0.0.1", rig.ports[0])
        while requests:
            writer.write(requests.pop())
            answer = await reader.readuntil(b"}")
            assert answer.startswith(b"HTTP/1.1 202"), answer
        writer.close()

    began = time.perf_counter()
    await asyncio.gather(*(send() for _ in range(connections)))
    return count / (time.perf_counter() - began)


async def new_cards(rig, count):
    """Each of the next cards in the finance group, as it arrives."""
    messages = rig.sandbox.feishu.messages
    seen = len(messages)

    async def arriving(left):
        nonlocal seen
        while left:
            await asyncio.sleep(0.002)
            fresh, seen = (
                list(islice(reversed(messages.values()), len(messages) - seen)),
                len(messages),
            )
            for card in (each for each in reversed(fresh) if each.chat_id == FINANCE):
                left -= 1
                yield card

    return arriving(count)


async def one_signature_customers(rig, count):
    found = []
    while len(found) < count:
        found += [n for n in await rig.add_customers(count) if price_of_customer(n) <= 1000]
    return found[:count]


async def whole_refunds(rig, count, at_once=40):
    """Refunds a second, until the last customer and the support group have been told."""
    sandbox, room = rig.sandbox, asyncio.Semaphore(at_once)
    customers, cards = await one_signature_customers(rig, count), await new_cards(rig, count)
    paid_before, tickets = len(sandbox.billing.payouts), []

    async def write(number):
        tickets.append(
            await sandbox.tickets.write(address_of_customer(number), DUPLICATE, f"T{number}")
        )

    async def approve(card):
        toast = await sandbox.click("ou_amy", card, "批准")
        if toast["type"] != "success":  # a busy server may not have recorded the card yet
            print(f"A click was refused, and is made once more: {toast}", flush=True)
            await asyncio.sleep(1)
            toast = await sandbox.click("ou_amy", card, "批准")
        assert toast["type"] == "success", toast
        room.release()

    async def write_all(group):
        for number in customers:
            await room.acquire()
            group.create_task(write(number))

    began, clicked = time.perf_counter(), []
    async with asyncio.TaskGroup() as group:
        group.create_task(write_all(group))
        async for card in cards:
            clicked.append(card)
            group.create_task(approve(card))
    await eventually(lambda: all(len(each.posts) == 3 for each in tickets), "the replies", 300)
    seconds = time.perf_counter() - began
    assert len(sandbox.billing.payouts) == paid_before + count
    await eventually(
        lambda: all("已退款" in each.content["header"]["title"]["content"] for each in clicked),
        "the cards",
    )
    return count / seconds


async def ticket_to_card(rig, count, every=0.25):
    """The mean seconds from the webhook to the card, and the cards."""
    customers, arriving = await one_signature_customers(rig, count), await new_cards(rig, count)
    written_at = []
    for place, number in enumerate(customers):
        await asyncio.sleep(every * (1 + place % 10 / 30))  # to meet the worker's poll at any phase
        written_at.append(time.time())
        await rig.sandbox.tickets.write(address_of_customer(number), DUPLICATE, f"T{number}")
    cards = [card async for card in arriving]
    return (sum(card.sent_at for card in cards) - sum(written_at)) / count, cards


async def plain_tool_loop(rig):
    """Seconds for a model to list the invoices, check one and propose it, with free tools."""
    steps = ("list_invoices", "check_refund", "propose_refund")
    rig.model.will(*(after(1, calls(name, call_id=name)) for name in steps))
    messages, began = [{"role": "user", "content": DUPLICATE}], time.perf_counter()
    async with httpx.AsyncClient(base_url=rig.model.url) as client:
        while messages[-1].get("tool_call_id") != steps[-1]:
            asked = {"model": "main", "messages": messages}
            response = await client.post("chat/completions", json=asked)
            answer = response.json()["choices"][0]["message"]
            result = {
                "role": "tool",
                "tool_call_id": answer["tool_calls"][0]["id"],
                "content": "{}",
            }
            messages += [answer, result]
    return time.perf_counter() - began


async def clicks_under_load(rig, cards, queued=5000, per_second=12):
    """Each click's seconds and each payout's, with this many tickets waiting throughout."""
    rig.model.will(after(2, answer_well))
    await post_tickets(rig, queued + 1000 + 60 * len(cards) // per_second, how_to)
    gc.freeze()  # the stand-ins live in this process, and its own pauses are not the product's
    payouts, answers, paid = rig.sandbox.billing.payouts, [], []
    for card in cards:
        before, began = len(payouts), time.perf_counter()
        assert (await rig.sandbox.click("ou_amy", card, "批准"))["type"] == "success"
        answers.append(time.perf_counter() - began)
        while len(payouts) == before:
            await asyncio.sleep(0.002)
        paid.append(time.perf_counter() - began)
        await asyncio.sleep(1 / per_second - paid[-1])
    ((waiting,),) = await rig.sql("SELECT count(*) FROM jobs WHERE queue = 'tickets'")
    assert waiting >= queued, f"only {waiting} tickets were still queued"
    return answers, paid


async def clicks_beside_a_large_customer(rig, cards, charges):
    """Each click's seconds, while one customer with this many charges asks for refunds."""
    (number,) = await rig.add_customers(1)
    await rig.sql(
        "INSERT INTO invoices SELECT id || '-' || n, customer_id, subscription_id, amount + n %% 7,"
        " currency, status, issued_at, paid_at - n * interval '1 minute', period_start, period_end,"
        " false FROM invoices, generate_series(1, %s) n WHERE id = %s",
        [charges, f"L{number}-1"],
    )
    await rig.sql("ANALYZE")
    answers = []
    for place, card in enumerate(cards):
        await rig.sandbox.tickets.write(address_of_customer(number), DUPLICATE, f"large{place}")
        await asyncio.sleep(place % 10 * 0.02)  # to meet each stage of its run
        began = time.perf_counter()
        assert (await rig.sandbox.click("ou_amy", card, "批准"))["type"] == "success"
        answers.append(time.perf_counter() - began)
        await rig.until_idle()
    return answers


async def overlapping_calls(rig, count, seconds):
    """The most model calls in flight, the database connections then, and the seconds for all."""
    in_flight, peak, connections = 0, 0, 0

    async def slow_model(request):
        nonlocal in_flight, peak, connections
        if purpose_of(request) != "read":
            return answer_well(request)
        in_flight += 1
        peak = max(peak, in_flight)
        if in_flight == count:
            ((connections,),) = await rig.sql(
                "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
            )
        await asyncio.sleep(seconds)
        in_flight -= 1
        return answer_well(request)

    rig.model.will(slow_model)
    began = time.perf_counter()
    await post_tickets(rig, count, how_to)
    await rig.until_idle()
    return peak, connections, time.perf_counter() - began
