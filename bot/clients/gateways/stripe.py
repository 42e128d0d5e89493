"""Stripe, through its own SDK."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import stripe
from pydantic import Field

from bot.clients.errors import OutcomeUnknown, Refused, WaitYourTurn
from bot.clients.gateways.gateway import Gateway, Payout, Report
from bot.clients.http import DEADLINE_SECONDS, Http
from bot.config.environment import BaseUrl, Environment, Settings
from db.core import telemetry
from db.core.money import Money
from db.queue import leases
from handlers.webhooks.gateways import Reader

_KEY = "supportpilot_key"
_BUSY = ("rate_limit", "lock_timeout", "idempotency_key_in_use")


class StripeSettings(Settings):
    stripe_api_key: str = Field(repr=False)
    stripe_webhook_secret: str | None = Field(None, repr=False)
    stripe_base_url: BaseUrl = "https://api.stripe.com"


class Stripe(Gateway):
    def __init__(self, env: Environment, http: Http) -> None:
        settings = StripeSettings.of(env)
        self._webhook_secret = settings.stripe_webhook_secret
        self._http = stripe.HTTPXClient(timeout=DEADLINE_SECONDS)
        self._refunds = stripe.StripeClient(
            settings.stripe_api_key,
            base_addresses={"api": settings.stripe_base_url},
            max_network_retries=0,  # we look it up before we send anything again
            http_client=self._http,
        ).v1.refunds

    async def aclose(self) -> None:
        await self._http.close_async()  # type: ignore[no-untyped-call]

    async def send(self, payout: Payout) -> Report:
        try:
            units, key = payout.amount.minor_units, payout.key
        except ValueError as error:
            raise Refused(str(error)) from None
        params: Any = {**_payment(payout), "amount": units, "metadata": {_KEY: key}}
        async with _sorted_errors():
            return _report(await self._refunds.create_async(params, {"idempotency_key": key}))

    async def look_up(self, payout: Payout) -> Report | None:
        # By our metadata: Stripe forgets an idempotency key after a day, and would refund again.
        params: Any = {**_payment(payout), "limit": 100}
        async with _sorted_errors():
            async for each in (await self._refunds.list_async(params)).auto_paging_iter():
                if each.to_dict().get("metadata", {}).get(_KEY) == payout.key:
                    return _report(each)
        return None

    def notifications(self) -> Reader | None:
        return self._key_in if self._webhook_secret else None

    def _key_in(self, headers: Mapping[str, str], body: bytes) -> str | None:
        try:
            signature = headers.get("stripe-signature", "").encode("ascii").decode()
            stripe.WebhookSignature.verify_header(
                body.decode(), signature, self._webhook_secret or "", 300
            )
        except stripe.SignatureVerificationError:
            raise ValueError("the signature does not match STRIPE_WEBHOOK_SECRET") from None
        key: str | None = (json.loads(body)["data"]["object"].get("metadata") or {}).get(_KEY)
        return key


def _payment(payout: Payout) -> dict[str, str]:
    reference = payout.payment_ref or ""
    return {"charge" if reference.startswith(("ch_", "py_")) else "payment_intent": reference}


def _report(found: stripe.Refund) -> Report:
    amount = Money.of_minor_units(found.amount, found.currency.upper())
    if found.status in ("failed", "canceled"):
        return Report("failed", amount, str(found.to_dict().get("failure_reason") or found.status))
    return Report("paid" if found.status == "succeeded" else "pending", amount)


@asynccontextmanager
async def _sorted_errors() -> AsyncIterator[None]:
    try:
        with telemetry.span("call Stripe"), leases.waiting():
            async with asyncio.timeout(DEADLINE_SECONDS):
                yield
    except TimeoutError:
        raise OutcomeUnknown("Stripe did not answer") from None
    except stripe.StripeError as error:
        # Its code only: its message can hold part of the API key.
        message = f"Stripe: {error.code or type(error).__name__}"
        if error.code in _BUSY or isinstance(error, stripe.RateLimitError):
            raise WaitYourTurn(message) from None
        is_definite = (
            stripe.InvalidRequestError
            | stripe.AuthenticationError
            | stripe.PermissionError
            | stripe.CardError
        )
        raise (Refused if isinstance(error, is_definite) else OutcomeUnknown)(message) from None
