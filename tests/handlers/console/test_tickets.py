"""Finding a ticket, and what its pages say became of each message."""

import re

from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN, MARK_PAID, PRORATED, ZHOU

SEARCHES = {
    "annual refund": ["T1042"],  # in the subject
    "王芳 年费": ["T1042"],
    "王芳，年费": ["T1042"],
    "年费 刘洋": [],
    "refund of our annual plan": ["T1042"],
    "refund of our annual plan q": [],
    "#T1041": ["T1041"],
    "# t1041": ["T1041"],
    "＃Ｔ１０４１": ["T1041"],
    "#1041": ["T1041"],
    "T104": [],
    "inv-202609-0009 两次": ["T1041"],
    "+86 139 1234 5678": ["T1041"],  # in the books
    "13800138000": ["T1043"],  # in a message, with hyphens
    "转人工 Émile": ["T1043"],
    "<liuyang@example.com>": ["T1041"],
    "100%": ["T1043"],
    "%": ["T1043"],
    "_": [],
    "\\": [],
    "  ": ["T1043", "T1042", "T1041"],
}


async def shown(client, path):
    page = await client.get(f"/console{path}", params={"language": "en"})
    return " ".join(re.sub(r"<[^>]*>", " ", page.text).split())


async def fail_what_waits(world):
    """As a day of refusals would."""
    await world.until("SELECT count(*) = 0 FROM jobs WHERE queue <> 'clock' AND attempts = 0")
    await world.sql("UPDATE outbox SET queued_at = now() - interval '25 h' WHERE state = 'waiting'")
    await world.settle()


async def test_tickets_are_found_as_people_search_and_say_what_really_happened(world, amy):
    await world.start(REPLY_WEBHOOK_URL="", PAYOUT_WEBHOOK_URL="")
    await world.sql("UPDATE customers SET phone = '13912345678' WHERE email = %s", DUPLICATE[0])
    _, card = await world.propose(*DUPLICATE)
    await world.write(*PRORATED, subject="Refund of our annual plan")
    await world.write("lina@example.com", "转人工，100% 要找 Émile，电话 138-0013-8000")

    for query, labels in SEARCHES.items():
        page = await amy.get("/console/tickets", params={"q": query})
        assert re.findall(r"<b>(T\d+)</b>", page.text) == labels, query

    await world.click(AMY, card, APPROVE)
    await world.click(LIN, card, MARK_PAID)
    await world.click(ZHOU, card, MARK_PAID)
    paid = await shown(amy, "/tickets/1")
    assert "老周 confirmed paying refund" in paid
    assert "was refused they lack the role for this step" in paid
    assert "Reply to the customer not sent: for staff to pass on" in paid
    assert "Reply to the customer delivered" not in paid
    assert "The customer is complaining, or asked for a person." in await shown(amy, "/tickets/3")

    await world.sql(
        "INSERT INTO tickets (origin, source, external_id)"
        " SELECT 'webhook', 'webhook', n FROM generate_series(5001, 7000) n"
    )
    assert "T1042" in (await amy.get("/console/tickets?q=王芳 年费")).text  # no longer a recent one

    stale = await amy.post("/console/try", headers={"referer": f"{world.url}/console/try"})
    assert 'href="/console/try?language=zh-CN"' in stale.text


async def test_a_retry_drops_what_is_outdated_and_a_draft_is_no_answer(world, amy):
    outage = world.sandbox.tickets.faults
    outage.down = True
    paid = await world.sandbox.tickets.write(*DUPLICATE)
    pending = await world.sandbox.tickets.write(*PRORATED)
    answered = await world.sandbox.tickets.write("lina@example.com", "怎么关闭自动续费？")
    dismissed = await world.sandbox.tickets.write("sunhao@example.com", "怎么关闭自动续费？")
    await world.until("SELECT count(*) = 4 FROM outbox WHERE last_error IS NOT NULL")
    await fail_what_waits(world)
    outage.down = False
    (card,) = (each for each in world.sandbox.finance if "¥39.00" in each.text)
    await world.click(AMY, card, APPROVE)
    await amy.submit("/console/tickets/3/reply", text="在设置里关。")

    assert "Ticket T1044" in await shown(amy, "/deliveries")
    ((last,),) = await world.sql("SELECT id FROM outbox WHERE state = 'failed' AND ticket_id = 4")
    for _ in range(2):
        done = await amy.submit(f"/console/deliveries/{last}/dismiss")
        assert done.headers["location"].endswith("dismissed=1")
    assert (await world.cli("deliveries", "dismiss", last)).exit_code != 0
    retried = await world.cli("deliveries", "retry")
    await world.settle()

    assert retried.stdout == "Queued again: 1.\nDropped as outdated: 2.\n"
    assert [each["refund_state"] for each in paid.replies + pending.replies] == ["paid", "pending"]
    assert [each["text"] for each in answered.replies + dismissed.replies] == ["在设置里关。"]
    assert "outdated, not sent" in await shown(amy, "/tickets/1")
    assert "Nothing has failed" in await shown(amy, "/deliveries")

    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
    await world.write("xuli@example.com", "怎么关闭自动续费？")
    for page in (await shown(amy, "/tickets/5"), (await shown(amy, "/tickets")).split("T1044")[0]):
        assert "draft, not sent yet" in page
        assert "answered" not in page
