"""A charge as the rules see it on one day. `agent.rules` lists the facts of each kind."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from agent.language.expressions import Value
from db.billing.books import in_order_of_payment
from db.billing.charges import Cause, Charge
from db.billing.invoices import Invoice
from db.billing.orders import Order, Units
from db.billing.packages import Package

_DAYS_IN_A_MONTH = 365.25 / 12
_CYCLES = {1: "monthly", 12: "yearly"}


@dataclass(frozen=True, slots=True)
class Claim:
    """What the request adds to the books."""

    cause: Cause = "customer"
    units: Units | None = None  # of an order; by default, all that is left
    is_vip: bool = False


@dataclass(frozen=True, slots=True)
class Facts:
    charge: Charge
    values: Mapping[str, Any]
    units: Units  # being returned
    original: Charge | None  # the earlier payment, if this one duplicates it
    same_payment_as: str | None  # the id of a charge that may be this very payment


class Twins:
    """Payments for one and the same thing, found in one pass however many there are."""

    def __init__(self, charges: Iterable[Charge]) -> None:
        self._first_standing: dict[object, Charge] = {}
        self._by_payment: dict[object, list[Charge]] = defaultdict(list)
        for charge in sorted((each for each in charges if each.was_paid), key=in_order_of_payment):
            if charge.still_stands:
                self._first_standing.setdefault((charge.purchase, charge.amount), charge)
            self._by_payment[charge.purchase, charge.amount, charge.payment_ref].append(charge)

    def original_of(self, charge: Charge) -> Charge | None:
        first = self._first_standing.get((charge.purchase, charge.amount))
        is_earlier = first and in_order_of_payment(first) < in_order_of_payment(charge)
        return first if is_earlier and charge.was_paid else None

    def same_payment_as(self, charge: Charge) -> str | None:
        """One payment that the books hold twice must not pass for a double charge."""
        if (original := self.original_of(charge)) and original.id in charge.also_held_as:
            return original.id
        alike = self._by_payment.get((charge.purchase, charge.amount, charge.payment_ref), [])
        twins = (each.id for each in alike[:2] if charge.payment_ref and each.is_twin_of(charge))
        return next(twins, None)


def facts_of(charge: Charge, twins: Twins, claim: Claim, day: date) -> Facts:
    original, units = twins.original_of(charge), {}
    values: dict[str, Value] = {
        "amount": charge.amount.value,
        "refunded": charge.given_back.value,
        "currency": charge.amount.currency,
        "days_since_paid": _days_between(charge.day, day),
        "is_vip": claim.is_vip,
        "cause": claim.cause,
    }
    match charge:
        case Invoice():
            values |= _of_invoice(charge, day) | {"duplicate": original is not None}
        case Order():
            units = charge.units_left if claim.units is None else dict(claim.units)
            values |= _of_order(charge, units, day)
        case Package():
            values |= _of_package(charge, day)
    same_payment_as = charge.refunded_as or twins.same_payment_as(charge)
    return Facts(charge, values, units, original, same_payment_as)


def months_left(period_start: date, period_end: date, day: date) -> int:
    """Whole months that fit between the day and the period's end. The 31st clamps to the 28th."""
    start = max(day, period_start)
    months = (period_end.year - start.year) * 12 + period_end.month - start.month
    if start + relativedelta(months=months) > period_end:
        months -= 1
    return max(months, 0)


def _of_invoice(invoice: Invoice, day: date) -> dict[str, Value]:
    start, end = invoice.period_start, invoice.period_end
    months = round((end - start).days / _DAYS_IN_A_MONTH)
    return {
        "plan": invoice.plan,
        "cycle": _CYCLES.get(months),
        "first_purchase": invoice.is_first_purchase,
        "months": Decimal(months),
        "months_left": Decimal(months_left(start, end, day)),
        "days": _days_between(start, end),
        "days_left": _days_between(max(start, day), end),
    }


def _of_order(order: Order, units: Units, day: date) -> dict[str, Value]:
    return {
        "status": None if order.progress == "unknown" else order.progress,
        "days_since_delivered": _days_between(order.delivered_at, day)
        if order.delivered_at
        else None,
        "shipping_fee": order.shipping_fee.value,
        "whole_order": all(units.get(each.line_id) == each.quantity for each in order.lines),
        "categories": order.paid_by_category(units),
        "items": order.paid_for(units),
    }


def _of_package(package: Package, day: date) -> dict[str, Value]:
    return {
        "name": package.title,
        "unit": package.unit,
        "bought": package.bought,
        "gifted": package.gifted,
        "used": package.used_by(day),
        "list_price": package.list_price,
        "expired": package.has_expired_by(day),
    }


def _days_between(first: date, last: date) -> Decimal:
    return Decimal(max((last - first).days, 0))
