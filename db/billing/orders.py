"""Orders of goods, and what was paid for each part of one."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from db.billing.charges import Charge
from db.core.money import Money

Progress = Literal["unpaid", "paid", "shipped", "delivered", "cancelled", "refunded", "unknown"]
Units = Mapping[str, int]  # how many of each line, by its id


@dataclass(frozen=True, slots=True)
class Line:
    line_id: str
    item: str
    quantity: int
    unit_price: Decimal
    options: str = ""
    category: str = ""
    gone: int = 0  # refunded by anybody
    returned_here: int = 0  # refunded by us

    @property
    def left(self) -> int:
        return max(self.quantity - self.gone, 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Order(Charge):
    progress: Progress
    lines: tuple[Line, ...]
    shipping_fee: Money
    discount: Money
    goods_returned_here: Money
    shipped_at: date | None = None
    delivered_at: date | None = None
    carrier: str | None = None
    tracking_no: str | None = None

    @property
    def units_left(self) -> dict[str, int]:
        return {line.line_id: line.left for line in self.lines if line.left}

    @property
    def has_refund_of_unknown_lines(self) -> bool:
        """Then any unit that is left may already have been refunded."""
        has_lines_gone = any(each.gone > each.returned_here for each in self.lines)
        is_unexplained = self.refunded_amount > self.refunded_by_us and not has_lines_gone
        return is_unexplained or self.status == "partially_refunded"

    def price_of(self, units: Units) -> Decimal:
        """Before the discount."""
        return sum(
            (units.get(each.line_id, 0) * each.unit_price for each in self.lines), Decimal(0)
        )

    def paid_for(self, units: Units) -> Decimal:
        """Unrounded. The last units get what is left, so that roundings never add up."""
        elsewhere = self._share(
            {each.line_id: each.gone - each.returned_here for each in self.lines}
        )
        gone = Money.rounded(elsewhere, self.amount.currency) + self.goods_returned_here
        every_unit = {each.line_id: each.quantity for each in self.lines}
        rest = max(self._share(every_unit) - gone.value, Decimal(0))
        return rest if units == self.units_left else min(self._share(units), rest)

    def paid_by_category(self, units: Units) -> dict[str, Decimal]:
        """`paid_for`, shared out in proportion to price."""
        prices: dict[str, Decimal] = defaultdict(Decimal)
        for each in self.lines:
            if each.line_id in units:
                prices[each.category] += units[each.line_id] * each.unit_price
        paid, price = self.paid_for(units), self.price_of(units)
        return {category: paid * its / (price or 1) for category, its in prices.items()}

    def _share(self, units: Units) -> Decimal:
        listed = sum(each.quantity * each.unit_price for each in self.lines)
        goods = max(listed - self.discount.value, Decimal(0))
        return self.price_of(units) * goods / listed if listed else Decimal(0)
