"""Refunds through WeChat Pay, and its daily bills."""

import hashlib
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from bot.clients.errors import TryLater
from bot.clients.gateways.feeds import LARGEST_BILL, BillNotReady, DailyBills
from bot.clients.gateways.gateway import (
    Declined,
    NoSuchPayment,
    Payment,
    Payout,
    QueryableGateway,
    Report,
)
from bot.clients.gateways.wechat_api import WeChatApi
from bot.clients.http import Http
from bot.config.environment import Environment
from db.core.money import Money
from db.refunds.records import Reason
from handlers.webhooks.gateways import Reader

_REFUNDS = "/v3/refund/domestic/refunds"
_NO_SUCH_ORDER = ("ORDER_NOT_EXIST", "PARAM_ERROR")
_MERCHANTS_ACCOUNTS = ("商户基本账户", "商户结算银行账户")


class WeChatPay(QueryableGateway, DailyBills):
    seconds_between_calls = 60.0
    bills_kept_for = timedelta(days=87)  # within three months, however short they are

    def __init__(self, env: Environment, http: Http) -> None:
        self.api = WeChatApi(env, http)

    async def check_credentials(self) -> None:
        await self.api.call("POST", "/v3/security/echo", {"echo_message": "SupportPilot"})

    async def payment(self, reference: str) -> Payment:
        tail = f"{quote(reference, safe='')}?mchid={self.api.settings.wechat_mch_id}"
        # The shop's number and WeChat Pay's can look alike, so it is tried as each.
        for name in ("out-trade-no", "id"):
            try:
                order = await self.api.call("GET", f"/v3/pay/transactions/{name}/{tail}")
            except Declined as refusal:
                if refusal.code not in _NO_SUCH_ORDER:
                    raise
                continue
            if order["trade_state"] not in ("SUCCESS", "REFUND"):  # it was never paid
                return Payment(id=reference, total=Money.zero("CNY"))
            return Payment(
                id=order["transaction_id"],
                total=_money(order, "total"),
                after_coupons=_money(order, "payer_total"),
                has_refund=order["trade_state"] == "REFUND",
            )
        raise NoSuchPayment("WeChat Pay", reference)

    async def refund(self, payment: Payment, payout: Payout) -> Report:
        body: dict[str, Any] = {
            "transaction_id": payment.id,
            "out_refund_no": payout.key,
            "amount": {
                "refund": payout.amount.minor_units,
                "total": payment.total.minor_units,
                "currency": payment.total.currency,
            },
        }
        # Only if asked for, since the shop's own system then hears nothing of this refund.
        if url := self.api.settings.wechat_notify_url:
            body["notify_url"] = str(url)
        try:
            return _report(await self.api.call("POST", _REFUNDS, body))
        except Declined as refusal:
            # Too little being left has no code of its own.
            was_refunded = payment.has_refund or "已全额退款" in refusal.words
            if refusal.code == "INVALID_REQUEST" and was_refunded:
                return Report("held", detail=str(refusal), reason=Reason.REFUNDED_AT_GATEWAY)
            raise

    async def look_up(self, payout: Payout) -> Report | None:
        try:
            return _report(await self.api.call("GET", f"{_REFUNDS}/{payout.key}"))
        except Declined as refusal:
            if refusal.code != "RESOURCE_NOT_EXISTS":
                raise
            return None

    async def bill_of(self, day: date) -> list[bytes]:
        try:
            bill = await self.api.call("GET", f"/v3/bill/tradebill?bill_date={day}&bill_type=ALL")
        except Declined as refusal:
            if refusal.code == "NO_STATEMENT_EXIST":
                return []
            if refusal.code == "STATEMENT_CREATING":
                raise BillNotReady(f"WeChat Pay is still making the bill of {day}") from None
            raise
        content = await self.api.download(bill["download_url"], LARGEST_BILL)
        # The file is not signed, but the answer that gave its hash was.
        if hashlib.new(bill["hash_type"], content).hexdigest() != bill["hash_value"].lower():
            raise TryLater(f"WeChat Pay's bill of {day} does not match its hash")
        return [content]

    def notifications(self) -> Reader:
        return self._key_in

    def _key_in(self, headers: Mapping[str, str], body: bytes) -> str | None:
        return self.api.open_notification(headers, body).get("out_refund_no")


def _money(answer: dict[str, Any], name: str) -> Money:
    amounts = answer["amount"]
    return Money.of_minor_units(amounts.get(name, 0), amounts.get("currency", "CNY"))


def _report(answer: dict[str, Any]) -> Report:
    amount = _money(answer, "refund")
    match answer["status"]:
        case "SUCCESS" if answer.get("user_received_account") in _MERCHANTS_ACCOUNTS:
            return Report("failed", amount, reason=Reason.WENT_TO_MERCHANT)
        case "SUCCESS":
            return Report("paid", amount)
        case "PROCESSING":
            return Report("pending", amount)
        case "CLOSED":
            return Report("failed", amount, "CLOSED")
        case status:
            reason = Reason.CARD_UNUSABLE if status == "ABNORMAL" else None
            return Report("unknown", amount, f"WeChat Pay {status}", reason)
