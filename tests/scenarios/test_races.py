import asyncio

import pytest

from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, PRORATED, REJECT, ZHOU


@pytest.mark.parametrize("first", [APPROVE, REJECT])
async def test_twenty_simultaneous_clicks_make_one_decision(world, first):
    ticket, card = await world.propose(*DUPLICATE)
    people, labels = world.sandbox.feishu_people, [first, REJECT if first == APPROVE else APPROVE]
    actions = [people.action_of(card.buttons[label], {"reason": "no"}) for label in labels]

    toasts = await asyncio.gather(
        *(people.act([AMY, ZHOU, HE][n % 3], card, actions[n % 2]) for n in range(20))
    )
    await world.settle()

    (winner,) = [toast["content"] for toast in toasts if toast["type"] == "success"]
    assert await world.states() == ["paid" if winner == "已批准" else "rejected"]
    assert len(world.sandbox.billing.calls) == (winner == "已批准")
    assert await world.refusals() == ["already_decided"] * 19
    assert len(ticket.replies) == 2


async def test_tickets_racing_for_one_invoice_make_one_refund(world):
    # Held at the lock, so that two runs have already judged the invoice to be refundable.
    async with world.conn.transaction():
        await world.sql("SELECT FROM customers WHERE id = 'C0003' FOR NO KEY UPDATE")
        tickets = [await world.sandbox.tickets.write(*PRORATED) for _ in range(3)]
        while await world.sql("SELECT count(*) > 1 FROM pg_locks WHERE NOT granted") != [(True,)]:
            await asyncio.sleep(0.02)
    await world.settle()

    outcomes = sorted(ticket.replies[0]["outcome"] for ticket in tickets)
    assert outcomes == ["declined", "declined", "proposed"]
    assert await world.states() == ["pending"]
    assert len(world.sandbox.finance) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ["请退款 INV-202609-0008 和 INV-202609-0009"],
        ["请退款 INV-202609-0008", "请退款 INV-202609-0009"],
        ["重复扣款，请退 INV-202609-0009", "重复扣款，请退 INV-202609-0008"],
    ],
)
async def test_asking_for_both_of_a_pair_refunds_one(world, texts):
    for _ in range(2):  # once more after it has been paid
        await asyncio.gather(*(world.write("liuyang@example.com", text) for text in texts))
        await world.settle()
        for card in world.sandbox.finance:
            if card.buttons:
                await world.click(AMY, card, APPROVE)

    assert world.payouts == [("INV-202609-0009", "39.00")]
    assert await world.states() == ["paid"]


async def test_a_part_refund_cannot_be_asked_for_again(world):
    _, card = await world.propose(*PRORATED)
    await world.click(AMY, card, APPROVE)

    again = await world.write(*PRORATED)

    assert again.replies[0]["outcome"] == "declined"
    assert "已经办理过退款" in again.replies[0]["text"]


async def test_asking_twice_does_not_refund_the_next_invoice(world):
    ticket, _ = await world.propose("zhulin@example.com", "专业版请退掉")

    await world.write("zhulin@example.com", "我要退款", ticket)

    assert ticket.replies[1]["refund_state"] == "pending"
    assert await world.states() == ["pending"]
