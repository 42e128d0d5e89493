"""Refunds through Alipay, and its daily bills."""

import asyncio
import io
import secrets
import zipfile
from contextlib import suppress
from datetime import date
from decimal import Decimal

from bot.clients.errors import Refused, TryLater
from bot.clients.gateways.alipay_api import AlipayApi
from bot.clients.gateways.feeds import LARGEST_BILL, BillNotReady, DailyBills, newest_bill_day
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
_NOTHING_TO_BILL = ("NO_BILL_DATA", "BILL_DATE_BEFORE_REGISTRATION")
_NO_BILL_OR_NOT_YET = ("isp.bill_not_exist", "BILL_NOT_EXIST")
_ONLY_IN_THE_DETAIL = "支付宝交易号".encode("gb18030")


class Alipay(QueryableGateway, DailyBills):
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

    async def bill_of(self, day: date) -> list[bytes]:
        method = "alipay.data.dataservice.bill.downloadurl.query"
        try:
            bill = await self.api.call(method, bill_type="trade", bill_date=str(day))
        except Declined as refusal:
            if refusal.code in _NO_BILL_OR_NOT_YET and day >= newest_bill_day():
                raise BillNotReady(f"Alipay has no bill of {day} so far") from None
            if refusal.code in _NOTHING_TO_BILL + _NO_BILL_OR_NOT_YET:
                return []
            raise
        if bill.get("bill_file_code") == "EMPTY_DATA_WITH_BILL_FILE":
            return []
        archive = await self.api.download(bill["bill_download_url"], LARGEST_BILL)
        return await asyncio.to_thread(_details_in, archive, day)


def _details_in(archive: bytes, day: date) -> list[bytes]:
    """A summary lies beside them. They are told apart by content, as names come in any encoding."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as bill:
            members = bill.infolist()
            if sum(each.file_size for each in members) > LARGEST_BILL:
                raise Refused(f"Alipay's bill of {day} is over {LARGEST_BILL >> 20} MiB unpacked")
            files = [bill.read(each) for each in members]  # which checks each one's CRC
    except Refused:
        raise
    except Exception:  # zipfile passes on whatever its decompressors raise
        raise TryLater(f"Alipay's bill of {day} is not a whole ZIP file") from None
    if details := [each for each in files if _ONLY_IN_THE_DETAIL in each]:
        return details
    raise Refused(f"Alipay's bill of {day} holds no 业务明细")


def _yuan(figure: str | float) -> Money:
    return Money(Decimal(str(figure)), "CNY")
