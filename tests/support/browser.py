import os
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@asynccontextmanager
async def open_page(url, **options):
    """A page in a real browser. Any script error or request to another host fails the test."""
    found = (shutil.which(name) for name in (os.environ.get("CHROMIUM", ""), *BROWSERS))
    problems = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=next(filter(None, found)))
        page = await browser.new_page(**{"viewport": {"width": 1440, "height": 800}} | options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and problems.append(said))
        page.on("request", lambda request: request.url.startswith(url) or problems.append(request))
        await page.goto(url)
        yield page
        await browser.close()
    assert not problems, problems
