"""A merchant's account at each gateway: one ordinary stand-in for every payment in it."""

import re
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from fastapi import FastAPI, Request

from tests.chaos.checker import Order
from tests.support.gateway_servers import Alipay, Stripe, WeChat

BILL_DAY = datetime.now(UTC).date() - timedelta(days=3)  # whose bill is ready at any hour
_REFERENCE = re.compile(r"pay_L\d+-\d")


class Account:
    """The payments are those of `customers`. Every request for a refund is added to `orders`."""

    def __init__(self, name, customers, orders):
        self.name, self.orders = name, orders
        kind = {"stripe": _Stripe, "wechat": _WeChat, "alipay": _Alipay}[name]
        self.front = kind(self, "none", 0)  # for lists and bills, and for what nobody has heard of
        self.payments, self.by_key = {}, {}
        for customer in (each for each in customers if each.gateway == name):
            for reference, amount in customer.payments.items():
                self.payments[reference] = kind(self, reference, int(amount * 100))
                self.payments[reference].faults = self.front.faults
        self.app = FastAPI()
        self.app.add_api_route("/{path:path}", self.handle, methods=["GET", "POST"])

    async def handle(self, request: Request):
        named = _REFERENCE.search(f"{request.url} {(await request.body()).decode()}")
        key = request.url.path.rpartition("/")[2]  # by which alone WeChat Pay finds a refund
        payment = self.payments.get(named[0]) if named else self.by_key.get(key)
        return await (payment or self.front).handle(request)

    def note(self, payment, key, cents):
        self.by_key[key] = payment
        amount = Decimal(cents) / 100
        self.orders.append(Order(time.monotonic(), self.name, key, payment.reference, amount))

    def refunds(self):
        """Those that it has paid, each with its payment."""
        return [(payment, each) for payment in self.payments.values() for each in payment.refunds]


class _InAnAccount:
    def __init__(self, account, reference, cents):
        super().__init__(reference, cents)
        self.account, self.ID = account, self.ID_BEGINS + reference


class _Stripe(_InAnAccount, Stripe):
    ID_BEGINS = "ch_"

    async def create(self, form, key):
        self.account.note(self, key, int(form["amount"]))
        return await super().create(form, key)

    def listed_refunds(self):
        if self is not self.account.front:
            return super().listed_refunds()
        return [payment.shown(each) for payment, each in self.account.refunds()]


class _WeChat(_InAnAccount, WeChat):
    ID_BEGINS = "42"

    async def create(self, asked):
        self.account.note(self, asked["out_refund_no"], asked["amount"]["refund"])
        return await super().create(asked)

    def bill(self, bill_date, bill_type):
        """So that a short run has a bill to read, all that has happened so far is on one."""
        rows = [
            (each, "SUCCESS", each.total, "0", "0", 0) for each in self.account.payments.values()
        ] + [
            (payment, "REFUND", 0, f"50{each['key']}", each["key"], each["cents"])
            for payment, each in self.account.refunds()
        ]
        lines = [
            "交易时间,微信订单号,商户订单号,交易状态,货币种类,商品名称,订单金额,代金券金额,"
            "微信退款单号,商户退款单号,退款金额,充值券退款金额"
        ] + [
            f"`{BILL_DAY} 12:00:00,`{payment.ID},`{payment.reference},`{kind},`CNY,`商品,"
            f"`{paid / 100:.2f},`0.00,`{refund_id},`{key},`{refunded / 100:.2f},`0.00"
            for payment, kind, paid, refund_id, key, refunded in rows
        ]
        self.bills = {BILL_DAY: "\n".join(lines).encode()}
        return super().bill(bill_date, bill_type)


class _Alipay(_InAnAccount, Alipay):
    ID_BEGINS = "20"

    async def refund(self, out_request_no, refund_amount):
        self.account.note(self, out_request_no, Decimal(refund_amount) * 100)
        return await super().refund(out_request_no, refund_amount)

    async def bill(self, bill_type, bill_date):
        rows = [(each, "交易", each.total, "") for each in self.account.payments.values()] + [
            (payment, "退款", -each["cents"], each["key"])
            for payment, each in self.account.refunds()
        ]
        lines = [
            "支付宝交易号,商户订单号,业务类型,商品名称,完成时间,商家实收（元）,退款批次号/请求号"
        ] + [
            f"{payment.ID},{payment.reference},{kind},商品,{BILL_DAY} 12:00:00,"
            f"{cents / 100:.2f},{key}"
            for payment, kind, cents, key in rows
        ]
        self.bills = {BILL_DAY: "\n".join(lines).encode("gbk")}
        return await super().bill(bill_type, bill_date)
