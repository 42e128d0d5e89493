"""Stripe, through its own SDK."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Any

import stripe

from bot.clients.errors import OutcomeUnknown, Refused, TryLater
from bot.clients.gateways.gateway import Report
from bot.clients.http import DEADLINE_SECONDS
from bot.config.environment import StripeSettings
from db.core import telemetry
from db.queue import leases
from db.refunds.records import Refund

_KEY = "supportpilot_key"
_BUSY = ("rate_limit", "lock_timeout", "idempotency_key_in_use")
_WITHOUT_CENTS = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF"
_IN_THOUSANDTHS = "BHD JOD KWD OMR TND"


class Stripe:
    seconds_between_calls = 0.0

    def __init__(self, settings: StripeSettings) -> None:
        self._webhook_secret = settings.stripe_webhook_secret
        self._http = stripe.HTTPXClient(timeout=DEADLINE_SECONDS)
        self._refunds = stripe.StripeClient(
            settings.stripe_api_key,
            base_addresses={"api": str(settings.stripe_base_url).rstrip("/")},
            max_network_retries=0,  # we look it up before we send anything again
            http_client=self._http,
        ).v1.refunds

    async def close(self) -> None:
        await self._http.close_async()  # type: ignore[no-untyped-call]

    async def send(self, refund: Refund) -> Report:
        units, key = refund.amount * _units_in_one(refund.currency), refund.payout_key or ""
        if units % 1:
            raise Refused(f"{refund.currency} has no unit small enough for {refund.amount}")
        params: Any = {**_payment(refund), "amount": int(units), "metadata": {_KEY: key}}
        async with _sorted_errors():
            return _report(await self._refunds.create_async(params, {"idempotency_key": key}))

    async def look_up(self, refund: Refund) -> Report | None:
        # By our metadata: Stripe forgets an idempotency key after a day, and would refund again.
        params: Any = {**_payment(refund), "limit": 100}
        async with _sorted_errors():
            async for each in (await self._refunds.list_async(params)).auto_paging_iter():
                if each.to_dict().get("metadata", {}).get(_KEY) == refund.payout_key:
                    return _report(each)
        return None

    def key_in(self, headers: Mapping[str, str], body: bytes) -> str | None:
        if self._webhook_secret is None:
            raise ValueError("STRIPE_WEBHOOK_SECRET is not set")
        try:
            signature = headers.get("stripe-signature", "").encode("ascii").decode()
            stripe.WebhookSignature.verify_header(
                body.decode(), signature, self._webhook_secret, 300
            )
        except stripe.SignatureVerificationError:
            raise ValueError("the signature does not match STRIPE_WEBHOOK_SECRET") from None
        key: str | None = (json.loads(body)["data"]["object"].get("metadata") or {}).get(_KEY)
        return key


def _payment(refund: Refund) -> dict[str, str]:
    reference = refund.payment_ref or ""
    return {"charge" if reference.startswith(("ch_", "py_")) else "payment_intent": reference}


def _units_in_one(currency: str) -> int:
    return 1 if currency in _WITHOUT_CENTS else 1000 if currency in _IN_THOUSANDTHS else 100


def _report(found: stripe.Refund) -> Report:
    amount = Decimal(found.amount) / _units_in_one(found.currency.upper())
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
            raise TryLater(message) from None
        is_definite = (
            stripe.InvalidRequestError
            | stripe.AuthenticationError
            | stripe.PermissionError
            | stripe.CardError
        )
        raise (Refused if isinstance(error, is_definite) else OutcomeUnknown)(message) from None
