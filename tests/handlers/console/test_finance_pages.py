import csv
import io
import re

import httpx
from openpyxl import load_workbook
from playwright.async_api import expect

from bot.sandbox.world import FINANCE
from tests.support.browser import open_page
from tests.support.harness import AMY, DUPLICATE, LARGE, LIN, PRORATED, ZHOU


async def test_several_are_approved_at_once_and_the_month_is_exported(world, amy):
    cards = [(await world.propose(*each))[1] for each in (DUPLICATE, LARGE, PRORATED)]
    ids = [re.search(r"RF\w{10}", card.text)[0] for card in cards]
    await amy.submit(f"/console/refunds/{ids[0]}", action="ask", step=1, reason="<b>核实了吗</b>")
    assert "&lt;b&gt;核实了吗" in (await amy.get("/console/tickets/1")).text

    async with open_page(world.url, viewport={"width": 375, "height": 720}) as page:
        await page.goto((await world.cli("console", "Amy")).stdout.strip())
        await page.get_by_role("button", name="登录").click()
        await page.get_by_role("link", name="批量审批").click()
        await page.get_by_role("button", name="核对所选").click()
        await expect(page.get_by_role("status")).to_have_text("共 3 笔，合计 ¥2,929.75")
        await expect(page.get_by_text("提问还没有得到答复")).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") == 375
        shown = dict(re.findall(r'name="(RF\w+)" value="(\w+)"', await page.content()))

        # What was shown is no longer what would be paid.
        await world.mention(ZHOU, f"调低 {ids[2]} 到 400 多用了一个月", chat=FINANCE)
        await page.get_by_role("button", name="批准这 3 笔").click()
        await expect(page.get_by_role("listitem")).to_contain_text(
            ["你已批准", "还在等下一位审批人", re.compile(r"没有签[\s\S]+老周 于 .+ 调低了金额")]
        )

        await page.get_by_role("link", name="返回").click()
        await page.get_by_text("调低金额", exact=True).click()
        await expect(page.get_by_text("你将成为发起人")).to_be_visible()
        await page.get_by_label("新的金额").fill("350")
        await page.get_by_label("调低的理由").fill("还用了短信包")
        await page.get_by_role("button", name="确定").click()
        await expect(page.get_by_text("没有等你处理的退款")).to_be_visible()

    again = await amy.submit("/console/batch", stage="approve", **shown)
    assert "已签 2 笔，未签 1 笔" in again.text
    ((newest,),) = await world.sql("SELECT id FROM refunds WHERE amount = 350")
    other_terms = {newest: shown[ids[2]].replace(ids[2], newest)}
    assert "签名无效" in (await amy.submit("/console/batch", stage="approve", **other_terms)).text
    assert (await amy.submit("/console/batch", stage="approve", RF1="on")).status_code == 403
    await world.settle()
    assert world.payouts == [("INV-202609-0009", "39.00")]
    assert await world.states() == ["paid", "pending", "withdrawn", "withdrawn", "pending"]
    signed = "SELECT refund_id FROM audit_log WHERE action = 'refund.signed' ORDER BY id"
    assert await world.sql(signed) == [(ids[0],), (ids[1],)]

    # One was paid in September's last minute in Shanghai, and one asked for in October's first.
    await world.sql("UPDATE refunds SET changed_at = '2026-09-30 15:59Z' WHERE id = %s", ids[0])
    await world.sql("UPDATE refunds SET created_at = '2026-09-30 16:00Z' WHERE id = %s", ids[1])
    assert "http" not in (await world.mention(LIN, "导出上月退款"))[1].text
    assert "Nothing was exported" in (await world.mention(AMY, "export 2026-13"))[1].text
    link = (await world.mention(AMY, "导出上月退款"))[1].text.split()[-1]
    assert "¥39.00" in (await amy.get(link)).text
    sheet = load_workbook(io.BytesIO((await amy.get(f"{link}/xlsx")).content)).active
    assert [row[0] for row in sheet.values] == ["id", ids[0]]
    october = (await world.mention(AMY, "export 2026-10"))[1].text.split()[-1]
    rows = csv.DictReader(
        io.StringIO((await amy.get(f"{october}/csv")).content.decode("utf-8-sig"))
    )
    assert next(rows)["id"] == ids[1]
    async with httpx.AsyncClient(verify=False) as stranger:
        assert (await stranger.get(f"{link}/csv")).status_code == 401
    world.configure('roles = ["finance"]\nfeishu', 'roles = ["support"]\nfeishu')
    assert (await amy.get(f"{link}/csv")).status_code == 403
