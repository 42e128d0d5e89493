"""Stripe's charges, invoices and refunds, as the records that our books take."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from db.billing.reported import Payer, Period, ReportedPayment, ReportedRefund
from db.core.money import Money

Json = dict[str, Any]


def money(units: int, currency: str) -> Money:
    return Money.of_minor_units(units, currency.upper())


def is_paid(charge: Json) -> bool:
    return bool(charge["status"] == "succeeded" and charge["captured"])


def payment_of(charge: Json, invoice: Json | None) -> ReportedPayment:
    """`charge` has its customer expanded. It goes by every name that the books may have for it.

    Its `amount_refunded` is left out: a total would go on counting a refund of ours that fails.
    """
    customer, intent = charge.get("customer") or {}, charge.get("payment_intent")
    card_holder = charge.get("billing_details") or {}
    order_id = (charge.get("metadata") or {}).get("order_id")
    payment = ReportedPayment(
        id=charge["id"],
        payment_ref=intent or charge["id"],
        other_ids=(order_id,) if order_id else (),
        amount=money(charge["amount_captured"], charge["currency"]),
        paid_at=_moment(charge["created"]),
        gateway="stripe",
        title=charge.get("description") or "",
        payer=Payer(
            id=customer.get("id"),
            email=customer.get("email") or charge.get("receipt_email") or card_holder.get("email"),
            name=customer.get("name") or card_holder.get("name"),
        ),
    )
    # The parts of an invoice that was paid in several can only be refunded one by one.
    if invoice is None or invoice["amount_due"] != charge["amount_captured"]:
        return payment
    return replace(
        payment,
        id=invoice["id"],
        payment_ref=charge["id"],
        other_ids=(*payment.other_ids, *filter(None, [intent])),
        number=invoice.get("number"),
        period=_period_of(invoice),
    )


def _period_of(invoice: Json) -> Period | None:
    """From its lines: on a renewal, the invoice's own period is the one before."""
    details = (invoice.get("parent") or {}).get("subscription_details")
    periods = [line["period"] for line in invoice["lines"]["data"]]
    if not (details and periods):
        return None
    return Period(
        subscription_id=details["subscription"],
        start=_moment(min(each["start"] for each in periods)),
        end=_moment(max(each["end"] for each in periods)),
        is_first=invoice.get("billing_reason") == "subscription_create",
    )


def refund_of(refund: Json, our_key: str | None) -> ReportedRefund:
    return ReportedRefund(
        id=refund["id"],
        charge_id=refund.get("payment_intent") or refund["charge"],
        payment_ref=refund["charge"],
        amount=money(refund["amount"], refund["currency"]),
        request_id=our_key,
    )


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
