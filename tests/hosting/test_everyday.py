"""What a company does every day works under `serve --companies`, and from its folder."""

import asyncio
import json

import pytest

from bot.sandbox.world import COMPANY
from tests.hosting.test_companies import hosting
from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN

pytestmark = pytest.mark.chaos

TRANSPORTS = ("feishu-websocket", "dingtalk-stream", "dingtalk-webhook", "wecom-websocket")


async def test_each_platform_pays_only_its_own_companys_refund(add_company, companies, port):
    hosted = [
        await add_company(f"{transport}-{copy}", transport)
        for transport in TRANSPORTS
        for copy in "ab"
    ]
    async with hosting(companies, port):
        await asyncio.gather(*(each.until_ready() for each in hosted))
        cards = [(await each.propose(*DUPLICATE))[1] for each in hosted]

        for place in range(0, len(hosted), 2):
            ours, theirs = hosted[place : place + 2]
            assert "待办" in (await ours.mention(LIN, "帮助"))[1].text
            await ours.click(AMY, cards[place], APPROVE)

            assert (await ours.states(), len(ours.payouts)) == (["paid"], 1)
            assert (await theirs.states(), theirs.payouts) == (["pending"], [])


@pytest.mark.timeout(300)
async def test_commands_act_on_the_company_whose_folder_it_is(
    add_company, companies, port, new_database
):
    acme, other = await add_company("acme"), await add_company("other")
    (acme.folder / "new.csv").write_text("id,name,email\nC9001,新客户,new@example.com\n")
    (acme.folder / "one.jsonl").write_text(
        json.dumps({"id": "1", "text": "你好", "expect": {"outcomes": ["answered"]}})
    )

    async with hosting(companies, port):
        await asyncio.gather(acme.until_ready(), other.until_ready())
        await acme.click(AMY, (await acme.propose(*DUPLICATE))[1], APPROVE)

        assert "INV-202609-0009" in await acme.run("refunds", "list")
        assert await other.run("refunds", "list") == "Nothing."
        assert (await acme.run("console", "Amy")).split()[-1].startswith(f"{acme.url}/console/")
        for command in (
            "doctor",
            "import customers new.csv",
            f"kb load {COMPANY / 'help'}",
            "kb search 发票",
            "ask 怎么开发票",
            "eval one.jsonl",
            "refunds check --all",
            "refunds simulate supportpilot.toml",
            "refunds export paid.csv",
            "refunds reconcile",
            "actions list",
            "tokens create Amy",
            "tokens list",
            "deliveries list",
            "deliveries retry",
            "audit verify",
            "payouts stop",
            "erase lina@example.com --yes",
            "backup today.dump",
        ):
            assert await acme.run(*command.split()), command

    changes = """SELECT (SELECT stopped FROM payout_switch),
                        count(*) FILTER (WHERE is_erased) AS erased,
                        count(*) FILTER (WHERE id = 'C9001') AS added FROM customers"""
    assert (await acme.sql(changes), await other.sql(changes)) == ([(True, 1, 1)], [(False, 0, 0)])
    assert "INV-202609-0009" in (acme.folder / "paid.csv").read_text()

    acme.save(DATABASE_URL=new_database("template0"))
    await acme.run("restore", "today.dump")
    async with hosting(companies, port):
        await acme.until_ready()
        assert "INV-202609-0009" in await acme.run("refunds", "list")
