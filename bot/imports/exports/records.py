"""Makes payments and refunds of an export's rows, as its layout describes them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Context, Decimal
from typing import cast

from bot.imports.exports.layout import (
    Layout,
    LineColumns,
    PayerColumns,
    PeriodColumns,
    RefundColumns,
    ShipmentColumns,
    Sum,
)
from bot.imports.exports.rows import Row
from db.billing.orders import Progress
from db.billing.reported import (
    Payer,
    Period,
    ReportedPayment,
    ReportedRefund,
    Shipment,
    SoldLine,
)
from db.core.money import Money
from handlers.webhooks.billing import values

# An order is as far on as the furthest of its lines that still stand.
_FURTHEST_FIRST: tuple[Progress, ...] = ("delivered", "shipped", "paid", "unknown", "refunded")


def kind_of(row: Row, layout: Layout) -> str:
    if layout.row_is:
        return row.get(layout.row_is.column, layout.row_is.read)
    return "payment" if row.cell(layout.paid_at) else "unpaid"


def refund_in(row: Row, layout: Layout, columns: RefundColumns) -> ReportedRefund:
    return ReportedRefund(
        id=row.id(columns.id) or row.get(layout.paid_at, row.clock.instant).isoformat(),
        charge_id=row.get(layout.id, values.identifier),
        payment_ref=row.get(layout.payment_ref, values.identifier),
        amount=row.total(columns.amount, _currency(row, layout), any_sign=True),
        request_id=row.id(columns.request_id),
    )


def payment_in(rows: Sequence[Row], layout: Layout) -> ReportedPayment | None:
    """`rows` are all those of one id. None if nothing was paid."""
    paying = _rows_with_sums(rows, layout)
    head = paying[0]
    if kind_of(head, layout) == "unpaid":
        return None
    currency = _currency(head, layout)
    amount = sum((row.total(layout.amount, currency) for row in paying), Money.zero(currency))
    if not amount:
        return None
    refunded = head.money(layout.refunded, currency) if head.cell(layout.refunded) else None
    if refunded and refunded > amount:
        raise head.fault(layout.refunded, "it is more than was paid")
    payment = ReportedPayment(
        id=head.get(layout.id, values.identifier),
        amount=amount,
        paid_at=_paid_at(head, layout),
        gateway=layout.gateway,
        payment_ref=head.id(layout.payment_ref),
        other_ids=tuple(
            filter(None, (head.if_readable(each, values.identifier) for each in layout.other_ids))
        ),
        number=head.id(layout.number),
        title=head.text(layout.title),
        refunded=refunded,
        payer=_payer(head, layout.payer) if layout.payer else None,
        period=_period(head, layout.period) if layout.period else None,
        shipment=_shipment(paying, layout.shipment, currency) if layout.shipment else None,
    )
    return _with_lines(payment, rows, layout, layout.lines) if layout.lines else payment


def _rows_with_sums(rows: Sequence[Row], layout: Layout) -> Sequence[Row]:
    if layout.lines and not layout.lines.unit_price:
        return rows
    # The sums of an order stand on one of its rows.
    heads = [row for row in rows if row.cell(layout.amount.column)] or rows[:1]
    if len(heads) > 1 or (len(rows) > 1 and not layout.lines):
        first, second, *_ = heads if len(heads) > 1 else rows
        raise second.fault(layout.id, f"{second.cell(layout.id)} is also on row {first.number}")
    return heads


def _currency(row: Row, layout: Layout) -> str:
    return row.get(layout.currency, values.currency) if layout.currency else "CNY"


def _paid_at(row: Row, layout: Layout) -> datetime:
    is_left_out = layout.created_at and not row.cell(layout.paid_at)
    return row.get(layout.created_at if is_left_out else layout.paid_at, row.clock.instant)


def _payer(row: Row, columns: PayerColumns) -> Payer:
    return Payer(
        id=row.id(columns.id),
        email=row.if_readable(columns.email, values.email),
        phone=row.if_readable(columns.phone, values.phone),
        name=row.text(columns.name),
    )


def _period(row: Row, columns: PeriodColumns) -> Period | None:
    subscription_id = row.id(columns.subscription_id)
    start, end = row.time(columns.start), row.time(columns.end)
    one, other = map(row.time, columns.first_if_equal)
    if not (subscription_id and start and end and one and other):
        return None
    return Period(subscription_id=subscription_id, start=start, end=end, is_first=one == other)


def _progress(row: Row, columns: ShipmentColumns) -> Progress:
    return cast(
        Progress, row.if_readable(columns.progress.column, columns.progress.read) or "unknown"
    )


def _shipment(rows: Sequence[Row], columns: ShipmentColumns, currency: str) -> Shipment:
    furthest = min(rows, key=lambda row: _FURTHEST_FIRST.index(_progress(row, columns)))
    progress = _progress(furthest, columns)
    return Shipment(
        progress=progress,
        fee=sum((row.money(columns.fee, currency) for row in rows), Money.zero(currency)).value,
        shipped_at=furthest.time(columns.shipped_at),
        delivered_at=furthest.time(columns.delivered_at) if progress == "delivered" else None,
        carrier=furthest.text(columns.carrier) or None,
        tracking_no=furthest.if_readable(columns.tracking_no, values.identifier),
    )


def _with_lines(
    payment: ReportedPayment, rows: Sequence[Row], layout: Layout, columns: LineColumns
) -> ReportedPayment:
    currency = payment.amount.currency
    lines: dict[str, SoldLine] = {}
    refunded, is_size_unknown = Money.rounded(Decimal(0), currency), False
    for place, row in enumerate(rows, 1):
        line_id = row.id(columns.id) or str(place)
        if line_id in lines:
            raise row.fault(columns.id, f"{line_id} is also on an earlier row")
        if not (quantity := row.get(columns.quantity, values.count)):
            continue  # it was taken off the order
        is_closed = bool(layout.shipment and _progress(row, layout.shipment) == "refunded")
        has_refund = bool(
            columns.refunded_if and columns.refunded_if[1] in row.cell(columns.refunded_if[0])
        )
        # A refund is known to be of the whole row only if that closed it.
        if is_closed and has_refund:
            refunded += row.total(layout.amount, currency)
        is_size_unknown |= is_closed != has_refund
        lines[line_id] = SoldLine(
            id=line_id,
            item=row.get(columns.item, values.text),
            options=row.text(columns.options),
            quantity=quantity,
            unit_price=_unit_price(row, quantity, layout, columns, currency),
            is_refunded=is_closed and has_refund,
        )
    if columns.refunded_if and rows[0].header.has(columns.refunded_if[0]) and not is_size_unknown:
        payment = replace(payment, refunded=refunded)
    return replace(payment, lines=tuple(lines.values()), has_refund_of_unknown_size=is_size_unknown)


def _unit_price(
    row: Row, quantity: int, layout: Layout, columns: LineColumns, currency: str
) -> Decimal:
    """After the line's own discount, and so not always in whole cents."""
    if columns.unit_price:
        listed = row.total(Sum(columns.unit_price), currency).value * quantity
        price = listed - row.money(columns.discount, currency).value
    else:
        fee = row.money(layout.shipment.fee if layout.shipment else "", currency)
        price = (row.total(layout.amount, currency) - fee).value
    return Context(prec=15).divide(max(price, Decimal(0)), quantity)
