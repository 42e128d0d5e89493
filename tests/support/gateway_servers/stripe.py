import hmac
import json
import time

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.datastructures import QueryParams

from tests.support.gateway_servers.base import Gateway


class Stripe(Gateway):
    ID = "ch_1"
    is_disputed = False

    def __init__(self, reference, cents):
        super().__init__(reference, cents)
        self.sales, self.invoices, self.events = {}, {}, []
        self.unreadable = set()  # what a restricted key has no right to

    def credentials(self, url, folder):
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
        if path.partition("/")[0] in self.unreadable:
            return self.error(403, None)
        if charge := self.sales.get(path.removeprefix("charges/")):
            return self.expanded(charge, query.get("expand[0]") == "customer")
        if path == "invoice_payments":
            return self.invoice_payments(query)
        types = [text for name, text in query.items() if name.startswith("types[")]
        is_expanded = query.get("expand[0]") == "data.customer"
        lists = {
            "refunds": self.listed_refunds(),
            "charges": [self.expanded(each, is_expanded) for each in self.sales.values()],
            "events": [each for each in self.events if each["type"] in types],
            "payment_intents": [],
        }
        if path not in lists or not self.is_ours(query):
            return self.error(404, "resource_missing")
        return self.page(lists[path], query)

    def listed_refunds(self):
        return [self.shown(each) for each in self.refunds]

    def page(self, everything, query):
        """Newest first."""
        since, until = int(query.get("created[gte]", 0)), float(query.get("created[lte]", "inf"))
        found = [each for each in everything if since <= each["created"] <= until]
        found.sort(key=lambda each: (each["created"], each["id"]), reverse=True)
        if after := query.get("starting_after"):
            if self.is_throttled():
                return self.error(429, "rate_limit")
            found = found[[each["id"] for each in found].index(after) + 1 :]
        if not 0 < (limit := int(query.get("limit", 10))) <= 100:
            return self.error(400, "parameter_invalid_integer")
        return {"object": "list", "has_more": len(found) > limit, "data": found[:limit]}

    def sell(self, name, cents, *, ago=0, invoice=None, **more):
        """Another charge, ch_NAME of pi_NAME, made so many seconds ago. It cannot be refunded."""
        self.sales[f"ch_{name}"] = charge = {
            "id": f"ch_{name}",
            "object": "charge",
            "payment_intent": f"pi_{name}",
            "created": int(time.time()) - ago,
            "status": "succeeded",
            "captured": True,
            "amount_captured": cents,
            "currency": "cny",
            "customer": None,
            **more,
        }
        if invoice:
            self.invoices[f"pi_{name}"] = {"object": "invoice", "amount_due": cents, **invoice}
        return charge

    def succeed_late(self, charge):
        charge["status"] = "succeeded"
        event = {"id": f"evt_{charge['id']}", "object": "event", "type": "charge.succeeded"}
        self.events.append(event | {"created": int(time.time()), "data": {"object": charge}})

    def expanded(self, charge, is_expanded):
        customer = charge["customer"]
        return charge if is_expanded or not customer else charge | {"customer": customer["id"]}

    def invoice_payments(self, query):
        if query.get("payment[type]") != "payment_intent":
            return self.error(400, "parameter_missing")
        invoice = self.invoices.get(query["payment[payment_intent]"])
        if invoice and query.get("expand[0]") != "data.invoice":
            invoice = invoice["id"]
        payment = {"id": "inpay_1", "object": "invoice_payment", "created": 0, "invoice": invoice}
        return self.page([payment] if invoice else [], query)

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
            "created": refund["created"],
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
