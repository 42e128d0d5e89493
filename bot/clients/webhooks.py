"""Our own webhooks to the ticket system and the billing system, signed as Standard Webhooks."""

import json
from datetime import UTC, datetime
from typing import Literal

import httpx2
from standardwebhooks import Webhook

from bot.clients.errors import OutcomeUnknown, Refused, TryLater
from bot.clients.gateways.gateway import Report
from bot.clients.http import call, json_of
from db.outbox.payloads import RefundPaid, Reply
from db.refunds.records import Refund
from db.tickets.tickets import Ticket

PayoutStatus = Literal["paid", "pending", "failed"]


def signed_headers(secret: str, webhook_id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "content-type": "application/json",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(webhook_id, now, body),
    }


class _Endpoint:
    setting: str

    def __init__(self, http: httpx2.AsyncClient, url: str, secret: str) -> None:
        self._http = http
        self._url = url
        self._secret = secret

    async def _post(self, webhook_id: str, kind: str, **data: object) -> httpx2.Response:
        body = json.dumps({"type": kind, "data": data}, ensure_ascii=False).encode()
        headers = signed_headers(self._secret, webhook_id, body)
        return await call(
            self._http, self.setting, "POST", self._url, content=body, headers=headers
        )

    def _check(self, response: httpx2.Response) -> None:
        if not response.is_success:
            # Standard Webhooks retries every failure but 410, which means "stop".
            kind = Refused if response.status_code == httpx2.codes.GONE else TryLater
            raise kind(f"{self.setting} answered HTTP {response.status_code}")


class ReplyWebhook(_Endpoint):
    setting = "REPLY_WEBHOOK_URL"

    async def send(self, ticket: Ticket, reply: Reply, key: str) -> None:
        response = await self._post(
            f"msg_{key}",
            "ticket.reply",
            ticket_id=ticket.external_id,
            text=reply.text,
            outcome=reply.outcome,
            refund_state=reply.refund_state,
            citations=reply.citations,
        )
        self._check(response)


class BillingWebhook(_Endpoint):
    setting = "BILLING_WEBHOOK_URL"

    async def send(self, event: RefundPaid, key: str) -> None:
        kind = "refund.failed" if event.reversed else "refund.paid"
        data = event.model_dump(exclude={"kind", "reversed"})
        self._check(await self._post(f"msg_{key}", kind, **data))


class PayoutWebhook(_Endpoint):
    setting = "PAYOUT_WEBHOOK_URL"
    seconds_between_calls = 0.0

    async def look_up(self, refund: Refund) -> None:
        """It is asked by sending again, since it treats `refund_id` as its idempotency key."""

    async def send(self, refund: Refund) -> Report:
        response = await self._post(
            f"pay_{refund.payout_key}",
            "refund.pay",
            refund_id=refund.payout_key,
            invoice_id=refund.invoice_id,
            payment_ref=refund.payment_ref,
            amount=f"{refund.amount:.2f}",
            currency=refund.currency,
        )
        status: PayoutStatus | None = json_of(response).get("status")
        if response.is_success and status in ("paid", "pending", "failed"):
            return Report(status)
        # Not even a 4xx proves that an earlier attempt moved no money.
        raise OutcomeUnknown(
            f"{self.setting} answered HTTP {response.status_code} without a status"
        )
