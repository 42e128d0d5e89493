"""The ways in which a merchant's account can be set up."""

import json
from contextlib import AsyncExitStack

import pytest

from bot.runtime.server import address_of, listen, serving
from tests.support.gateway_servers import Alipay, Stripe, WeChat, certificate, key_of
from tests.support.harness import AMY, APPROVE


@pytest.mark.parametrize("gateway", [WeChat], indirect=True)
async def test_wechat_signs_with_any_valid_key_and_notifies_us_if_asked(
    stopped_world, gateway, card, tmp_path
):
    world, file = stopped_world, tmp_path / "platform.pem"
    serial, url = "0A" * 20, "https://support.example.com/webhooks/gateways/wechat"
    newer = certificate(key_of("somebody else"), int(serial, 16))
    file.write_bytes(certificate(key_of("gateway"), 1) + newer)
    await world.start(WECHAT_PLATFORM_CERTS_FILE=str(file), WECHAT_NOTIFY_URL=url)
    gateway.meanwhile = lambda: vars(gateway).update(signer="somebody else", serial=serial)

    await world.click(AMY, card, APPROVE)

    assert (await world.states(), gateway.refunds[0]["notify_url"]) == (["paid"], url)


@pytest.mark.parametrize("gateway", [Alipay], indirect=True)
async def test_alipay_in_certificate_mode_answers_in_gbk(stopped_world, gateway, card, tmp_path):
    await stopped_world.start(**gateway.use_certificates(tmp_path))
    gateway.encoding = "gbk"

    await stopped_world.click(AMY, card, APPROVE)

    assert (gateway.paid, await stopped_world.states()) == ([1999], ["paid"])


async def test_doctor_tries_the_credentials(stopped_world, tmp_path):
    async def levels():
        lines = (await stopped_world.cli("doctor", "--json")).stdout.splitlines()
        found = {each["topic"]: each["level"] for each in map(json.loads, lines)}
        return {found[name] for name in ("stripe", "wechat", "alipay")}

    async with AsyncExitStack() as stack:
        for kind in (Stripe, WeChat, Alipay):
            server, listener = kind("pay_0005", 95000), listen()
            await stack.enter_async_context(serving(server.app, listener))
            stopped_world.env |= server.settings(address_of(listener), tmp_path)
        assert await levels() == {"ok"}

        wrong = dict.fromkeys(("STRIPE_API_KEY", "WECHAT_SERIAL_NO", "ALIPAY_APP_ID"), "wrong")
        stopped_world.env |= wrong
        assert await levels() == {"problem"}
