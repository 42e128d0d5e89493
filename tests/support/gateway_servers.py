"""Stateful stand-ins for Stripe, WeChat Pay and Alipay. They share no code with our clients."""

import asyncio
import base64
import hmac
import json
import re
import time
from decimal import Decimal
from functools import cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import QueryParams

from bot.sandbox.faults import Faults


@cache
def key_of(owner):
    return rsa.generate_private_key(65537, 2048)


def sign(text, owner="gateway"):
    signature = key_of(owner).sign(text.encode(), padding.PKCS1v15(), hashes.SHA256())
    return base64.b64encode(signature).decode()


def is_merchants(text, signature):
    try:
        key_of("merchant").public_key().verify(
            base64.b64decode(signature), text.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
    except InvalidSignature:
        return False
    return True


def key_files(prefix, folder):
    ours, theirs = folder / "merchant.pem", folder / "gateway.pem"
    ours.write_bytes(
        key_of("merchant").private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    theirs.write_bytes(
        key_of("gateway").public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    return {f"{prefix}_PRIVATE_KEY_FILE": str(ours), f"{prefix}_PUBLIC_KEY_FILE": str(theirs)}


class Gateway:
    def __init__(self, payments):
        self.payments = payments  # reference: cents
        self.refunds = []
        self.faults = Faults()
        self.has_balance = True
        self.signer = "gateway"
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.app = FastAPI()
        self.app.add_api_route("/{path:path}", self.handle, methods=["GET", "POST"])

    @property
    def paid(self):
        return [(each["payment"], each["cents"]) for each in self.refunds if not each["failed"]]

    def find(self, key):
        return next((each for each in self.refunds if each["key"] == key), None)

    def refusal_of(self, payment, cents):
        if payment not in self.payments:
            return "missing"
        left = self.payments[payment] - sum(sent for to, sent in self.paid if to == payment)
        return "too_much" if not 0 < cents <= left else None if self.has_balance else "balance"

    async def move_money(self, key, payment, cents, **more):
        refund = {"key": key, "payment": payment, "cents": cents, "failed": False, **more}
        self.refunds.append(refund)
        await self.may_answer.wait()
        self.faults.maybe_lose_answer()
        return refund

    def let_a_day_pass(self):
        """Only Stripe forgets anything."""


class Stripe(Gateway):
    def settings(self, url, folder):
        return {
            "STRIPE_BASE_URL": url,
            "STRIPE_API_KEY": "sk_test_1",
            "STRIPE_WEBHOOK_SECRET": "whsec_1",
        }

    def let_a_day_pass(self):
        for refund in self.refunds:
            refund["key"] = None

    async def handle(self, request: Request):
        await self.faults.outage()
        if request.headers.get("authorization") != "Bearer sk_test_1":
            return self.error(401, None)
        if request.url.path != "/v1/refunds":
            return self.error(404, None)
        if request.method == "GET":
            payment = request.query_params["payment_intent"]
            data = [self.shown(each) for each in self.refunds if each["payment"] == payment]
            return {"object": "list", "url": "/v1/refunds", "has_more": False, "data": data}

        form, key = dict(QueryParams(await request.body())), request.headers["idempotency-key"]
        if earlier := self.find(key):
            return (
                self.shown(earlier)
                if earlier["form"] == form
                else self.error(400, None, "idempotency_error")
            )
        if not form["amount"].isdecimal():
            return self.error(400, "parameter_invalid_integer")
        payment, cents = form["payment_intent"], int(form["amount"])
        if refusal := self.refusal_of(payment, cents):
            codes = {
                "missing": "resource_missing",
                "too_much": "amount_too_large",
                "balance": "balance_insufficient",
            }
            return self.error(400, codes[refusal])
        return self.shown(await self.move_money(key, payment, cents, form=form))

    def shown(self, refund):
        return {
            "id": f"re_{id(refund)}",
            "object": "refund",
            "amount": refund["cents"],
            "currency": "cny",
            "status": "failed" if refund["failed"] else "succeeded",
            "metadata": {
                name[9:-1]: text
                for name, text in refund["form"].items()
                if name.startswith("metadata[")
            },
        }

    def error(self, status, code, kind="invalid_request_error"):
        return JSONResponse({"error": {"type": kind, "code": code, "message": "No."}}, status)

    def notification(self, refund):
        body = json.dumps({"type": "refund.updated", "data": {"object": self.shown(refund)}})
        stamp = int(time.time())
        digest = hmac.new(b"whsec_1", f"{stamp}.{body}".encode(), "sha256").hexdigest()
        return body, {"stripe-signature": f"t={stamp},v1={digest}"}


class WeChat(Gateway):
    API_V3_KEY = "k" * 32

    def settings(self, url, folder):
        return key_files("WECHAT", folder) | {
            "WECHAT_BASE_URL": url,
            "WECHAT_MCH_ID": "1900000001",
            "WECHAT_SERIAL_NO": "ABC1",
            "WECHAT_PUBLIC_KEY_ID": "PUB_KEY_ID_1",
            "WECHAT_API_V3_KEY": self.API_V3_KEY,
        }

    async def handle(self, request: Request):
        await self.faults.outage()
        body, path = (await request.body()).decode(), request.url.path
        scheme, _, rest = request.headers["authorization"].partition(" ")
        auth = dict(re.findall(r'(\w+)="([^"]*)"', rest))
        text = f"{request.method}\n{path}\n{auth['timestamp']}\n{auth['nonce_str']}\n{body}\n"
        caller = (scheme, auth["mchid"], auth["serial_no"])
        if caller != ("WECHATPAY2-SHA256-RSA2048", "1900000001", "ABC1") or not is_merchants(
            text, auth["signature"]
        ):
            return self.answer(401, code="SIGN_ERROR")
        if request.method == "GET":
            found = self.find(path.removeprefix("/v3/refund/domestic/refunds/"))
            return self.shown(found) if found else self.answer(404, code="RESOURCE_NOT_EXISTS")

        asked = json.loads(body)
        key, payment, amount = asked["out_refund_no"], asked["out_trade_no"], asked["amount"]
        if not isinstance(amount["refund"], int) or not re.fullmatch(r"[\w|*@-]{1,64}", key):
            return self.answer(400, code="PARAM_ERROR")
        if earlier := self.find(key):
            return (
                self.shown(earlier)
                if earlier["cents"] == amount["refund"]
                else self.answer(400, code="INVALID_REQUEST")
            )
        match self.refusal_of(payment, amount["refund"]):
            case "missing":
                return self.answer(404, code="RESOURCE_NOT_EXISTS")
            case "balance":
                return self.answer(403, code="NOT_ENOUGH")
            case refusal if refusal or amount["total"] != self.payments[payment]:
                return self.answer(400, code="INVALID_REQUEST")
        await self.move_money(key, payment, amount["refund"])
        return self.answer(200, status="PROCESSING", amount=amount)

    def shown(self, refund):
        status = "CLOSED" if refund["failed"] else "SUCCESS"
        return self.answer(200, status=status, amount={"refund": refund["cents"]})

    def answer(self, http_status, **fields):
        body = json.dumps(fields)
        return Response(body, http_status, self.headers_for(body), "application/json")

    def headers_for(self, body):
        stamp = str(int(time.time()))
        return {
            "wechatpay-timestamp": stamp,
            "wechatpay-nonce": "n",
            "wechatpay-serial": "PUB_KEY_ID_1",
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


class Alipay(Gateway):
    def settings(self, url, folder):
        return key_files("ALIPAY", folder) | {"ALIPAY_BASE_URL": url, "ALIPAY_APP_ID": "2021001"}

    async def handle(self, request: Request):
        await self.faults.outage()
        fields = dict(request.query_params) | dict(QueryParams(await request.body()))
        signature = fields.pop("sign")
        text = "&".join(f"{name}={fields[name]}" for name in sorted(fields))
        if fields["app_id"] != "2021001" or not is_merchants(text, signature):
            return {"error_response": {"code": "40002", "sub_code": "isv.invalid-signature"}}
        method = {
            "alipay.trade.refund": self.refund,
            "alipay.trade.fastpay.refund.query": self.query,
        }[fields["method"]]
        answer = {"code": "10000"} | await method(**json.loads(fields["biz_content"]))
        inner = json.dumps(answer, indent=1)  # so that writing it out again breaks the signature
        name = fields["method"].replace(".", "_") + "_response"
        return Response(f'{{"{name}":{inner},"sign":"{sign(inner, self.signer)}"}}')

    async def query(self, out_trade_no, out_request_no):
        found = self.find(out_request_no)
        if not found or found["payment"] != out_trade_no:
            return {}
        return {
            "refund_status": "REFUND_SUCCESS",
            "refund_amount": str(Decimal(found["cents"]) / 100),
        }

    async def refund(self, out_trade_no, out_request_no, refund_amount):
        cents = int(Decimal(refund_amount) * 100)
        if earlier := self.find(out_request_no):
            return (
                {"fund_change": "N"}
                if earlier["cents"] == cents
                else self.error("DISCORDANT_REPEAT_REQUEST")
            )
        if refusal := self.refusal_of(out_trade_no, cents):
            codes = {
                "missing": "TRADE_NOT_EXIST",
                "too_much": "REASON_TRADE_REFUND_FEE_ERR",
                "balance": "SELLER_BALANCE_NOT_ENOUGH",
            }
            return self.error(codes[refusal])
        await self.move_money(out_request_no, out_trade_no, cents)
        return {"fund_change": "Y"}

    def error(self, code):
        return {"code": "40004", "sub_code": f"ACQ.{code}"}
