"""Stripe, through its own SDK."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any, TypeVar

import stripe
from pydantic import Field

from bot.clients.errors import OutcomeUnknown, Refused, WaitYourTurn
from bot.clients.gateways.feeds import Lists
from bot.clients.gateways.gateway import (
    Declined,
    NoSuchPayment,
    PastPayout,
    Payment,
    Payout,
    QueryableGateway,
    Report,
)
from bot.clients.gateways.stripe_records import Json, is_paid, money, payment_of, refund_of
from bot.clients.http import DEADLINE_SECONDS, Http
from bot.config.environment import BaseUrl, Environment, Settings
from db.billing.reported import ReportedPayment, ReportedRefund
from db.core import telemetry
from db.core.money import Money
from db.queue import slots
from db.refunds.records import Reason
from handlers.webhooks.gateways import Reader

Listed = TypeVar("Listed", bound=stripe.StripeObject)

_KEY = "supportpilot_key"
_BUSY = ("rate_limit", "lock_timeout", "idempotency_key_in_use")
# Codes of errors and of failures that mean that the customer has the money already.
_GONE_BACK = {
    "charge_already_refunded": Reason.REFUNDED_AT_GATEWAY,
    "amount_too_large": Reason.REFUNDED_AT_GATEWAY,
    "charge_disputed": Reason.DISPUTED,
    "refund_disputed_payment": Reason.DISPUTED,
    "charge_for_pending_refund_disputed": Reason.DISPUTED,
}
# In these currencies Stripe takes only multiples of so many minor units.
_STEPS = {"ISK": 100, "UGX": 100, **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 10)}


class StripeSettings(Settings):
    stripe_api_key: str = Field(repr=False)
    stripe_webhook_secret: str | None = Field(None, repr=False)
    stripe_base_url: BaseUrl = "https://api.stripe.com"


class Stripe(QueryableGateway, Lists):
    def __init__(self, env: Environment, http: Http) -> None:
        settings = StripeSettings.of(env)
        self._webhook_secret = settings.stripe_webhook_secret
        self._http = stripe.HTTPXClient(timeout=DEADLINE_SECONDS)
        self.api = stripe.StripeClient(
            settings.stripe_api_key,
            base_addresses={"api": settings.stripe_base_url},
            max_network_retries=0,  # we look it up before we send anything again
            http_client=self._http,
        ).v1

    async def aclose(self) -> None:
        await self._http.close_async()  # type: ignore[no-untyped-call]

    async def check_credentials(self) -> None:
        async with sorted_errors():  # a restricted key needs the right to each
            await self.api.refunds.list_async({"limit": 1})
            await self.api.charges.list_async({"limit": 1})
            await self.api.payment_intents.list_async({"limit": 1})

    async def payment(self, reference: str) -> Payment:
        async with _asking_about(reference):
            if _kind_of(reference) == "charge":
                charge = await self.api.charges.retrieve_async(reference)
            else:
                intent = await self.api.payment_intents.retrieve_async(
                    reference, {"expand": ["latest_charge"]}
                )
                if not isinstance(intent.latest_charge, stripe.Charge):  # it was never paid
                    return Payment(id=reference, total=money(0, intent.currency))
                charge = intent.latest_charge
        return Payment(
            id=charge.id,
            total=money(charge.amount_captured, charge.currency),
            refunded=money(charge.amount_refunded, charge.currency),
            is_disputed=charge.disputed,
        )

    async def refund(self, payment: Payment, payout: Payout) -> Report:
        units, key = _units_in(payout.amount), payout.key
        params: Any = {"charge": payment.id, "amount": units, "metadata": {_KEY: key}}
        try:
            async with sorted_errors():
                created = await self.api.refunds.create_async(params, {"idempotency_key": key})
        except Declined as refusal:
            if refusal.code not in _GONE_BACK:
                raise
            return Report("held", reason=_GONE_BACK[refusal.code])
        return _report(created)

    async def look_up(self, payout: Payout) -> Report | None:
        # By our metadata: Stripe forgets an idempotency key after a day, and would refund again.
        reference = payout.payment_ref or ""
        params: Any = {_kind_of(reference): reference, "limit": 100}
        async with _asking_about(reference):
            async for each in (await self.api.refunds.list_async(params)).auto_paging_iter():
                if _key_of(each) == payout.key:
                    return _report(each)
        return None

    async def payouts_between(self, start: datetime, end: datetime) -> list[PastPayout]:
        return [
            PastPayout(
                key,
                money(each.amount, each.currency),
                tuple(str(name) for name in (each.payment_intent, each.charge) if name),
            )
            for each in await self._standing_refunds(start, end)
            if (key := _key_of(each))
        ]

    async def refunds_between(self, start: datetime, end: datetime) -> list[ReportedRefund]:
        found = await self._standing_refunds(start, end)
        return [refund_of(each.to_dict(), _key_of(each)) for each in found if each.charge]

    async def _standing_refunds(self, start: datetime, end: datetime) -> list[stripe.Refund]:
        listed = await _created_between(self.api.refunds.list_async, start, end)
        return [each for each in listed if _report(each).status in ("paid", "pending")]

    async def payments_between(self, start: datetime, end: datetime) -> list[ReportedPayment]:
        try:
            charges = await self._charges_between(start, end)
            return [
                payment_of(each, await self._invoice_of(each)) for each in charges if is_paid(each)
            ]
        except Declined as refusal:
            if refusal.code != "PermissionError":
                raise
            raise Refused(
                "STRIPE_API_KEY needs the right to read charges, customers, invoices and events"
            ) from None

    async def _charges_between(self, start: datetime, end: datetime) -> list[Json]:
        listing = self.api.charges.list_async
        listed = await _created_between(listing, start, end, expand=["data.customer"])
        charges = {each.id: each for each in listed}
        # A bank debit succeeds, and a hold is captured, days after the charge was made.
        types = ["charge.succeeded", "charge.captured"]
        for event in await _created_between(self.api.events.list_async, start, end, types=types):
            if (charge_id := event.data.object["id"]) not in charges:
                async with sorted_errors():
                    charges[charge_id] = await self.api.charges.retrieve_async(
                        charge_id, {"expand": ["customer"]}
                    )
        return [each.to_dict() for each in charges.values()]

    async def _invoice_of(self, charge: Json) -> Json | None:
        """A charge does not name its invoice, so each that could have one is asked about."""
        if not (charge.get("customer") and charge.get("payment_intent")):
            return None
        payment = {"type": "payment_intent", "payment_intent": charge["payment_intent"]}
        params: Any = {"payment": payment, "expand": ["data.invoice"]}
        async with sorted_errors():
            found = await self.api.invoice_payments.list_async(params)
        return found.data[0].to_dict()["invoice"] if found.data else None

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


def _kind_of(reference: str) -> str:
    return "charge" if reference.startswith(("ch_", "py_")) else "payment_intent"


def _key_of(refund: stripe.Refund) -> str | None:
    return (refund.to_dict().get("metadata") or {}).get(_KEY)


async def _created_between(
    listing: Callable[[Any], Awaitable[stripe.ListObject[Listed]]],
    start: datetime,
    end: datetime,
    **filters: object,
) -> list[Listed]:
    """Page by page, each with a deadline of its own."""
    created = {"gte": int(start.timestamp()), "lte": int(end.timestamp())}
    params = {"created": created, "limit": 100, **filters}
    found: list[Listed] = []
    while True:
        async with sorted_errors():
            page = await listing(params)
        found += page.data
        if not page.has_more:
            return found
        params["starting_after"] = page.data[-1]["id"]


def _units_in(amount: Money) -> int:
    """Never rounded, since finance signed for this amount and no other."""
    step = Money.of_minor_units(_STEPS.get(amount.currency, 1), amount.currency)
    if amount.value % step.value:
        raise Refused(f"Stripe refunds only multiples of {step}")
    return amount.minor_units


def _report(found: stripe.Refund) -> Report:
    amount = money(found.amount, found.currency)
    if found.status in ("failed", "canceled"):
        cause = str(found.to_dict().get("failure_reason") or found.status)
        if cause in _GONE_BACK:
            return Report("held", amount, reason=_GONE_BACK[cause])
        return Report("failed", amount, cause)
    return Report("paid" if found.status == "succeeded" else "pending", amount)


@asynccontextmanager
async def _asking_about(reference: str) -> AsyncIterator[None]:
    try:
        async with sorted_errors():
            yield
    except Declined as refusal:
        if refusal.code == "resource_missing":
            raise NoSuchPayment("Stripe", reference) from None
        raise


@asynccontextmanager
async def sorted_errors() -> AsyncIterator[None]:
    """Around each call of the SDK: gives it a deadline, and turns its errors into ours."""
    try:
        with telemetry.span("call Stripe"):
            async with slots.waiting(), asyncio.timeout(DEADLINE_SECONDS):
                yield
    except TimeoutError:
        raise OutcomeUnknown("Stripe did not answer") from None
    except stripe.StripeError as error:
        # Its code only: its message can hold part of the API key.
        code = error.code or type(error).__name__
        if error.code in _BUSY or isinstance(error, stripe.RateLimitError):
            raise WaitYourTurn(f"Stripe {code}") from None
        is_definite = (
            stripe.InvalidRequestError
            | stripe.AuthenticationError
            | stripe.PermissionError
            | stripe.CardError
        )
        if isinstance(error, is_definite):
            raise Declined("Stripe", code) from None
        raise OutcomeUnknown(f"Stripe {code}") from None
