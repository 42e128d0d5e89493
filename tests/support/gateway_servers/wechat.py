import base64
import hashlib
import json
import re
import time
from datetime import date

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from fastapi import Request, Response
from fastapi.responses import JSONResponse

from tests.support.gateway_servers.base import DailyBills
from tests.support.gateway_servers.keys import is_merchants, key_files, sign


class WeChat(DailyBills):
    ID = "4500000001202605200000000001"
    serial = "PUB_KEY_ID_1"
    API_V3_KEY = "k" * 32

    def credentials(self, url, folder):
        return key_files("WECHAT", folder) | {
            "WECHAT_BASE_URL": url,
            "WECHAT_MCH_ID": "1900000001",
            "WECHAT_SERIAL_NO": "ABC1",
            "WECHAT_PUBLIC_KEY_ID": "PUB_KEY_ID_1",
            "WECHAT_API_V3_KEY": self.API_V3_KEY,
        }

    async def handle(self, request: Request):
        await self.faults.outage()
        body, url = (await request.body()).decode(), request.url
        path = f"{url.path}?{url.query}" if url.query else url.path
        scheme, _, rest = request.headers["authorization"].partition(" ")
        auth = dict(re.findall(r'(\w+)="([^"]*)"', rest))
        text = f"{request.method}\n{path}\n{auth['timestamp']}\n{auth['nonce_str']}\n{body}\n"
        caller = (scheme, auth["mchid"], auth["serial_no"])
        if caller != ("WECHATPAY2-SHA256-RSA2048", "1900000001", "ABC1") or not is_merchants(
            text, auth["signature"]
        ):
            return JSONResponse({"code": "SIGN_ERROR"}, 401)
        if path == "/v3/security/echo":
            return self.answer(200, **json.loads(body))
        if url.path == "/v3/bill/tradebill":
            return self.bill(**request.query_params)
        if url.path == "/v3/billdownload/file":
            return self.download(request)  # which is not signed
        if path.startswith("/v3/pay/transactions/"):
            return self.order(path.removeprefix("/v3/pay/transactions/"))
        if request.method == "GET":
            found = self.find(path.removeprefix("/v3/refund/domestic/refunds/"))
            return self.shown(found) if found else self.answer(404, code="RESOURCE_NOT_EXISTS")
        return await self.create(json.loads(body))

    def bill(self, bill_date, bill_type):
        day = date.fromisoformat(bill_date)
        if bill_type != "ALL" or not 0 < self.age_of(day) <= 89:
            return self.answer(400, code="INVALID_REQUEST")
        if day in self.unfinished:
            return self.answer(400, code="STATEMENT_CREATING")
        if day not in self.bills:
            return self.answer(400, code="NO_STATEMENT_EXIST")
        return self.answer(
            200,
            hash_type="SHA1",
            hash_value=hashlib.sha1(self.bills[day]).hexdigest(),
            download_url=self.link_to(self.bills[day], "/v3/billdownload/file"),
        )

    def order(self, path):
        names = (f"id/{self.ID}", f"out-trade-no/{self.reference}")
        if path not in [f"{name}?mchid=1900000001" for name in names]:
            return self.answer(404, code="ORDER_NOT_EXIST")
        cash, state = self.total - self.coupon, "REFUND" if self.refunds else "SUCCESS"
        amount = {"total": self.total, "payer_total": cash, "currency": self.currency}
        return self.answer(200, transaction_id=self.ID, trade_state=state, amount=amount)

    async def create(self, asked):
        key, amount = asked["out_refund_no"], asked["amount"]
        if not isinstance(amount["refund"], int) or not re.fullmatch(r"[\w|*@-]{1,64}", key):
            return self.answer(400, code="PARAM_ERROR")
        if earlier := self.find(key):
            is_same = earlier["cents"] == amount["refund"]
            return self.shown(earlier) if is_same else self.answer(400, code="INVALID_REQUEST")
        if self.is_throttled():
            return self.answer(429, code="FREQUENCY_LIMITED")
        if asked.get("transaction_id") != self.ID and asked.get("out_trade_no") != self.reference:
            return self.answer(404, code="RESOURCE_NOT_EXISTS")
        match self.refusal_of(amount["refund"]):
            case "nothing_left":
                return self.answer(400, code="INVALID_REQUEST", message="订单已全额退款")
            case "balance":
                return self.answer(403, code="NOT_ENOUGH")
            case refusal if refusal or amount["total"] != self.total:
                return self.answer(400, code="INVALID_REQUEST")
        await self.move_money(key, amount["refund"], notify_url=asked.get("notify_url"))
        return self.answer(200, status="PROCESSING", amount=amount)

    def shown(self, refund):
        return self.answer(
            200,
            status="CLOSED" if refund["failed"] else refund["status"] or "SUCCESS",
            amount={"refund": refund["cents"]},
            user_received_account=refund.get("account", "支付用户零钱"),
        )

    def answer(self, http_status, **fields):
        body = json.dumps(fields)
        return Response(body, http_status, self.headers_for(body), "application/json")

    def headers_for(self, body):
        stamp = str(int(time.time()))
        return {
            "wechatpay-timestamp": stamp,
            "wechatpay-nonce": "n",
            "wechatpay-serial": self.serial,
            "wechatpay-signature": sign(f"{stamp}\nn\n{body}\n", self.signer),
        }

    def notification(self, refund):
        plain = json.dumps({"out_refund_no": refund["key"], "refund_status": "CLOSED"}).encode()
        sealed = AESGCM(self.API_V3_KEY.encode()).encrypt(b"twelve-bytes", plain, b"refund")
        resource = {
            "nonce": "twelve-bytes",
            "associated_data": "refund",
            "ciphertext": base64.b64encode(sealed).decode(),
        }
        body = json.dumps({"event_type": "REFUND.CLOSED", "resource": resource})
        return body, self.headers_for(body)
