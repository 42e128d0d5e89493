"""Refunds through Alipay."""

import secrets
from contextlib import suppress
from decimal import Decimal

from bot.clients.gateways.alipay_api import AlipayApi
from bot.clients.gateways.gateway import (
    Declined,
    NoSuchPayment,
    Payment,
    Payout,
    QueryableGateway,
    Report,
)
from bot.clients.http import Http
from bot.config.environment import Environment
from db.core.money import Money
from db.refunds.records import Reason

_NO_SUCH_TRADE = ("ACQ.TRADE_NOT_EXIST", "ACQ.INVALID_PARAMETER")
# The total has been checked by then, so too little is left only if someone else has refunded.
_TOO_LITTLE_LEFT = (
    "ACQ.TRADE_HAS_CLOSE",
    "ACQ.REASON_TRADE_REFUND_FEE_ERR",
    "ACQ.REFUND_AMT_NOT_EQUAL_TOTAL",
)


class Alipay(QueryableGateway):
    seconds_between_calls = 10.0  # a query any sooner can miss the refund

    def __init__(self, env: Environment, http: Http) -> None:
        self.api = AlipayApi(env, http)

    async def check_credentials(self) -> None:
        # A signed "no such trade" proves the app's id and both keys.
        with suppress(NoSuchPayment):
            await self.payment(secrets.token_hex(16))

    async def payment(self, reference: str) -> Payment:
        # The shop's number and Alipay's can look alike, so it is tried as each.
        for name in ("out_trade_no", "trade_no"):
            try:
                trade = await self.api.call("alipay.trade.query", **{name: reference})
            except Declined as refusal:
                if refusal.code not in _NO_SUCH_TRADE:
                    raise
                continue
            total, cash = _yuan(trade["total_amount"]), trade.get("buyer_pay_amount")
            if trade["trade_status"] == "WAIT_BUYER_PAY":
                return Payment(id=trade["trade_no"], total=Money.zero("CNY"))
            return Payment(
                id=trade["trade_no"],
                total=total,
                after_coupons=_yuan(cash) if cash else None,
                refunded=total if trade["trade_status"] == "TRADE_CLOSED" else None,
            )
        raise NoSuchPayment("Alipay", reference)

    async def refund(self, payment: Payment, payout: Payout) -> Report:
        try:
            answer = await self.api.call(
                "alipay.trade.refund",
                trade_no=payment.id,
                out_request_no=payout.key,
                refund_amount=payout.amount.figure,
            )
        except Declined as refusal:
            if refusal.code not in _TOO_LITTLE_LEFT:
                raise
            return Report("held", reason=Reason.REFUNDED_AT_GATEWAY)
        # Code 10000 alone is not success, and refund_fee is the trade's running total.
        return Report("paid" if answer.get("fund_change") == "Y" else "pending")

    async def look_up(self, payout: Payout) -> Report | None:
        payment = await self.payment(payout.payment_ref or "")
        try:
            answer = await self.api.call(
                "alipay.trade.fastpay.refund.query", trade_no=payment.id, out_request_no=payout.key
            )
        except Declined as refusal:
            if refusal.code != "ACQ.TRADE_NOT_EXIST":
                raise
            return None
        if answer.get("refund_status") != "REFUND_SUCCESS":
            return None
        amount = answer.get("refund_amount")
        return Report("paid", _yuan(amount) if amount else None)


def _yuan(figure: str | float) -> Money:
    return Money(Decimal(str(figure)), "CNY")
