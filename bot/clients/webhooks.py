"""Our own webhooks to the ticket system and the billing system, signed as Standard Webhooks."""

import json
from datetime import UTC, datetime
from typing import Literal

import httpx
from standardwebhooks import Webhook

from bot.clients.errors import OutcomeUnknown, Refused, TryLater
from bot.clients.http import call, json_of
from db.outgoing import Reply
from db.records import Refund, Ticket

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

    def __init__(self, http: httpx.AsyncClient, url: str, secret: str) -> None:
        self._http = http
        self._url = url
        self._secret = secret

    async def _post(self, webhook_id: str, kind: str, **data: object) -> httpx.Response:
        body = json.dumps({"type": kind, "data": data}, ensure_ascii=False).encode()
        headers = signed_headers(self._secret, webhook_id, body)
        return await call(
            self._http, self.setting, "POST", self._url, content=body, headers=headers
        )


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
        if not response.is_success:
            # Standard Webhooks retries every failure but 410, which means "stop".
            kind = Refused if response.status_code == httpx.codes.GONE else TryLater
            raise kind(f"{self.setting} answered HTTP {response.status_code}")


class PayoutWebhook(_Endpoint):
    setting = "PAYOUT_WEBHOOK_URL"

    async def pay(self, refund: Refund) -> PayoutStatus:
        """Pays, or looks up: the receiver treats `refund_id` as its idempotency key."""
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
            return status
        # Not even a 4xx proves that an earlier attempt moved no money.
        raise OutcomeUnknown(
            f"{self.setting} answered HTTP {response.status_code} without a status"
        )
