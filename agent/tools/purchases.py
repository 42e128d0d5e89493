"""Tools that read this customer's orders and prepaid packages."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel

from agent.tools.tool import Arguments, Scope, tool
from db.billing.orders import Order, Progress
from db.billing.packages import Package

_MOST_SHOWN, _MOST_LINES = 10, 20


class OrderShown(BaseModel):
    id: str
    day: date
    status: Progress
    items: list[str]
    paid: Decimal
    shipping_fee: Decimal
    discount: Decimal
    given_back: Decimal
    currency: str
    shipped_at: date | None
    delivered_at: date | None
    carrier: str | None
    tracking_no: str | None


class Orders(BaseModel):
    orders: list[OrderShown]


class PackageShown(BaseModel):
    id: str
    name: str
    day: date
    paid: Decimal
    given_back: Decimal
    currency: str
    unit: str
    bought: Decimal
    gifted: Decimal
    used: Decimal
    left: Decimal
    expires_at: date | None
    has_expired: bool


class Packages(BaseModel):
    packages: list[PackageShown]


@tool()
async def list_orders(scope: Scope, arguments: Arguments) -> Orders:
    """The customer's latest orders, newest first: what is in each, and where its parcel is.
    The status `paid` means that it has not shipped."""
    return Orders(orders=[order_shown(each) for each in scope.situation.orders[::-1][:_MOST_SHOWN]])


@tool()
async def list_packages(scope: Scope, arguments: Arguments) -> Packages:
    """The customer's prepaid lessons, balances and season tickets, and what is left of each."""
    theirs = [each for each in reversed(scope.situation.charges) if isinstance(each, Package)]
    return Packages(
        packages=[package_shown(each, scope.situation.today) for each in theirs[:_MOST_SHOWN]]
    )


def order_shown(order: Order) -> OrderShown:
    return OrderShown(
        id=order.id,
        day=order.day,
        status=order.progress,
        items=[
            f"{each.item} {each.options}".strip() + f" ×{each.quantity}"
            for each in order.lines[:_MOST_LINES]
        ],
        paid=order.amount.value,
        shipping_fee=order.shipping_fee.value,
        discount=order.discount.value,
        given_back=order.given_back.value,
        currency=order.amount.currency,
        shipped_at=order.shipped_at,
        delivered_at=order.delivered_at,
        carrier=order.carrier,
        tracking_no=order.tracking_no,
    )


def package_shown(package: Package, today: date) -> PackageShown:
    used = min(package.used_by(today) or Decimal(0), package.bought + package.gifted)
    return PackageShown(
        id=package.id,
        name=package.title,
        day=package.day,
        paid=package.amount.value,
        given_back=package.given_back.value,
        currency=package.amount.currency,
        unit=package.unit,
        bought=package.bought,
        gifted=package.gifted,
        used=used,
        left=package.bought + package.gifted - used,
        expires_at=package.expires_at,
        has_expired=package.has_expired_by(today),
    )
