"""19.99 of a payment of 950.00 goes back, so the gateway would allow a second refund."""

import pytest

from bot.runtime.server import address_of, listen, serving
from tests.support.gateway_servers import Alipay, Stripe, WeChat
from tests.support.harness import LIN


@pytest.fixture(params=[Stripe, WeChat, Alipay])
async def gateway(request, stopped_world, tmp_path):
    server, listener = request.param("pay_0005", 95000), listen()
    server.name = request.param.__name__.lower()
    await stopped_world.sql(
        "UPDATE invoices SET gateway = %s WHERE payment_ref = 'pay_0005'", server.name
    )
    async with serving(server.app, listener):
        await stopped_world.start(**server.settings(address_of(listener), tmp_path))
        yield server
        server.may_answer.set()


@pytest.fixture
def propose(stopped_world, gateway):
    async def card_for(amount="19.99"):
        await stopped_world.mention(LIN, f"特批 INV-202605-0005 {amount} 停机补偿")
        return stopped_world.sandbox.finance[-1]

    return card_for


@pytest.fixture
async def card(propose):
    return await propose()
