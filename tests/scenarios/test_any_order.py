"""Tickets, clicks, withdrawals, expiry, billing events and gateway faults, in any order."""

import asyncio
import json
import os
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from standardwebhooks import Webhook

from bot.runtime.server import address_of, listen, serving
from bot.sandbox.back_office import new_secret
from tests.support.gateway_servers import Stripe
from tests.support.harness import AMY, APPROVE, HE, LIN, REJECT, ZHOU

SECRET = new_secret()
RUNS = int(os.environ.get("SEQUENCES", "40"))
PEOPLE = st.sampled_from([AMY, HE, ZHOU, LIN])
FAULTS = st.sampled_from(["lost answer", "no balance", None])
NUMBERS = count(1000)


async def billing_event(world, kind, secret=SECRET, **data):
    body = json.dumps({"type": f"{kind}.updated", "data": data})
    name, now = secrets.token_hex(8), datetime.now(UTC)
    headers = {
        "webhook-id": name,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(name, now, body),
    }
    return await world.http.post(f"{world.url}/webhooks/billing", content=body, headers=headers)


class OneInvoice(RuleBasedStateMachine):
    def __init__(self, world, gateway, loop):
        super().__init__()
        self.world, self.gateway, self.loop = world, gateway, loop
        self.number = next(NUMBERS)
        self.invoice, self.email = f"INV-202610-{self.number}", f"c{self.number}@example.com"
        self.first_card = len(world.sandbox.finance)

    def run(self, step):
        return asyncio.run_coroutine_threadsafe(step, self.loop).result()

    def tell(self, kind, **data):
        self.run(billing_event(self.world, kind, **data)).raise_for_status()

    @initialize(
        yuan=st.sampled_from([950, 2400]), fault=FAULTS, approved=st.sampled_from([True, False])
    )
    def buy(self, yuan, fault, approved):
        self.yuan, self.owner = yuan, {"customer_id": f"C{self.number}"}
        self.gateway.reference, self.gateway.total = f"pi_{self.number}", yuan * 100
        self.gateway.refunds.clear()
        self.tell("customer", id=f"C{self.number}", name="客户", email=self.email)
        self.tell(
            "subscription",
            id=f"S{self.number}",
            plan="pro",
            billing_cycle="yearly",
            status="active",
            started_at="2026-10-10",
            current_period_end="2027-10-10",
            auto_renew=True,
            **self.owner,
        )
        self.export("paid")
        self.customer_writes("申请退款")
        if approved:
            self.everyone_approves(fault)

    @rule(status=st.sampled_from(["paid", "refunded"]))
    def export(self, status):
        self.tell(
            "invoice",
            id=self.invoice,
            subscription_id=f"S{self.number}",
            amount=self.yuan,
            currency="CNY",
            status=status,
            issued_at="2026-10-10",
            paid_at="2026-10-10",
            period_start="2026-10-10",
            period_end="2027-10-10",
            is_first_purchase=True,
            payment_ref=f"pi_{self.number}",
            gateway="stripe",
            **self.owner,
        )

    @rule(text=st.sampled_from(["申请退款", "不用退了，撤回退款申请"]))
    def customer_writes(self, text):
        self.run(self.world.write(self.email, text))

    @rule(who=PEOPLE, yuan=st.sampled_from(["19.99", "600", "2000"]))
    def exception(self, who, yuan):
        self.run(self.world.mention(who, f"特批 {self.invoice} {yuan} 补偿"))

    @rule(people=st.lists(PEOPLE, min_size=1, max_size=3), label=st.sampled_from([APPROVE, REJECT]))
    def click_at_once(self, people, label):
        async def race():
            cards = self.world.sandbox.finance[self.first_card :]
            form = {"reason": "不同意"} if label == REJECT else None
            clicks = [
                self.world.sandbox.click(who, card, each, form)
                for card in cards
                for each in (label, "重试")
                if each in card.buttons
                for who in people
            ]
            with suppress(KeyError):  # the button went as an earlier click landed
                await asyncio.gather(*clicks)
            await self.world.settle()

        self.run(race())

    @rule(fault=FAULTS)
    def everyone_approves(self, fault):
        self.gateway.faults.answers_to_lose = int(fault == "lost answer")
        self.gateway.has_balance = fault != "no balance"
        for who in (ZHOU, AMY, HE):
            self.click_at_once([who], APPROVE)

    @rule()
    def days_pass(self):
        self.gateway.let_a_day_pass()
        self.run(self.world.sql("UPDATE approvals SET expires_at = now() WHERE state = 'pending'"))
        self.run(self.world.sweep())

    @invariant()
    def what_left_the_gateway_was_signed_for_once_and_by_others(self):
        signed = """
            SELECT (amount * 100)::int FROM refunds JOIN approvals USING (id)
            WHERE charge_id = %s AND refunds.state = 'paid' AND cardinality(roles) = (
                SELECT count(DISTINCT name) FROM signatures
                WHERE approval_id = refunds.id AND approved
                AND name <> ALL (requester_names))
        """
        rows = self.run(self.world.sql(signed, self.invoice))
        assert sorted(self.gateway.paid) == sorted(cents for (cents,) in rows)

    @invariant()
    def no_invoice_has_two_open_refunds_or_promises_more_than_was_paid(self):
        overdrawn = """
            SELECT charge_id FROM refunds WHERE is_open OR state = 'paid' GROUP BY 1
            HAVING count(*) FILTER (WHERE is_open) > 1 OR sum(amount) > min(charge_amount)
        """
        assert self.run(self.world.sql(overdrawn)) == []

    @invariant()
    def each_state_has_its_audit_row(self):
        unrecorded = """
            SELECT id FROM refunds WHERE NOT EXISTS
                (SELECT FROM audit_log WHERE refund_id = refunds.id AND action = 'refund.' || state)
        """
        assert self.run(self.world.sql(unrecorded)) == []


@pytest.mark.chaos
async def test_the_promises_about_money_hold(stopped_world, tmp_path):
    gateway, listener, loop = Stripe("", 0), listen(), asyncio.get_running_loop()
    limits = settings(
        max_examples=RUNS,
        stateful_step_count=8,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    async with serving(gateway.app, listener):
        await stopped_world.start(
            BILLING_WEBHOOK_SECRET=SECRET, **gateway.settings(address_of(listener), tmp_path)
        )
        await asyncio.to_thread(
            run_state_machine_as_test,
            lambda: OneInvoice(stopped_world, gateway, loop),
            settings=limits,
        )
    print(await stopped_world.sql("SELECT state, count(*) FROM refunds GROUP BY 1"))
    assert "paid" in await stopped_world.states()


async def test_a_billing_event_that_is_unsigned_or_incomplete_changes_nothing(stopped_world):
    await stopped_world.start(BILLING_WEBHOOK_SECRET=SECRET)
    customer = {"id": "C9", "name": "客户", "email": "c9@example.com"}

    forged = await billing_event(stopped_world, "customer", new_secret(), **customer)
    partial = await billing_event(stopped_world, "customer", id="C9", email="c9@example.com")

    assert (forged.status_code, partial.status_code) == (401, 422)
    assert "name" in partial.json()["error"]["message"]
    assert await stopped_world.sql("SELECT FROM customers WHERE id = 'C9'") == []
