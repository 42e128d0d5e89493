from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import pytest
from fastapi import FastAPI

from bot.clients.chat.feishu.registration import AppRegistration
from bot.clients.chat.registration import scan_address
from bot.clients.errors import CallFailed
from bot.clients.http import Http
from bot.runtime.server import address_of, listen, serving
from tests.support.scans import FeishuScans


@asynccontextmanager
async def feishu():
    with listen() as listener:
        scans, app = FeishuScans(url := address_of(listener), "cli_new", "secret"), FastAPI()
        app.include_router(scans.router())
        env = {"FEISHU_SCAN_URL": url, "FEISHU_SCAN_LARK_URL": f"{url}/lark"}
        async with serving(app, listener), aclosing(Http()) as http:
            yield scans, AppRegistration(env, http)


async def test_a_scan_from_lark_is_followed_there():
    async with feishu() as (scans, registration):
        scan = await registration.begin()
        scans.brand = "lark"
        scans.scan(scan.url)
        app = await registration.wait(scan)

    assert app.settings["FEISHU_BASE_URL"] == "https://open.larksuite.com"
    assert (app.settings["FEISHU_APP_SECRET"], app.owner_id) == ("secret", "ou_amy")
    assert "secret" not in repr(app)
    assert scan.code not in repr(scan)


async def test_a_scan_that_comes_to_nothing_says_why():
    async with feishu() as (scans, registration):
        for state, cause in {"declined": "declined", "expired": "expired"}.items():
            scan = await registration.begin()
            scans.attempts[-1].state = state
            with pytest.raises(CallFailed, match=cause):
                await registration.wait(scan)

        scan = await registration.begin()
        with pytest.raises(CallFailed, match="expired"):
            await registration.wait(replace(scan, seconds=0.15))
        scans.faults.down = True
        with pytest.raises(CallFailed, match="HTTP 503"):
            await registration.wait(scan)


def test_the_scan_goes_where_the_platform_was_pointed():
    maker = ("wss://maker.example", "https://scan.maker.example")

    assert scan_address("wss://maker.example/", *maker) == "https://scan.maker.example"
    assert scan_address("ws://127.0.0.1:8/wecom", *maker) == "http://127.0.0.1:8"
    assert scan_address("https://own.example", *maker) == "https://own.example"
