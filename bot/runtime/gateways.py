"""Builds the gateways whose settings are there, and takes their notifications."""

import logging
from contextlib import AsyncExitStack

import httpx2
from fastapi import APIRouter, Request

from bot.clients.gateways.alipay import Alipay
from bot.clients.gateways.gateway import Gateway, Notifies
from bot.clients.gateways.wechat import WeChatPay
from bot.clients.webhooks import PayoutWebhook
from bot.config.environment import (
    AlipaySettings,
    Environment,
    StripeSettings,
    WebhookSettings,
    WeChatSettings,
)
from db.core.connection import Database
from db.refunds import payouts
from db.refunds.records import PayoutMethod
from handlers.http.bodies import read_body
from handlers.http.errors import BadRequest

log = logging.getLogger(__name__)


def open_gateways(
    stack: AsyncExitStack, env: Environment, http: httpx2.AsyncClient
) -> dict[PayoutMethod, Gateway]:
    gateways: dict[PayoutMethod, Gateway] = {}
    hooks = WebhookSettings.of(env)
    if hooks.payout_webhook_url and hooks.outbound_webhook_secret:
        gateways["webhook"] = PayoutWebhook(
            http, str(hooks.payout_webhook_url), hooks.outbound_webhook_secret
        )
    if "STRIPE_API_KEY" in env:
        from bot.clients.gateways.stripe import Stripe  # its SDK is large

        gateways["stripe"] = stripe = Stripe(StripeSettings.of(env))
        stack.push_async_callback(stripe.close)
    if "WECHAT_MCH_ID" in env:
        gateways["wechat"] = WeChatPay(http, WeChatSettings.of(env))
    if "ALIPAY_APP_ID" in env:
        gateways["alipay"] = Alipay(http, AlipaySettings.of(env))
    return gateways


def notifications(db: Database, name: str, gateway: Notifies) -> APIRouter:
    routes = APIRouter()

    @routes.post(f"/webhooks/gateways/{name}", status_code=204)
    async def receive(request: Request) -> None:
        try:
            key = gateway.key_in(request.headers, await read_body(request))
        except ValueError as error:
            log.warning("Refused a notification from %s: %s", name, error)
            raise BadRequest(401, "not_authentic", "The request could not be verified.") from None
        # They come late, twice and out of order, so one is only a reason to go and ask.
        if key:
            async with db.transaction() as conn:
                await payouts.ask_again(conn, key)

    return routes
