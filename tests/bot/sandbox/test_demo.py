"""`supportpilot demo`, as a process, with a real browser."""

import asyncio
import re
import signal

import pytest
from playwright.async_api import expect

from bot.sandbox.demo import running_demo
from bot.sandbox.samples import GYM, SHOP
from bot.sandbox.story import open_first_ticket, play
from tests.support.browser import open_page
from tests.support.harness import spawn

# Settings that would break the demo if it read them.
REAL_SETTINGS = {"DATABASE_URL": "postgresql://127.0.0.1:1/real", "SUPPORTPILOT_CONFIG": "/none"}

expect.set_options(timeout=20_000)


@pytest.mark.parametrize("platform", ["feishu", pytest.param("dingtalk", marks=pytest.mark.chaos)])
async def test_the_story_plays_apart_from_any_real_settings(platform):
    demo = await spawn(REAL_SETTINGS, "demo", "--play", "--language", "en", "--platform", platform)
    out, errors = await demo.communicate()

    assert (demo.returncode, errors) == (0, b"")
    assert "[ Approve ]  [ Reject" in out.decode()
    assert "(same subscription, period and amount)" in " ".join(
        out.decode().replace("│", "").split()
    )
    assert "＿" not in out.decode()
    assert "39.00 CNY for INV-202609-0009" in out.decode()
    assert "300.00 CNY for INV-202610-0026" in out.decode()


async def test_the_gym_has_a_story_of_its_own(capsys):
    async with running_demo(0, "en", "dingtalk", sample=GYM) as sandbox:
        assert await play(sandbox)

    assert "¥800.00 paid − 3 used × ¥100.00 list price = ¥500.00" in capsys.readouterr().out


async def test_the_shop_has_a_story_and_customers_who_are_known_by_phone():
    async with running_demo(0, "zh-CN", sample=SHOP) as sandbox:
        assert await play(sandbox)

        async with open_page(sandbox.url) as page:
            await expect(page.locator("#payouts")).to_have_text("✓ HM26100601 36.45 CNY")
            await page.locator("#ticket-picker").select_option("")
            await page.locator("#sender select").select_option(label="林志远 <13800001002>")
            await page.locator("#tickets input").fill("枕头退一个吧")
            await page.keyboard.press("Enter")
            await expect(page.locator("#finance .card").last).to_contain_text("¥79.00")

            # Once the ticket is taken, the refund's outcome is a draft in its thread.
            ticket = list(sandbox.tickets.tickets.values())[-1]
            await sandbox.mention("ou_lin", "oc_support", f"接管 {ticket.id}")
            await expect(page.locator("#support .feed")).to_contain_text("已由你接管")
            await sandbox.click("ou_amy", sandbox.finance[-1], "驳回", {"reason": "不符合"})
            draft = page.get_by_placeholder("改写后的回复")
            await draft.fill("您好，写到一半")
            await sandbox.tickets.write(ticket.sender, "还在吗", ticket.id)
            await expect(page.locator("#support .feed")).to_contain_text("客户来信：还在吗 @小林")
            await expect(draft).to_have_value("您好，写到一半")
            await expect(draft).to_be_focused()


async def test_the_page_runs_the_main_job_and_ctrl_c_stops_everything():
    demo = await spawn(REAL_SETTINGS, "demo", "--port", 0)
    try:
        said = await asyncio.wait_for(demo.stdout.readuntil(b"stops it"), 90)
        async with open_page(re.search(r"http://\S+", said.decode())[0]) as page:
            await use_the_page(page)
    finally:
        demo.send_signal(signal.SIGINT)
        await demo.communicate()

    assert demo.returncode == 0


async def use_the_page(page):
    cards, toast = page.locator("#finance .card"), page.locator("#toast")

    async def approve(card):
        await card.get_by_role("button", name="批准").click()
        await page.get_by_role("button", name="确定").click()

    await expect(cards.first).to_contain_text("退款待审批 · ¥39.00")
    await page.get_by_label("小林").check()
    await approve(cards.first)
    await expect(toast).to_have_text("这一步需要财务来处理。")

    await page.get_by_label("Amy").check()
    await approve(cards.first)
    await expect(cards.first).to_contain_text("已退款")
    await expect(page.locator("#tickets .feed")).to_contain_text("已退回")
    # In working hours, yesterday's digest may come before this ticket's thread.
    thread = page.locator("#support .feed > div", has_text="提交退款申请")
    await expect(thread.locator(".replies")).to_contain_text("已支付")
    await expect(page.locator("#payouts")).to_have_text("✓ INV-202609-0009 39.00 CNY")

    await page.get_by_role("button", name="退哪一笔？").click()
    await expect(page.locator("#tickets .feed")).to_contain_text("回复序号")
    await page.locator("#tickets input").fill("<img src=x> 请退标准版那笔")
    await page.keyboard.press("Enter")
    await expect(page.locator("#tickets .feed")).to_contain_text("回复“是”")
    await page.locator("#tickets input").fill("是")
    await page.keyboard.press("Enter")
    await cards.nth(1).get_by_placeholder("驳回理由").fill("<b>不符合</b>")
    await cards.nth(1).get_by_role("button", name="驳回").click()
    await expect(page.locator("#support .card")).to_contain_text("不符合")
    await expect(page.locator("main img, .feed b")).to_have_count(0)

    await page.locator("#support input").fill("lina@example.com 要退款")
    await page.keyboard.press("Enter")
    await expect(cards.nth(2)).to_contain_text("Amy 代客户提出")

    docs = await page.request.get(await page.locator("#api-docs").evaluate("link => link.href"))
    assert "SupportPilot API" in await docs.text()


async def test_the_story_plays_on_wecom_and_the_page_draws_its_cards():
    async with running_demo(0, "zh-CN", "wecom") as sandbox:
        assert await play(sandbox)

        async with open_page(sandbox.url) as page:
            await page.get_by_role("button", name="年付折算").click()
            card = page.locator("#finance .card").nth(4)
            await card.get_by_role("button", name="驳回").click()
            await expect(card).to_contain_text("没有执行：请填写驳回理由。")
            await page.get_by_label("何总").check()
            await expect(card).not_to_contain_text("没有执行")

            await card.get_by_role("combobox").select_option("信息有误")
            await card.get_by_role("button", name="驳回").click()
            await expect(page.locator("#support")).to_contain_text("理由：信息有误")


async def test_the_page_draws_dingtalks_cards():
    async with running_demo(0, "zh-CN", "dingtalk") as sandbox, open_page(sandbox.url) as page:
        await open_first_ticket(sandbox)
        card = page.locator("#finance .card")

        await page.get_by_label("小林").check()
        await card.get_by_role("button", name="批准").click()
        await expect(page.locator("#toast")).to_have_text("这一步需要财务来处理。")

        await page.get_by_label("Amy").check()
        await card.get_by_role("button", name="信息有误").click()
        await expect(page.locator("#support .card")).to_contain_text("理由：信息有误")
