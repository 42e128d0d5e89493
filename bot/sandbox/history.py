"""A fortnight of history for the demo's console: real runs, dated back afterwards."""

import asyncio
import random
from datetime import timedelta
from typing import NamedTuple

from bot.sandbox.story import eventually
from bot.sandbox.world import Sandbox
from db.core.connection import Database, value

_DAYS = 13
_REFUNDS = 7


class _Past(NamedTuple):
    charges: str  # SQL that gives each row of `past` something to refund
    demand: str
    questions: tuple[str, ...]
    unanswerable: str


# Customers of their own, so that the sample's charges are all still there to try.
_CUSTOMERS = """
    WITH past AS (SELECT n, 'H' || n AS id, (ARRAY[39, 99, 299])[n %% 3 + 1] AS price
                  FROM generate_series(1, %s) n),
    customer AS (
        INSERT INTO customers (id, name, email)
        SELECT id, '示例客户 ' || n, 'past' || n || '@example.com' FROM past)
"""
_PASTS = {
    "saas": _Past(
        """, subscription AS (
            INSERT INTO subscriptions
            SELECT id, id, 'standard', 'monthly', 'active', 1, '2026-09-01', '2026-11-01', true
            FROM past)
        INSERT INTO invoices
        SELECT 'INV-' || id || '-' || copy, id, id, price, 'CNY', 'paid', '2026-10-01',
               '2026-10-01', '2026-10-01', '2026-11-01', false, 'pay_' || id || '_' || copy
        FROM past, generate_series(1, 2) copy RETURNING payment_ref, amount""",
        demand="十月被重复扣款了，请退一笔",
        questions=(
            "怎么关闭自动续费？",
            "专票怎么开？",
            "忘记密码了怎么办",
            "我今年一共付了多少钱",
            "How do I export my data?",
            "怎么添加成员？",
            "我的套餐什么时候到期",
            "发票抬头写错了能改吗",
        ),
        unanswerable="你们的软件可以对接我们仓库的扫码枪和电子秤吗，需要另外买硬件吗",
    ),
    "shop": _Past(
        """, line AS (
            INSERT INTO order_lines (order_id, line_id, item, quantity, unit_price)
            SELECT 'HM-' || id, 1, '收纳箱', 1, price FROM past)
        INSERT INTO orders (id, customer_id, status, currency, paid_at, paid_amount, payment_ref)
        SELECT 'HM-' || id, id, 'paid', 'CNY', '2026-10-01', price, 'pay_' || id
        FROM past RETURNING payment_ref, paid_amount AS amount""",
        demand="整单都不要了，请退款",
        questions=(
            "满多少包邮？",
            "下单后多久发货？",
            "发票在哪里开？",
            "铸铁锅怎么保养？",
            "我的快递到哪了",
        ),
        unanswerable="你们招加盟商吗，加盟费和区域代理的条件是什么",
    ),
    "gym": _Past(
        """INSERT INTO packages (id, customer_id, name, unit, amount, currency, paid_at, bought,
                                 used, payment_ref)
        SELECT 'YD-' || id, id, '储值卡', 'money', 500, 'CNY', '2026-09-01', 500, price,
               'pay_' || id
        FROM past RETURNING payment_ref, amount""",
        demand="没时间来了，储值卡请退款",
        questions=(
            "营业时间是几点到几点？",
            "停卡最多能停多久？",
            "转卡要手续费吗？",
            "约好的课怎么取消？",
            "卡里还有多少钱",
        ),
        unanswerable="你们招加盟商吗，加盟费和区域代理的条件是什么",
    ),
}
# For each table, how a row names its ticket, and then its times.
_TIMES = {
    "tickets": ("id", "created_at", "updated_at"),
    "messages": ("ticket_id", "received_at"),
    "turns": ("(SELECT ticket_id FROM messages WHERE id = message_id)", "created_at"),
    "outbox": ("ticket_id", "queued_at"),
    "refunds": ("ticket_id", "created_at", "changed_at", "released_at"),
    "signatures": ("(SELECT ticket_id FROM refunds WHERE id = approval_id)", "signed_at"),
    "approvals": ("(SELECT ticket_id FROM refunds WHERE refunds.id = approvals.id)", "created_at"),
    "audit_log": ("ticket_id", "at"),
}


async def make_history(sandbox: Sandbox, db: Database) -> None:
    past = _PASTS[sandbox.sample.name]
    async with db.connection() as conn:
        paid = await (await conn.execute(_CUSTOMERS + past.charges, [_REFUNDS])).fetchall()
    sandbox.billing.payments |= {row["payment_ref"]: row["amount"] for row in paid}
    texts = [
        *[past.demand] * _REFUNDS,
        *past.questions * 2,
        *[past.unanswerable] * 2,
        "我要投诉",
    ]
    chance = random.Random(1)
    posts = [(f"past{n % _REFUNDS + 1}@example.com", text) for n, text in enumerate(texts)]
    for number, post in enumerate(chance.sample(posts, len(posts)), start=1001):
        await sandbox.tickets.write(*post, f"T{number}")
    await _until_quiet(db)
    async with db.connection() as conn:
        first_click = await value(conn, "SELECT now()")
    for card in await eventually(lambda: sandbox.finance, "the cards"):
        await sandbox.click("ou_amy", card, next(iter(card.buttons)))
    await _until_quiet(db)

    ages = sorted((timedelta(chance.uniform(0.2, _DAYS)) for _ in texts), reverse=True)
    async with db.transaction() as conn:
        await conn.execute("SET LOCAL session_replication_role = replica")  # past the triggers
        for ticket_id, age in enumerate(ages, start=1):
            shifts = {
                "ticket": ticket_id,
                "click": first_click,
                "back": age,
                "wait": timedelta(minutes=chance.randint(4, 90)),
            }
            for table, (ticket, *times) in _TIMES.items():
                changes = (
                    f"{time} = {time} - %(back)s + ({time} > %(click)s)::int * %(wait)s"
                    for time in times
                )
                await conn.execute(
                    f"UPDATE {table} SET {', '.join(changes)} WHERE {ticket} = %(ticket)s", shifts
                )
        await conn.execute("DELETE FROM audit_seals WHERE position > 0")
        await conn.execute(
            "INSERT INTO audit_unsealed SELECT id FROM audit_log ON CONFLICT DO NOTHING"
        )
        await conn.execute("DELETE FROM interactions")  # whose cards are about to go
        await conn.execute("TRUNCATE arrivals, mass_replies, bundles")  # those weeks were no burst
    for platform in (sandbox.feishu, sandbox.dingtalk, sandbox.wecom):
        platform.messages.clear()
    sandbox.tickets.tickets.clear()
    sandbox.billing.payouts.clear()


async def _until_quiet(db: Database) -> None:
    hurry = "UPDATE jobs SET due_at = now() WHERE queue <> 'clock' AND attempts = 0"
    async with asyncio.timeout(60), db.connection() as conn:
        while await value(conn, "SELECT count(*) FROM jobs WHERE queue <> 'clock'"):
            await conn.execute(hurry)
            await asyncio.sleep(0.05)
