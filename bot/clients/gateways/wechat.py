"""WeChat Pay API v3, for a direct merchant. Its maker has no Python SDK."""

import base64
import json
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import Field

from bot.clients.errors import OutcomeUnknown, Refused, WaitYourTurn
from bot.clients.gateways import rsa
from bot.clients.gateways.gateway import Gateway, Payout, Report
from bot.clients.http import Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings
from db.core.money import Money
from handlers.webhooks.gateways import Reader

_REFUNDS = "/v3/refund/domestic/refunds"


class WeChatSettings(Settings):
    wechat_mch_id: str
    wechat_serial_no: str
    wechat_private_key_file: Path
    wechat_public_key_id: str
    wechat_public_key_file: Path
    wechat_api_v3_key: str = Field(repr=False, min_length=32, max_length=32)
    wechat_base_url: BaseUrl = "https://api.mch.weixin.qq.com"
    public_url: BaseUrl | None = None


class WeChatPay(Gateway):
    seconds_between_calls = 60.0

    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self._settings = settings = WeChatSettings.of(env)
        self._ours = rsa.private_key(settings.wechat_private_key_file)
        self._theirs = rsa.public_key(settings.wechat_public_key_file)

    async def send(self, payout: Payout) -> Report:
        reference = payout.payment_ref or ""
        is_theirs = len(reference) == 28 and reference.isdecimal() and reference.startswith("42")
        body: dict[str, Any] = {
            "transaction_id" if is_theirs else "out_trade_no": reference,
            "out_refund_no": payout.key,
            "amount": {
                "refund": payout.amount.minor_units,
                "total": payout.charge_amount.minor_units,
                "currency": payout.amount.currency,
            },
        }
        if self._settings.public_url:
            body["notify_url"] = f"{self._settings.public_url}/webhooks/gateways/wechat"
        return _report(await self._call("POST", _REFUNDS, json.dumps(body)))

    async def look_up(self, payout: Payout) -> Report | None:
        try:
            return _report(await self._call("GET", f"{_REFUNDS}/{payout.key}", ""))
        except Refused as refusal:
            if "RESOURCE_NOT_EXISTS" not in str(refusal):
                raise
            return None

    def notifications(self) -> Reader:
        return self._key_in

    def _key_in(self, headers: Mapping[str, str], body: bytes) -> str | None:
        if not self._is_theirs(headers, body):
            raise ValueError("the signature does not match WECHAT_PUBLIC_KEY_FILE")
        sealed = json.loads(body)["resource"]
        try:
            plain = AESGCM(self._settings.wechat_api_v3_key.encode()).decrypt(
                sealed["nonce"].encode(),
                base64.b64decode(sealed["ciphertext"]),
                (sealed.get("associated_data") or "").encode(),
            )
        except InvalidTag:
            raise ValueError("it is not encrypted with WECHAT_API_V3_KEY") from None
        key: str | None = json.loads(plain).get("out_refund_no")
        return key

    async def _call(self, method: str, path: str, body: str) -> dict[str, Any]:
        settings, stamp, nonce = self._settings, int(time.time()), secrets.token_hex(16)
        signature = rsa.sign(self._ours, f"{method}\n{path}\n{stamp}\n{nonce}\n{body}\n".encode())
        headers = {
            "authorization": f'WECHATPAY2-SHA256-RSA2048 mchid="{settings.wechat_mch_id}",'
            f'nonce_str="{nonce}",timestamp="{stamp}",serial_no="{settings.wechat_serial_no}",'
            f'signature="{signature}"',
            "accept": "application/json",
            "content-type": "application/json",
            "wechatpay-serial": settings.wechat_public_key_id,
        }
        url = settings.wechat_base_url + path
        response = await self._http.call("WeChat Pay", method, url, content=body, headers=headers)
        answer = json_of(response)
        message = f"WeChat Pay {answer.get('code', response.status_code)}"
        if response.is_server_error or not self._is_theirs(response.headers, response.content):
            raise OutcomeUnknown(f"{message}: no answer that we can verify")
        if response.is_success:
            return answer
        if answer.get("code") == "FREQUENCY_LIMITED":
            raise WaitYourTurn(message)
        raise Refused(f"{message}: {str(answer.get('message'))[:100]}")

    def _is_theirs(self, headers: Mapping[str, str], body: bytes) -> bool:
        stamp, nonce = headers.get("wechatpay-timestamp", ""), headers.get("wechatpay-nonce", "")
        return (
            headers.get("wechatpay-serial") == self._settings.wechat_public_key_id
            and stamp.isdecimal()
            and abs(int(time.time()) - int(stamp[:12])) < 300
            and rsa.is_signed(
                self._theirs,
                f"{stamp}\n{nonce}\n".encode() + body + b"\n",
                headers.get("wechatpay-signature", ""),
            )
        )


def _report(answer: dict[str, Any]) -> Report:
    amount = Money.of_minor_units(
        answer["amount"]["refund"], answer["amount"].get("currency", "CNY")
    )
    match answer["status"]:
        case "SUCCESS":
            return Report("paid", amount)
        case "PROCESSING":
            return Report("pending", amount)
        case "CLOSED":
            return Report("failed", amount, "CLOSED")
        case status:  # ABNORMAL has to be settled in the merchant console
            return Report("unknown", amount, f"WeChat Pay says {status}")
