"""Takes the pictures of the demo and the console: `python -m tests.support.screenshot docs`."""

import asyncio
import sys

from bot.sandbox import story
from bot.sandbox.demo import running_demo
from cards.wording import Phrasebook
from tests.support.browser import open_page

DOUBLE_CHARGE = {
    "en": "I was charged twice in September. Please refund one.",
    "zh-CN": "9月12号被扣了两次39块，麻烦把多扣的那笔退给我",
}


async def take_pictures(language, demo, console=None):
    say = Phrasebook(language)
    async with running_demo(0, language) as sandbox:
        ticket = await sandbox.tickets.write("liuyang@example.com", DOUBLE_CHARGE[language])
        (card,) = await story.eventually(lambda: sandbox.finance, "the card")
        await story.eventually(lambda: ticket.replies and sandbox.support, "the first reply")
        await sandbox.click("ou_amy", card, say("button.approve"))
        await story.eventually(lambda: ticket.replies[1:] and sandbox.support[1:], "the payout")
        await sandbox.mention("ou_lin", "oc_support", say("sandbox.staff_at_saas"))
        await story.eventually(lambda: sandbox.finance[1:] and sandbox.support[3:], "the card")
        screen = {"viewport": {"width": 1560, "height": 975}, "device_scale_factor": 1.2}
        async with open_page(sandbox.url, locale=language, **screen) as page:
            await page.locator("#finance form").last.wait_for()
            await page.screenshot(path=demo)
            if console:
                await page.set_viewport_size({"width": 1200, "height": 772})
                await page.goto(f"{sandbox.url}/sandbox/console?page=tickets/1")
                await page.screenshot(path=console)


async def main(folder):
    await take_pictures("en", f"{folder}/demo.png", f"{folder}/console.png")
    await take_pictures("zh-CN", f"{folder}/zh/demo.png")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
