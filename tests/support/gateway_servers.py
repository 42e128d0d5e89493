"""Stateful stand-ins for Stripe, WeChat Pay and Alipay. They share no code with our clients."""

import asyncio
import base64
import hashlib
import hmac
import json
import re
import time
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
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


def sign(text, owner="gateway", encoding="utf-8"):
    signature = key_of(owner).sign(text.encode(encoding), padding.PKCS1v15(), hashes.SHA256())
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


def certificate(key, serial):
    """Self-signed, in PEM."""
    name = x509.Name.from_rfc4514_string("CN=Test CA,O=Stand-in,C=CN")
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), serial, *dates)
    return builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)


class Gateway:
    """It holds one payment, which the shop knows by `reference` and the gateway by `ID`."""

    def __init__(self, reference, cents):
        self.reference, self.total, self.currency = reference, cents, "CNY"
        self.coupon = 0
        self.refunds = []
        self.faults = Faults()
        self.has_balance = True
        self.status = None  # of new refunds, in the gateway's own word, if not that of success
        self.calls_to_throttle = 0
        self.meanwhile = lambda: None  # happens as a request for a refund arrives
        self.signer = "gateway"
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.app = FastAPI()
        self.app.add_api_route("/{path:path}", self.handle, methods=["GET", "POST"])

    @property
    def paid(self):
        return [each["cents"] for each in self.refunds if not each["failed"]]

    def find(self, key):
        return next((each for each in self.refunds if each["key"] == key), None)

    def is_throttled(self):
        self.calls_to_throttle -= 1
        return self.calls_to_throttle >= 0

    def refusal_of(self, cents):
        self.meanwhile()
        left = self.total - sum(self.paid)
        if not 0 < cents <= left:
            return "too_much" if left else "nothing_left"
        return None if self.has_balance else "balance"

    def record(self, cents, key=None, **more):
        """Without a key, it is a refund made in the gateway's own console."""
        refund = {"key": key, "cents": cents, "failed": False, "status": self.status, **more}
        self.refunds.append(refund | {"created": int(time.time())})
        return self.refunds[-1]

    async def move_money(self, key, cents, **more):
        refund = self.record(cents, key, **more)
        await self.may_answer.wait()
        self.faults.maybe_lose_answer()
        return refund

    def let_a_day_pass(self):
        """Only Stripe forgets anything."""


class Stripe(Gateway):
    ID = "ch_1"
    is_disputed = False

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
        path, query = request.url.path.removeprefix("/v1/"), request.query_params
        if (request.method, path) == ("POST", "refunds"):
            form = dict(QueryParams(await request.body()))
            return await self.create(form, request.headers["idempotency-key"])
        if path == f"charges/{self.ID}":
            return self.charge()
        if path == f"payment_intents/{self.reference}":
            is_expanded = query.get("expand[0]") == "latest_charge"
            charge = self.charge() if is_expanded else self.ID
            return {"object": "payment_intent", "currency": "cny", "latest_charge": charge}
        if path not in ("refunds", "charges", "payment_intents") or not self.is_ours(query):
            return self.error(404, "resource_missing")
        since, until = int(query.get("created[gte]", 0)), float(query.get("created[lte]", "inf"))
        found = [self.shown(each) for each in self.refunds if since <= each["created"] <= until]
        data = found if path == "refunds" else []
        return {"object": "list", "url": f"/v1/{path}", "has_more": False, "data": data}

    def is_ours(self, fields):
        names = {"charge": self.ID, "payment_intent": self.reference}
        return all(fields.get(name, ours) == ours for name, ours in names.items())

    async def create(self, form, key):
        if earlier := self.find(key):
            is_same = earlier["form"] == form
            return self.shown(earlier) if is_same else self.error(400, None, "idempotency_error")
        if self.is_throttled():
            return self.error(429, "rate_limit")
        if not self.is_ours(form):
            return self.error(404, "resource_missing")
        step = {"ISK": 100, "UGX": 100, "KWD": 10}.get(self.currency, 1)
        if not form["amount"].isdecimal() or int(form["amount"]) % step:
            return self.error(400, "parameter_invalid_integer")
        refusal = self.refusal_of(int(form["amount"]))
        if self.is_disputed:
            return self.error(400, "charge_disputed")
        if refusal:
            codes = {
                "nothing_left": "charge_already_refunded",
                "too_much": "amount_too_large",
                "balance": "balance_insufficient",
            }
            return self.error(400, codes[refusal])
        return self.shown(await self.move_money(key, int(form["amount"]), form=form))

    def charge(self):
        return {
            "id": self.ID,
            "object": "charge",
            "currency": self.currency.lower(),
            "amount_captured": self.total,
            "amount_refunded": sum(self.paid),
            "disputed": self.is_disputed,
        }

    def shown(self, refund):
        return {
            "id": f"re_{id(refund)}",
            "object": "refund",
            "amount": refund["cents"],
            "currency": self.currency.lower(),
            "charge": self.ID,
            "payment_intent": self.reference,
            "status": "failed" if refund["failed"] else refund["status"] or "succeeded",
            "metadata": {
                name[9:-1]: text
                for name, text in refund.get("form", {}).items()
                if name.startswith("metadata[")
            },
        }

    def error(self, status, code, kind="invalid_request_error"):
        return JSONResponse({"error": {"type": kind, "code": code, "message": "No."}}, status)

    def notification(self, refund):
        body = json.dumps({"type": "refund.failed", "data": {"object": self.shown(refund)}})
        stamp = int(time.time())
        digest = hmac.new(b"whsec_1", f"{stamp}.{body}".encode(), "sha256").hexdigest()
        return body, {"stripe-signature": f"t={stamp},v1={digest}"}


class WeChat(Gateway):
    ID = "4500000001202605200000000001"
    serial = "PUB_KEY_ID_1"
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
        if path.startswith("/v3/pay/transactions/"):
            return self.order(path.removeprefix("/v3/pay/transactions/"))
        if request.method == "GET":
            found = self.find(path.removeprefix("/v3/refund/domestic/refunds/"))
            return self.shown(found) if found else self.answer(404, code="RESOURCE_NOT_EXISTS")
        return await self.create(json.loads(body))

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


class Alipay(Gateway):
    ID = "2026052023001400000000000001"
    encoding = "utf-8"
    certificate_numbers = (None, None)

    def settings(self, url, folder):
        return key_files("ALIPAY", folder) | {"ALIPAY_BASE_URL": url, "ALIPAY_APP_ID": "2021001"}

    def use_certificates(self, folder):
        """From now on it refuses a call that does not name them. Gives the settings."""
        roots = [key_of("gateway"), ec.generate_private_key(ec.SECP256R1()), key_of("gateway")]
        files = {
            "ALIPAY_APP_CERT_FILE": certificate(key_of("merchant"), 26),
            "ALIPAY_ROOT_CERT_FILE": b"".join(map(certificate, roots, (11, 12, 13))),
            "ALIPAY_PUBLIC_KEY_FILE": certificate(key_of("gateway"), 4) + certificate(roots[1], 5),
        }
        ours, *roots = (
            hashlib.md5(f"CN=Test CA,O=Stand-in,C=CN{serial}".encode()).hexdigest()
            for serial in (26, 11, 13)
        )
        self.certificate_numbers = (ours, "_".join(roots))
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return {name: str(folder / name) for name in files}

    async def handle(self, request: Request):
        await self.faults.outage()
        fields = dict(request.query_params) | dict(QueryParams(await request.body()))
        signature = fields.pop("sign")
        text = "&".join(f"{name}={fields[name]}" for name in sorted(fields))
        caller = (fields["app_id"], fields.get("app_cert_sn"), fields.get("alipay_root_cert_sn"))
        if caller != ("2021001", *self.certificate_numbers) or not is_merchants(text, signature):
            return {"error_response": {"code": "40002", "sub_code": "isv.invalid-signature"}}
        method = {
            "alipay.trade.query": self.trade,
            "alipay.trade.refund": self.refund,
            "alipay.trade.fastpay.refund.query": self.query,
        }[fields["method"]]
        asked = json.loads(fields["biz_content"])
        names = (asked.pop("trade_no", None), asked.pop("out_trade_no", None))
        is_known = names[0] == self.ID or names == (None, self.reference)
        answer = await method(**asked) if is_known else self.error("TRADE_NOT_EXIST")
        # In GBK, the second byte of 誠 is a backslash.
        answer = {"code": "10000"} | answer | {"store_name": "至誠"}
        inner = json.dumps(
            answer, indent=1, ensure_ascii=False
        )  # rewriting it breaks the signature
        name = fields["method"].replace(".", "_") + "_response"
        signature = sign(inner, self.signer, self.encoding)
        return Response(f'{{"{name}":{inner},"sign":"{signature}"}}'.encode(self.encoding))

    async def trade(self):
        return {
            "trade_no": self.ID,
            "trade_status": "TRADE_CLOSED" if sum(self.paid) == self.total else "TRADE_SUCCESS",
            "total_amount": str(Decimal(self.total) / 100),
            "buyer_pay_amount": str(Decimal(self.total - self.coupon) / 100),
        }

    async def query(self, out_request_no):
        if not (found := self.find(out_request_no)):
            return {}
        return {
            "refund_status": "REFUND_SUCCESS",
            "refund_amount": str(Decimal(found["cents"]) / 100),
        }

    async def refund(self, out_request_no, refund_amount):
        cents = int(Decimal(refund_amount) * 100)
        if earlier := self.find(out_request_no):
            is_same = earlier["cents"] == cents
            return {"fund_change": "N"} if is_same else self.error("DISCORDANT_REPEAT_REQUEST")
        if self.is_throttled():
            return {"code": "40005", "sub_code": "isv.app-call-limited"}
        if refusal := self.refusal_of(cents):
            codes = {
                "nothing_left": "TRADE_HAS_CLOSE",
                "too_much": "REASON_TRADE_REFUND_FEE_ERR",
                "balance": "SELLER_BALANCE_NOT_ENOUGH",
            }
            return self.error(codes[refusal])
        await self.move_money(out_request_no, cents)
        return {"fund_change": "Y"}

    def error(self, code):
        return {"code": "40004", "sub_code": f"ACQ.{code}"}
