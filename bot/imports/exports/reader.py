"""Recognises an export by its header, and reads it whole."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import islice

from bot.imports.exports import records
from bot.imports.exports.known import ALIPAY, LAYOUTS, WECHAT
from bot.imports.exports.layout import Layout
from bot.imports.exports.rows import Header, Row
from bot.imports.sheets import HEADER_WITHIN, TOTALS, Reading, date_order_of, unquoted_reading
from db.billing.reported import Reported, ReportedPayment, ReportedRefund
from db.core.errors import SetupError
from handlers.webhooks.billing import values
from handlers.webhooks.billing.values import Clock, DateOrder

_ESCAPE = re.compile(r"\\(.)")


@dataclass(frozen=True, slots=True)
class Export:
    layout: Layout
    payments: list[ReportedPayment]
    refunds: list[ReportedRefund]

    @property
    def records(self) -> list[Reported]:
        return [*self.payments, *self.refunds]

    def charges(self) -> Iterator[dict[str, object]]:
        """What this file says of each, whatever the books know."""
        in_rows: dict[str | None, Decimal] = defaultdict(lambda: Decimal("0.00"))
        for refund in self.refunds:
            in_rows[refund.payment_ref] += refund.amount.value
        for payment in self.payments:
            stated = None if payment.refunded is None else payment.refunded.value
            yield {
                "id": payment.id,
                "amount": payment.amount.value,
                "currency": payment.amount.currency,
                "paid_at": payment.paid_at,
                "refunded": in_rows[payment.payment_ref] if self.layout.refunds else stated,
                "payment_ref": payment.payment_ref,
                **({"lines": len(payment.lines)} if self.layout.lines else {}),
            }


@dataclass(frozen=True, slots=True)
class _Table:
    layout: Layout
    reading: Reading
    header_row: int
    header: Header
    lacks: list[str]


def read_bill(raw: bytes) -> list[Reported]:
    """WeChat Pay's or Alipay's CSV, unpacked, as its API gives it. Raises SetupError."""
    return read_export([unquoted_reading(raw)], layouts=(WECHAT, ALIPAY)).records


def read_export(
    readings: Sequence[Reading],
    date_order: DateOrder | None = None,
    on_progress: Callable[[int], None] = lambda rows: None,
    layouts: Sequence[Layout] = LAYOUTS,
) -> Export:
    table = _recognise(readings, layouts)
    layout = table.layout
    clock = Clock(layout.zone, cache(lambda: date_order or date_order_of(table.reading)))
    by_id: dict[str, list[Row]] = defaultdict(list)
    refunds: dict[tuple[str, str], ReportedRefund] = {}
    for row in _rows(table, clock):
        if row.number % 5000 == 0:
            on_progress(row.number)
        if layout.refunds and records.kind_of(row, layout) == "refund":
            refund = records.refund_in(row, layout, layout.refunds)
            if refunds.setdefault((refund.payment_ref, refund.id), refund) != refund:
                raise row.fault(layout.refunds.id, f"{refund.id} is also on an earlier row")
        else:
            by_id[row.get(layout.id, values.identifier)].append(row)
    # Each order's rows are let go as it is read.
    payments = (records.payment_in(by_id.pop(each), layout) for each in list(by_id))
    return Export(layout, list(filter(None, payments)), list(refunds.values()))


def _recognise(readings: Sequence[Reading], layouts: Sequence[Layout]) -> _Table:
    nearest = []
    for reading in readings:
        headers = [(number, Header(cells)) for number, cells in islice(reading(), HEADER_WITHIN)]
        tables = (
            _Table(layout, reading, number, header, [c for c in layout.needs if not header.has(c)])
            for number, header in headers
            for layout in layouts
        )
        nearest += [min(tables, key=_share_lacking)] if headers else []
    if not nearest:
        raise SetupError("it is empty.")
    if sum(not each.lacks for each in nearest) > 1:
        raise SetupError("more than one sheet or file in it holds an export. Save each by itself.")
    best = min(nearest, key=_share_lacking)
    if not best.lacks:
        return best
    hint = f" It is nearest to {best.layout.name}, but lacks {', '.join(best.lacks)}."
    raise SetupError(
        f"its header is not that of {'; '.join(each.name for each in layouts)}."
        + hint * (_share_lacking(best) <= 0.25)
        + " For any other file, use `import KIND FILE --map OURS=THEIRS`."
    )


def _share_lacking(table: _Table) -> float:
    return len(table.lacks) / len(table.layout.needs)


def _rows(table: _Table, clock: Clock) -> Iterator[Row]:
    layout, header = table.layout, table.header
    width = max(place for place, name in enumerate(header.cells) if name) + 1
    rows = (each for each in islice(table.reading(), table.header_row, None) if any(each[1]))
    for number, written in rows:
        cells = _without_backticks(written) if layout.has_backticks else written
        first = next(filter(None, cells), "")
        if layout.totals_header and layout.totals_header in cells:
            next(rows, None)
            continue
        row = Row(number, [*cells, *[""] * (width - len(cells))], header, clock)
        if not first or cells == header.cells or _is_a_remark(row, first, layout):
            continue
        # A cell too many or too few would put other figures under the headers.
        if any(cells[width:]) or len(cells) < width:
            more = "more" if len(cells) > width else "fewer"
            raise SetupError(f"row {number} has {more} cells than the header. Export it again.")
        yield row


def _is_a_remark(row: Row, first: str, layout: Layout) -> bool:
    if first.startswith("#"):  # as Shopify's ids do too
        return sum(map(bool, row.cells)) == 1
    return bool(TOTALS.match(first)) and not row.cell(layout.paid_at)


def _without_backticks(written: Sequence[str]) -> list[str]:
    """In the text, a comma is written `\\ ` or `\\,`, and a quotation mark `\\"`."""
    cells: list[str] = []
    for cell in written:
        if cells and cells[-1].endswith("\\") and not cell.startswith("`"):
            cells[-1] += f",{cell}"
        else:
            cells.append(cell.removeprefix("`"))
    return [_ESCAPE.sub(_unescaped, cell) if "\\" in cell else cell for cell in cells]


def _unescaped(escape: re.Match[str]) -> str:
    return "," if escape[1] == " " else escape[1]
