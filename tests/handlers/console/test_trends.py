import html
import re

import pytest

from tests.support.harness import DUPLICATE, LIN

HOW_TO = "怎么关闭自动续费？"


@pytest.fixture
def endings(amy):
    """How many tickets were resolved, needed a person, were asked again, and got no answer."""

    async def read(days=14):
        page = (await amy.get("/console/trends", params={"days": days})).raise_for_status()
        return [int(each) for each in re.findall(r"<dd>(\d+)</dd>", page.text)]

    return read


async def gaps(client):
    """Each group's count, its wordings, and its link to the form."""
    page = html.unescape((await client.get("/console/trends?language=en")).text)
    return [
        (
            int(re.search(r"<b>(\d+) ticket", row)[1]),
            sorted(re.findall(r'tickets/\d+">(.*?)</a>', row)),
            re.search(r'"(/console/answers/new\S+)"', row)[1],
        )
        for row in page.split("<li>")[1:]
    ]


async def test_a_ticket_is_resolved_only_by_an_answer_that_reached_and_was_enough(
    world, amy, endings
):
    assert await endings() == [0, 0, 0, 0]

    twice = await world.write("lina@example.com", HOW_TO)
    await world.write("lina@example.com", "怎么开发票？", twice)
    await world.write("lina@example.com", "谢谢", twice)
    await world.mention(LIN, HOW_TO)  # a colleague's question is no customer's ticket
    assert await endings() == [1, 0, 0, 0]

    for text in ("你好", "help"):
        await world.write("xuli@example.com", text)
    assert await endings() == [1, 0, 0, 2]

    await world.write("xuli@example.com", "转人工")
    added_to = await world.write("chenjing@example.com", HOW_TO)
    await world.mention(LIN, f"回复 {added_to.id} 已帮您关闭")
    await world.propose(*DUPLICATE)
    assert await endings() == [1, 3, 0, 2]

    await world.write("zhaomin@example.com", HOW_TO)
    again = await world.write("zhaomin@example.com", "自动续费怎么关闭")
    assert await endings() == [2, 3, 1, 2]
    await world.write("zhaomin@example.com", HOW_TO, again)
    assert await endings() == [1, 3, 2, 2]

    await world.start(REPLY_WEBHOOK_URL=f"{world.sandbox.url}/nowhere")
    await world.sandbox.tickets.write("wulei@example.com", HOW_TO)
    await world.until("SELECT count(*) > 0 FROM outbox WHERE last_error IS NOT NULL")
    await world.sql("UPDATE outbox SET queued_at = queued_at - interval '2 days'")
    await world.settle()
    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
    await world.start(REPLY_WEBHOOK_URL=world.sandbox.settings()["REPLY_WEBHOOK_URL"])
    await world.write("wangfang@example.com", HOW_TO)
    assert await endings() == [1, 3, 2, 4]
    await world.click(LIN, world.sandbox.support[-1], "发送")
    assert await endings() == [1, 4, 2, 3]

    before = (await amy.get("/console/trends")).text
    assert re.findall(r"<b>(.*?)</b></figcaption>", before) == ["10", "10%", "—", "¥0.00", "¥0.00"]
    for name in ("lina", "xuli", "chenjing", "zhaomin", "wulei", "wangfang"):
        assert (await world.cli("erase", f"{name}@example.com", "--yes")).exit_code == 0
    assert (await amy.get("/console/trends")).text == before

    await world.sql("UPDATE tickets SET created_at = now() - interval '20 days' WHERE id = 1")
    assert (await endings(days=14), await endings(days=30)) == ([0, 4, 2, 3], [1, 4, 2, 3])


async def test_unanswered_questions_are_grouped_and_leave_once_answered(model, world, amy):
    dark, night, api = "Is there a dark mode?", "有深色主题吗", "Do you have an API?"
    await world.start(LLM_MODEL="", LLM_BASE_URL="")
    for text in (api, "GDPR?", dark, "dark mode?", dark.lower(), night, HOW_TO, "你好"):
        await world.write("emma.clarke@example.com", text)
    assert [each[:2] for each in await gaps(amy)] == [
        (3, ["dark mode?", dark.lower()]),
        (1, [night]),
        (1, ["GDPR?"]),
        (1, [api]),
    ]

    # Like many real models, this one finds any two texts rather alike.
    topics = ("dark|深色", "API", "GDPR")
    model.embed = lambda text: [3, *(bool(re.search(each, text)) * 1 for each in topics)]
    await world.start(EMBEDDING_BASE_URL=model.url, EMBEDDING_MODEL="small")
    await world.sweep("questions")
    (times, wordings, form), *others = await gaps(amy)
    assert (times, wordings, len(others)) == (4, ["dark mode?", dark.lower(), night], 2)

    assert f'value="{dark.lower()}"' in (await amy.get(form)).text
    assert (await amy.submit(form, question=dark, answer="Yes.")).status_code == 303
    assert await gaps(amy) == others
    await amy.submit("/console/answers/1/remove")
    assert len(await gaps(amy)) == 3
