import re

import httpx
import pytest

from tests.support.harness import LIN

HOW_TO = "怎么关闭自动续费？"


@pytest.fixture
async def figures(world):
    """Reads the number of tickets, and the share without a person, from the Trends page."""
    async with httpx.AsyncClient(base_url=world.url, verify=False, timeout=30) as client:
        offer = await client.get((await world.cli("console", "Amy")).stdout.strip())
        form = dict(re.findall(r'name="(csrf|link)" value="([^"]*)"', offer.text))
        assert (await client.post("/console/sign-in", data=form)).status_code == 303

        async def read(days=14):
            page = (await client.get("/console/trends", params={"days": days})).raise_for_status()
            volume, share, *_ = re.findall(r"<b>(.*?)</b></figcaption>", page.text)
            return volume, share

        yield read


async def test_a_ticket_is_without_a_person_only_if_the_bot_alone_answered_it(world, figures):
    assert await figures() == ("0", "—")

    twice = await world.write("lina@example.com", HOW_TO)
    await world.write("lina@example.com", "怎么开发票？", twice)
    await world.mention(LIN, HOW_TO)  # a colleague's question is no customer's ticket
    assert await figures() == ("1", "100%")

    await world.write("xuli@example.com", "转人工")
    assert await figures() == ("2", "50%")

    added_to = await world.write("liuyang@example.com", HOW_TO)
    assert await figures() == ("3", "67%")
    await world.mention(LIN, f"回复 {added_to.id} 已帮您关闭")
    assert await figures() == ("3", "33%")

    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
    await world.start()
    drafted = await world.write("wangfang@example.com", HOW_TO)
    assert (drafted.replies, await figures()) == ([], ("4", "25%"))
    await world.click(LIN, world.sandbox.support[-1], "发送")
    assert (len(drafted.replies), await figures()) == (1, ("4", "25%"))


async def test_the_share_is_of_the_tickets_in_the_chosen_period(world, figures):
    await world.write("xuli@example.com", "转人工")
    await world.sql("UPDATE tickets SET created_at = now() - interval '20 days'")
    await world.write("lina@example.com", HOW_TO)

    assert await figures(days=14) == ("1", "100%")
    assert await figures(days=30) == ("2", "50%")
