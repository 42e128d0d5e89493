import re
from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import expect

from tests.support.browser import open_page
from tests.support.harness import AMY, DUPLICATE, LARGE, PRORATED

PAGES = ("", "/tickets", "/tickets/1", "/deliveries", "/trends", "/try", "/try/run_1/events")
PAGES += ("/answers", "/answers/new?asked=1", "/answers/1", "/answers/export?format=csv")
FORMS = ("/refunds/RF1", "/deliveries", "/try", "/sign-out")
FORMS += ("/answers/new", "/answers/1", "/answers/1/remove", "/tickets/1/reply")
SCRIPT = "<script>alert(1)</script><img src=//elsewhere.example>"


def hidden(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


async def link_for(world, name):
    return (await world.cli("console", name)).stdout.strip()


@asynccontextmanager
async def signed_in(world, name):
    async with httpx.AsyncClient(base_url=world.url, verify=False) as client:
        offer = await client.get(await link_for(world, name))
        form = {field: hidden(offer, field) for field in ("csrf", "link")}
        assert (await client.post("/console/sign-in", data=form)).status_code == 303
        client.csrf = hidden(await client.get("/console"), "csrf")
        yield client


async def test_finance_signs_in_from_the_chat_and_does_the_days_work_on_a_phone(world):
    _, card = await world.propose(DUPLICATE[0], DUPLICATE[1] + SCRIPT)
    await world.propose(*PRORATED)
    await world.write(DUPLICATE[0], "怎么关闭自动续费？")
    await world.write(
        DUPLICATE[0], "你们的软件可以对接我们仓库的扫码枪和电子秤吗，需要另外买硬件吗"
    )
    _, said = await world.mention(AMY, "控制台")
    (direct,) = world.sandbox.feishu.chat(f"user:{AMY}")
    assert "http" not in said.text

    async with open_page(world.url, viewport={"width": 375, "height": 720}) as page:

        async def go(name):
            await page.get_by_role("link", name=name, exact=True).click()
            await expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute(
                "aria-current", "page"
            )
            assert await page.evaluate("document.documentElement.scrollWidth") == 375

        await page.goto(re.search(r"\((http\S+)\)", card.text)[1])
        await expect(page.get_by_role("heading")).to_have_text("请先登录")
        await page.goto(direct.text.split()[-1])
        await page.get_by_role("button", name="登录").click()
        await expect(page.get_by_role("heading", level=1)).to_have_text("工单 T1041")
        await expect(page.locator(".bubble").first).to_contain_text(SCRIPT)

        await go("待我审批")
        await page.get_by_text("批准", exact=True).first.click()
        await page.get_by_role("button", name="确定").click()
        await expect(page.get_by_role("status")).to_have_text("已批准")
        await page.get_by_text("驳回", exact=True).click()
        await page.get_by_label("驳回理由").fill("合同另有约定")
        await page.get_by_role("button", name="确定").click()
        await expect(page.get_by_text("没有等你处理的退款")).to_be_visible()
        await world.settle()
        assert (await world.states(), card.buttons) == (["paid", "rejected"], {})

        await page.get_by_role("link", name="English").click()
        await go("Tickets")
        await page.get_by_role("searchbox").fill("扣了两次")
        await page.keyboard.press("Enter")
        await expect(page.locator(".rows li")).to_have_count(1)
        await page.locator(".rows a").click()
        for part in ("Triage", "Card for finance", "Amy signed step 1", "was paid", "cost ¥0.00"):
            await expect(page.locator(".timeline")).to_contain_text(part)
        await page.goto(f"{world.url}/console/tickets/3")
        await expect(page.locator(".passage")).to_contain_text("Cited renewal-and-cancellation")

        await go("Trends")
        await expect(page.locator(".chart b")).to_contain_text(
            ["4", "25%", "min", "¥39.00", "¥0.00"]
        )
        await expect(page.locator(".rows")).to_contain_text("扫码枪")
        await page.get_by_role("link", name="Write the answer").click()
        await page.get_by_label("Answer (").fill("可以，不用另买硬件。")
        await page.get_by_role("button", name="Save").click()
        await expect(page.get_by_text("None in this period")).to_be_visible()
        await go("Answers")
        await expect(page.locator(".rows")).to_contain_text("扫码枪")

        await go("Try")
        await page.get_by_label("address").fill(LARGE[0])
        await page.get_by_label("What they write").fill(LARGE[1])
        await world.start(worker=False)  # so that the page is open before the first step
        await page.get_by_role("button", name="Run it").click()
        await expect(page.locator("#run")).to_contain_text("Working")
        await world.start()
        await expect(page.locator("#run")).to_contain_text(re.compile("Triage.*2392.00", re.DOTALL))
        assert len(await world.states()) == 2

        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_role("heading")).to_have_text("Please sign in")


@pytest.mark.parametrize("transports", [("dingtalk-stream", "dingtalk-stream")])
async def test_a_link_works_once_and_opening_it_does_not_use_it_up(world):
    _, card = await world.propose(*DUPLICATE)
    assert f"({world.url}/console/tickets/1)" in card.text
    await world.mention(AMY, "console")
    link = world.sandbox.chat("user:amy")[0].text.split()[-1]
    assert link.partition("=")[2] not in str(await world.sql("SELECT outbox::text FROM outbox"))

    async with httpx.AsyncClient(verify=False) as client:
        _, offer = await client.get(link), await client.get(link)
        form = {field: hidden(offer, field) for field in ("csrf", "link")}
        assert (await world.http.post(link, data=form)).status_code == 403  # from another browser
        first, second = await client.post(link, data=form), await client.post(link, data=form)
    assert (first.status_code, second.status_code) == (303, 401)
    assert {"HttpOnly", "SameSite=lax", "Path=/console"} <= set(
        first.headers.get_list("set-cookie")[0].split("; ")
    )

    await world.start(PUBLIC_URL="https://127.0.0.1:9")
    link = (await link_for(world, "Amy")).replace("https://127.0.0.1:9", world.url)
    assert "Secure" in (await world.http.get(link)).headers["set-cookie"]
    await world.sql("UPDATE credentials SET expires_at = now()")
    assert (await world.http.get(link)).status_code == 401


async def test_no_page_gives_data_or_a_decision_without_the_role(world):
    await world.propose(*DUPLICATE)
    ((refund,),) = await world.sql("SELECT id FROM refunds")
    path, approval = f"/console/refunds/{refund}", {"action": "approve", "step": 1}

    async with signed_in(world, "Amy") as amy, signed_in(world, "小林") as lin:
        assert refund in (await amy.get("/console")).text
        assert refund not in (await lin.get("/console")).text
        assert "/console/refunds/" not in (await lin.get("/console/tickets/1")).text
        for answer in [
            await lin.post(path, data=approval | {"csrf": lin.csrf}),
            await amy.post(path, data=approval),
            await amy.post(path, data=approval | {"csrf": lin.csrf}),
            await amy.post(
                path, data=approval | {"csrf": amy.csrf}, headers={"sec-fetch-site": "same-site"}
            ),
            *[await amy.post(f"/console{form}") for form in FORMS],
        ]:
            assert answer.status_code == 403
        assert (await world.states(), await world.refusals()) == (["pending"], ["wrong_role"])
        for odd in ("/tickets/99", "/tickets/" + "9" * 30, "/trends?days=0", "/try?run=%00"):
            assert (await amy.get(f"/console{odd}")).status_code == 404

        world.configure('roles = ["support"]', "roles = []")
        await world.cli("tokens", "revoke", "Amy")
        for client, status in [(lin, 403), (amy, 401)]:
            answers = [await client.get(f"/console{page}") for page in PAGES]
            answers += [
                await client.post(f"/console{form}", data={"csrf": client.csrf}) for form in FORMS
            ]
            for answer in answers:
                assert answer.status_code == status
                assert "T1041" not in answer.text
                assert "default-src 'none'" in answer.headers["content-security-policy"]


async def test_what_failed_to_deliver_is_shown_and_can_be_retried(world):
    world.sandbox.feishu.chats.remove("oc_finance")
    await world.write(*DUPLICATE)
    world.sandbox.feishu.chats.add("oc_finance")

    async with signed_in(world, "小林") as lin:
        page = await lin.get("/console/deliveries")
        assert "add the bot to the group" in page.text
        await lin.post(re.search(r'action="(\S+only=\d+)"', page.text)[1], data={"csrf": lin.csrf})
        await world.settle()
        assert "没有送达失败的消息" in (await lin.get("/console/deliveries")).text
    assert len(world.sandbox.finance) == 1
