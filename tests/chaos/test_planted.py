"""The checker catches a bug of each kind that a fault run is there to find."""

import asyncio
from contextlib import suppress

import pytest

from bot.sandbox.story import StepFailed, eventually
from tests.chaos import books, disk
from tests.chaos.books import GOODS, Customer
from tests.chaos.company import running_company
from tests.chaos.fleet import all_in_one

pytestmark = [pytest.mark.chaos, pytest.mark.timeout(600)]

WECOM_FOR_FINANCE = 2  # a seed
EVERY_ANSWER = 10**6
HOW_TO = "怎么关闭自动续费？"
# Behind the back of the schema's own guards, as a bug in them would be.
APPROVED_BY_NOBODY = """
    SET session_replication_role = replica;
    UPDATE refunds SET state = 'approved', payout_method = 'webhook' WHERE id = '{refund}';
    INSERT INTO jobs (queue, task, lane, arguments)
    VALUES ('money', 'pay', '{refund}', json_build_object('refund_id', '{refund}'))
"""
A_COLUMN_WITHOUT_A_DEFAULT = """
    ALTER TABLE outbox ADD later text NOT NULL DEFAULT '';
    ALTER TABLE outbox ALTER later DROP DEFAULT
"""


def with_bugs(customers):
    return running_company(WECOM_FOR_FINANCE, customers, all_in_one, module="tests.chaos.planted")


async def assert_caught(company, expected):
    def missed():
        return set(expected) - {(each.kind, each.where) for each in company.faults()}

    for _ in range(30):
        await company.skip_a_minute()
        with suppress(StepFailed):
            await eventually(lambda: not missed(), "the checker", seconds=3)
            break
    assert not missed()


async def test_whatever_is_done_twice_after_a_lost_answer_is_caught():
    wishes = [
        ("duplicate", "stripe"),
        ("duplicate", "wechat"),
        ("parts of an order", "alipay"),
        ("webhook action",),
        ("MCP action",),
        *(("question", "webhook", desk) for desk in books.CHANNELS[1:]),
    ]
    customers = [Customer(number, *each) for number, each in enumerate(wishes, 1)]
    async with with_bugs(customers) as company:
        people = company.people
        people.plans, company.crm.answers_to_lose = {"approve": 1}, 1
        gateways = (each.front for each in company.accounts.values())
        for service in (*gateways, *people.desks.values(), company.rig.sandbox.billing):
            service.faults.answers_to_lose = EVERY_ANSWER

        for customer in customers:
            people.begin(people.visit(customer))

        await assert_caught(
            company,
            [
                *(("doubled payout", each) for each in books.GATEWAYS[1:]),
                *(("refunds add up to too much", each) for each in books.GATEWAYS[1:]),
                *(("answered twice", each) for each in books.CHANNELS[1:]),
                *(("second card", each) for each in ("feishu", "dingtalk", "wecom")),
                *(("action done twice", each) for each in ("webhook", "MCP")),
            ],
        )


async def test_whatever_is_lost_or_changed_on_the_way_is_caught():
    stalled, on_a_full_disk, upgraded = (Customer(number, "question") for number in (1, 2, 3))
    imported, unsigned = Customer(4, "duplicate"), Customer(5, "duplicate")
    synced = Customer(6, "parts of an order", "stripe")
    customers = [stalled, on_a_full_disk, upgraded, imported, unsigned, synced]
    async with with_bugs(customers) as company:
        rig, people, seen = company.rig, company.people, company.seen

        config = rig.home / "supportpilot.toml"
        no_deadline = "seconds_per_call = 9999\nseconds_per_message = 9999"
        config.write_text(config.read_text().replace("seconds_per_call = 8", no_deadline))
        await asyncio.sleep(2)  # until it is read
        company.model.is_stalled = True
        await people.write(stalled, HOW_TO)
        await eventually(lambda: company.tally["model calls that were never answered"], "a call")
        company.model.is_stalled = False

        await disk.fill(rig, percent=100)
        await people.write(on_a_full_disk, HOW_TO)
        await disk.free(rig)

        people.plans = {"leave": 1}
        await people.visit(unsigned)
        (refund,) = await eventually(lambda: list(seen.cards), "the card")
        await rig.sql(APPROVED_BY_NOBODY.format(refund=refund))
        await assert_caught(company, [("unapproved payout", "webhook")])

        people.plans = {"approve": 1}
        invoices = books.write_files(rig.home, [imported])["invoices"]
        assert await company.fleet.run("import", "invoices", invoices) == 0
        await people.visit(imported)
        await assert_caught(company, [("wrong amount", "webhook")])

        await people.write(synced, f"只退{GOODS[0]}")
        await people.until_settled(synced)
        assert await company.fleet.run("sync") == 0
        await people.write(synced, f"只退{GOODS[1]}")
        await people.until_settled(synced)
        assert any(each.kind == "no card" and "L6," in each.what for each in company.faults())

        assert unanswered(company) == ["webhook T1", "webhook T2"]  # though later ones were

        await company.fleet.upgrade(A_COLUMN_WITHOUT_A_DEFAULT)
        await people.write(upgraded, HOW_TO)
        await eventually(lambda: "violates not-null" in "".join(rig.log), "the bug")
        await asyncio.sleep(10)
        assert "webhook T7" in unanswered(company)


def unanswered(company):
    return [each.what for each in company.faults() if each.kind == "no outcome"]
