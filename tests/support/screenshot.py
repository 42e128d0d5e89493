"""Takes the pictures of the demo and the console: `python -m tests.support.screenshot docs`."""

import asyncio
import sys

from bot.sandbox import story
from bot.sandbox.demo import running_demo
from tests.support.browser import open_page


async def main(folder):
    async with running_demo(0, "zh-CN") as sandbox:
        _, card = await story.open_first_ticket(sandbox)
        await sandbox.click("ou_amy", card, "批准")
        await story.eventually(lambda: "已退款" in card.text, "the payout")
        await sandbox.mention("ou_lin", "oc_support", "帮王芳把年费退了")
        await story.eventually(lambda: sandbox.finance[1:] and sandbox.support[3:], "the card")
        async with open_page(
            sandbox.url, viewport={"width": 1440, "height": 900}, device_scale_factor=1.5
        ) as page:
            await page.locator("#finance form").last.wait_for()
            await page.screenshot(path=f"{folder}/demo.png")
        async with open_page(sandbox.url, viewport={"width": 1200, "height": 760}) as page:
            await page.goto(f"{sandbox.url}/sandbox/console?page=tickets/1")
            await page.screenshot(path=f"{folder}/console.png")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
