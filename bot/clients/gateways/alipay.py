"""Alipay's open platform, with public keys. Its own SDK is 33 MB and blocks the event loop."""

import json
import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import httpx

from bot.clients.errors import OutcomeUnknown, Refused, TryLater
from bot.clients.gateways import rsa
from bot.clients.gateways.gateway import Gateway, Payout, Report
from bot.clients.http import Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings
from db.core.money import Money

_NOT_DEFINITE = ("ACQ.SYSTEM_ERROR", "ACQ.DISCORDANT_REPEAT_REQUEST")


class AlipaySettings(Settings):
    alipay_app_id: str
    alipay_private_key_file: Path
    alipay_public_key_file: Path
    alipay_base_url: BaseUrl = "https://openapi.alipay.com"


class Alipay(Gateway):
    seconds_between_calls = 10.0  # a query any sooner can miss the refund

    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self._settings = settings = AlipaySettings.of(env)
        self._ours = rsa.private_key(settings.alipay_private_key_file)
        self._theirs = rsa.public_key(settings.alipay_public_key_file)

    async def send(self, payout: Payout) -> Report:
        if payout.amount.currency != "CNY":
            raise Refused("Alipay refunds only CNY")
        answer = await self._call("alipay.trade.refund", payout, refund_amount=payout.amount.figure)
        # Code 10000 alone is not success, and refund_fee is the trade's running total.
        return Report("paid" if answer.get("fund_change") == "Y" else "pending")

    async def look_up(self, payout: Payout) -> Report | None:
        try:
            answer = await self._call("alipay.trade.fastpay.refund.query", payout)
        except Refused as refusal:
            if "TRADE_NOT_EXIST" not in str(refusal):
                raise
            return None
        if answer.get("refund_status") != "REFUND_SUCCESS":
            return None
        amount = answer.get("refund_amount")
        return Report("paid", Money(Decimal(amount), "CNY") if amount else None)

    async def _call(self, method: str, payout: Payout, **more: str) -> dict[str, Any]:
        reference = payout.payment_ref or ""
        is_theirs = re.fullmatch(r"20\d{6}2[1-3]001\d{15}", reference)
        names = {
            "trade_no" if is_theirs else "out_trade_no": reference,
            "out_request_no": payout.key,
        }
        form = {"biz_content": json.dumps(names | more, separators=(",", ":"))}
        query = {
            "app_id": self._settings.alipay_app_id,
            "method": method,
            "charset": "utf-8",
            "sign_type": "RSA2",
            "timestamp": f"{datetime.now(ZoneInfo('Asia/Shanghai')):%Y-%m-%d %H:%M:%S}",
            "version": "1.0",
        }
        signed = "&".join(f"{name}={text}" for name, text in sorted((query | form).items()))
        query["sign"] = rsa.sign(self._ours, signed.encode())
        url = self._settings.alipay_base_url + "/gateway.do"
        response = await self._http.call("Alipay", "POST", url, params=query, data=form)

        answer = self._verified(response, method.replace(".", "_") + "_response")
        if answer.get("code") == "10000":
            return answer
        cause = str(answer.get("sub_code") or answer.get("code"))
        if answer.get("code") == "20000" or cause in _NOT_DEFINITE:
            raise OutcomeUnknown(f"Alipay {cause}")
        raise (TryLater if cause == "ACQ.REFUND_CHARGE_ERROR" else Refused)(f"Alipay {cause}")

    def _verified(self, response: httpx.Response, name: str) -> dict[str, Any]:
        """The signature covers the inner object's own text, so that is cut out, not rewritten."""
        text = response.content.decode(errors="replace")
        if (start := re.search(rf'"{name}"\s*:\s*(?=\{{)', text)) and (
            sign := json_of(response).get("sign")
        ):
            answer, end = json.JSONDecoder().raw_decode(text, start.end())
            if rsa.is_signed(self._theirs, text[start.end() : end].encode(), str(sign)):
                return dict(answer)
        raise OutcomeUnknown("Alipay gave no answer that we can verify; check the ALIPAY_* keys")
