"""Crashes, outages and lost answers."""

import asyncio
import json

import pytest

from bot.sandbox.story import eventually
from bot.sandbox.world import COMPANY, FINANCE
from tests.support.harness import AMY, APPROVE, CANCEL, DUPLICATE, MARK_PAID


async def test_killed_while_paused_it_finishes_after_a_restart(stopped_world):
    world = stopped_world
    async with world.process("serve", "--port", world.port):
        await world.until_ready()
        ticket, card = await world.propose(*DUPLICATE)

    async with world.process("serve", "--port", world.port) as server:
        await world.until_ready()
        await world.click(AMY, card, APPROVE)
        server.terminate()
        assert await server.wait() == 0

    assert world.payouts == [("INV-202609-0009", "39.00")]
    assert [each["refund_state"] for each in ticket.replies] == ["pending", "paid"]


async def test_killed_just_after_proposing_it_does_not_decline_its_own_refund(stopped_world):
    world = stopped_world
    await world.start(worker=False)
    ticket = await world.sandbox.tickets.write(*DUPLICATE)

    # With the checkpoint unable to be written, the run is caught between its commit and its pause.
    async with world.conn.transaction():
        await world.sql("LOCK checkpoints IN SHARE MODE")
        async with world.process("worker"), asyncio.timeout(60):
            while await world.states() == []:
                await asyncio.sleep(0.02)
    assert await world.sql("SELECT attempts FROM jobs WHERE task = 'run_ticket'") == [(1,)]

    await world.sql("UPDATE jobs SET due_at = now()")  # its lease runs out
    await world.start()
    await world.settle()
    (card,) = world.sandbox.finance
    await world.click(AMY, card, APPROVE)

    assert [each["outcome"] for each in ticket.replies] == ["proposed", "answered"]
    assert await world.states() == ["paid"]


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM checkpoints", "UPDATE checkpoint_writes SET blob = 'junk', type = 'gone'"],
)
async def test_a_refund_finishes_without_its_checkpoint(world, damage):
    ticket, card = await world.propose(*DUPLICATE)

    await world.sql(damage)
    await world.click(AMY, card, APPROVE)

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "paid"]


async def test_with_feishu_down_the_card_arrives_later_once(world):
    feishu = world.sandbox.feishu
    feishu.faults.down = True
    ticket = await world.sandbox.tickets.write(*DUPLICATE)
    await world.until(
        "SELECT max(attempts) >= 4 FROM outbox WHERE payload ->> 'kind' = 'refund_card'"
    )
    assert len(ticket.replies) == 1
    assert world.sandbox.finance == []

    feishu.faults.answers_to_lose = 3
    feishu.faults.down = False
    await world.settle()

    (card,) = world.sandbox.finance
    assert len(world.sandbox.support) == 1
    assert (await world.click(AMY, card, APPROVE))["type"] == "success"


async def test_an_expired_access_token_is_renewed_without_a_retry(world):
    await world.propose(*DUPLICATE)
    world.sandbox.feishu.access_tokens.clear()

    await world.propose("lina@example.com", "申请退款")

    assert {each["code"] for each in world.sandbox.feishu.refusals} == {99991663}
    assert await world.sql("SELECT max(attempts) FROM outbox") == [(1,)]


async def test_a_card_that_cannot_be_delivered_is_put_before_a_person(world):
    world.sandbox.feishu.chats.remove(FINANCE)
    await world.write(*DUPLICATE)
    assert (
        "审批卡片无法送达（Feishu 230002: add the bot to the group）"
        in world.sandbox.support[-1].text
    )
    assert (await world.until_ready()).json()["undelivered"] == 1
    listing = await world.cli("deliveries", "list", "--json")
    assert json.loads(listing.stdout.splitlines()[0])["state"] == "failed"

    world.sandbox.feishu.chats.add(FINANCE)
    await world.cli("deliveries", "retry")
    await world.settle()
    assert len(world.sandbox.finance) == 1


async def test_a_reply_that_is_retried_keeps_its_id_and_its_place(world):
    faults = world.sandbox.tickets.faults
    faults.down = True
    ticket = await world.sandbox.tickets.write(*DUPLICATE)
    await world.until("SELECT count(*) = 1 FROM posted_cards")
    await world.sandbox.click(AMY, world.sandbox.finance[0], APPROVE)
    await world.sql(
        "UPDATE outbox SET queued_at = now() - interval '6 min' WHERE state = 'waiting'"
    )
    await world.until("SELECT count(*) > 0 FROM outbox WHERE cause LIKE 'delayed:%'")

    faults.down, faults.answers_to_lose = False, 2
    await world.settle()

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "paid"]
    assert any("暂时没能送达" in each.text for each in world.sandbox.support)


async def test_a_lost_payout_answer_is_asked_about_with_the_same_body(world):
    billing = world.sandbox.billing
    _, card = await world.propose(*DUPLICATE)
    billing.faults.answers_to_lose = 2

    await world.click(AMY, card, APPROVE)

    assert billing.calls == [billing.calls[0]] * 3
    assert await world.sql(
        "SELECT detail ->> 'was' FROM audit_log WHERE action = 'refund.paid'"
    ) == [("unknown",)]


async def test_a_pending_payout_is_not_called_refunded(world):
    ticket, card = await world.propose(*DUPLICATE)
    world.sandbox.billing.answer = "pending"

    await world.sandbox.click(AMY, card, APPROVE)
    await world.until("SELECT state = 'paying' FROM refunds")
    await world.sql("UPDATE refunds SET changed_at = now() - interval '25 hours'")
    await world.until(
        "SELECT count(*) = 1 FROM outbox WHERE cause LIKE '%stuck' AND state = 'sent'"
    )
    assert "请不要手工再退" in world.sandbox.finance[-1].text
    assert len(ticket.replies) == 1

    world.sandbox.billing.answer = "paid"
    await world.settle()
    assert ticket.replies[-1]["refund_state"] == "paid"


async def test_a_failed_payout_can_be_paid_by_hand(world):
    ticket, card = await world.propose(*DUPLICATE)
    world.sandbox.billing.answer = "failed"

    await world.click(AMY, card, APPROVE)
    assert "打款失败" in world.sandbox.support[-1].text
    await world.click(AMY, card, MARK_PAID)

    assert [each["refund_state"] for each in ticket.replies] == ["pending", "failed", "paid"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("refunded_amount = 1 WHERE id = 'INV-202609-0009'", "已在别处退款"),
        ("payment_ref = 'other' WHERE id = 'INV-202609-0009'", "账单发生了变化"),
        ("status = 'refunded' WHERE id = 'INV-202609-0008'", "不再是重复扣款"),
    ],
)
async def test_a_refund_whose_facts_changed_is_held(world, change, cause):
    _, card = await world.propose(*DUPLICATE)
    await world.sql(f"UPDATE invoices SET {change}")

    await world.click(AMY, card, APPROVE)
    assert cause in card.text
    assert cause in world.sandbox.support[-1].text

    await world.click(AMY, card, CANCEL)
    assert await world.states() == ["cancelled"]
    assert world.sandbox.billing.calls == []


async def test_a_message_that_keeps_failing_reaches_a_person(world):
    await world.sql("ALTER TABLE refunds ADD CONSTRAINT planted_fault CHECK (false)")

    ticket = await world.write(*DUPLICATE)

    assert [each["outcome"] for each in ticket.replies] == ["escalated"]
    assert "反复出错" in world.sandbox.support[0].text


@pytest.mark.parametrize(("button", "state"), [(MARK_PAID, "paid"), (CANCEL, "cancelled")])
async def test_finance_is_not_left_paying_by_hand_what_an_import_shows_refunded(
    world, tmp_path, button, state
):
    await world.start(PAYOUT_WEBHOOK_URL=None)
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)
    export = tmp_path / "invoices.csv"
    rows = (COMPANY / "invoices.csv").read_text().splitlines()
    export.write_text(f"{rows[0]}\n{rows[9].replace(',paid,', ',refunded,')}\n")

    assert (await world.cli("import", "invoices", export)).exit_code == 0
    await world.settle()
    assert "不要再退" in card.text

    await world.click(AMY, card, button)
    assert await world.states() == [state]


async def test_a_report_that_keeps_failing_holds_up_no_follow_up(world):
    ticket, card = await world.propose(*DUPLICATE)
    await world.sql("ALTER TABLE outbox ADD CONSTRAINT broken CHECK (cause !~ '^refund.*:reply$')")
    await world.sandbox.click(AMY, card, APPROVE)
    await world.until("SELECT count(*) = 1 FROM jobs WHERE task = 'resume_apart'")
    await world.sandbox.tickets.write(DUPLICATE[0], "退款到哪了", ticket.id)
    await eventually(
        lambda: ticket.replies[1:] and "还没能通知" in world.sandbox.support[-1].text, "both"
    )

    await world.sql("ALTER TABLE outbox DROP CONSTRAINT broken")
    await world.settle()
    assert len(ticket.replies) == 3
