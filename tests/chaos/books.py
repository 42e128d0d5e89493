"""Who writes in a fault run, what each has paid, and the files that tell the product so."""

import csv
import random
from dataclasses import dataclass
from decimal import Decimal

from tests.support.rig import address_of_customer, price_of_customer

GATEWAYS = ("webhook", "stripe", "wechat", "alipay")
CHANNELS = ("webhook", "zendesk", "chatwoot", "zammad")
GOODS = ("陶瓷马克杯", "棉麻桌布", "香薰蜡烛")  # of each order. The last is never sent back
# How common each wish is, and the tickets that it takes.
WISHES = {
    "question": (46, 1),
    "duplicate": (26, 1),
    "duplicate, asked twice at once": (4, 2),
    "parts of an order": (10, 3),
    "webhook action": (7, 1),
    "MCP action": (7, 1),
}


@dataclass(frozen=True)
class Customer:
    number: int
    wish: str
    gateway: str = "webhook"
    channel: str = "webhook"

    @property
    def id(self):
        return f"L{self.number}"

    @property
    def email(self):
        return address_of_customer(self.number)

    @property
    def has_order(self):
        return self.wish == "parts of an order"

    @property
    def prices(self):
        """Of the order's lines, which all differ, or of the invoice that was paid twice."""
        price = price_of_customer(self.number * 97)
        return [price + place for place in range(len(GOODS))] if self.has_order else [price]

    @property
    def payments(self):
        """By reference, which is `pay_` and the charge's id."""
        places = [3] if self.has_order else [1, 2]
        return {f"pay_{self.id}-{place}": sum(self.prices) for place in places}

    @property
    def owed(self) -> dict[str, list[Decimal]]:
        """Each refund that the policy gives them, by payment."""
        if self.has_order:
            return {f"pay_{self.id}-3": self.prices[:2]}
        return {f"pay_{self.id}-2": self.prices} if "duplicate" in self.wish else {}


def customers_for(seed, tickets):
    """As many as will write exactly this many tickets."""
    chance, customers = random.Random(f"{seed} customers"), []
    while tickets:
        fitting = {wish: odds for wish, (odds, takes) in WISHES.items() if takes <= tickets}
        (wish,) = chance.choices(list(fitting), fitting.values())
        gateway, channel = chance.choice(GATEWAYS), chance.choice(CHANNELS)
        customers.append(Customer(len(customers) + 1, wish, gateway, channel))
        tickets -= WISHES[wish][1]
    return customers


def write_files(folder, customers, edition=0):
    """By table. Each edition changes rows that refunds lock, and nothing that they are paid by."""
    subscribers = [each for each in customers if not each.has_order]
    tables = {
        "customers": [_customer(each, edition) for each in customers],
        "subscriptions": [_subscription(each, edition) for each in subscribers],
        "invoices": [row for each in subscribers for row in _invoices(each, edition)],
        "orders": [row for each in customers if each.has_order for row in _lines(each, edition)],
    }
    paths = {table: folder / f"{table}.csv" for table, rows in tables.items() if rows}
    for table, path in paths.items():
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(tables[table][0]))
            writer.writeheader()
            writer.writerows(tables[table])
    return paths


def _customer(customer, edition):
    phone = f"13{edition % 10}{customer.number:08}"
    return {"id": customer.id, "name": customer.id, "email": customer.email, "phone": phone}


def _subscription(customer, edition):
    return {
        "id": customer.id,
        "customer_id": customer.id,
        "plan": "standard",
        "billing_cycle": "monthly",
        "status": "active",
        "seats": 1 + edition,
        "started_at": "2026-01-01",
        "current_period_end": "2026-11-01",
        "auto_renew": True,
    }


def _payment(customer, reference):
    return {
        "customer_id": customer.id,
        "currency": "CNY",
        "paid_at": "2026-10-01",
        "payment_ref": reference,
        "gateway": "" if customer.gateway == "webhook" else customer.gateway,
    }


def _invoices(customer, edition):
    for reference, amount in customer.payments.items():
        yield _payment(customer, reference) | {
            "id": reference.removeprefix("pay_"),
            "subscription_id": customer.id,
            "amount": amount,
            "status": "paid",
            "issued_at": f"2026-09-{29 + edition % 2}",
            "period_start": "2026-10-01",
            "period_end": "2026-11-01",
            "is_first_purchase": False,
        }


def _lines(customer, edition):
    ((reference, total),) = customer.payments.items()
    for place, (item, price) in enumerate(zip(GOODS, customer.prices, strict=True)):
        yield _payment(customer, reference) | {
            "order_id": reference.removeprefix("pay_"),
            "status": "delivered",
            "delivered_at": "2026-10-09",
            "tracking_no": f"YT{edition}",
            "paid_amount": total,
            "line_id": place + 1,
            "item": item,
            "quantity": 1,
            "unit_price": price,
            "refunded_quantity": 0,  # the shop's own system lags behind our refunds
        }
