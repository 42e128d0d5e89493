import hashlib
import io
import json
import zipfile
from datetime import date
from decimal import Decimal

from cryptography.hazmat.primitives.asymmetric import ec
from fastapi import Request, Response
from starlette.datastructures import QueryParams

from tests.support.gateway_servers.base import DailyBills
from tests.support.gateway_servers.keys import certificate, is_merchants, key_files, key_of, sign


class Alipay(DailyBills):
    ID = "2026052023001400000000000001"
    encoding = "utf-8"
    certificate_numbers = (None, None)

    def credentials(self, url, folder):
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
        if request.url.path == "/downloadBillFile.resource":
            return self.download(request)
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
            "alipay.data.dataservice.bill.downloadurl.query": self.bill,
        }[fields["method"]]
        asked = json.loads(fields["biz_content"])
        names = (asked.pop("trade_no", None), asked.pop("out_trade_no", None))
        is_known = names[0] == self.ID or names == (None, self.reference) or method == self.bill
        answer = await method(**asked) if is_known else self.error("TRADE_NOT_EXIST")
        # In GBK, the second byte of 誠 is a backslash.
        answer = {"code": "10000"} | answer | {"store_name": "至誠"}
        inner = json.dumps(
            answer, indent=1, ensure_ascii=False
        )  # rewriting it breaks the signature
        name = fields["method"].replace(".", "_") + "_response"
        signature = sign(inner, self.signer, self.encoding)
        return Response(f'{{"{name}":{inner},"sign":"{signature}"}}'.encode(self.encoding))

    async def bill(self, bill_type, bill_date):
        day = date.fromisoformat(bill_date)
        if bill_type != "trade" or self.age_of(day) < 1:
            return {"code": "40004", "sub_code": "isv.invalid_arguments"}
        if day in self.unfinished or day not in self.bills:  # it does not say which
            return {"code": "40004", "sub_code": "isp.bill_not_exist"}
        summary = "#支付宝业务汇总查询\n门店编号,门店名称,交易订单总笔数\n".encode("gbk")
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
            files.writestr("2088_SUMMARY_NAME__.csv", summary)
            files.writestr("2088_DETAILS_.csv", self.bills[day])
        # Names in GBK, which zipfile cannot write.
        content = archive.getvalue().replace(b"SUMMARY_NAME__", "业务明细(汇总)".encode("gbk"))
        content = content.replace(b"DETAILS_", "业务明细".encode("gbk"))
        return {"bill_download_url": self.link_to(content, "/downloadBillFile.resource")}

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
