"""Our own webhooks to the ticket system and the billing system, signed as Standard Webhooks."""

import json
from datetime import UTC, datetime

import httpx
from pydantic import HttpUrl
from standardwebhooks import Webhook

from bot.clients.errors import Refused, TryLater
from bot.clients.http import Http
from bot.config.environment import WebhookSettings
from db.outbox.payloads import RefundPaid, Reply
from db.tickets.tickets import Ticket


def signed_headers(secret: str, webhook_id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "content-type": "application/json",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(webhook_id, now, body),
    }


class Endpoint:
    setting: str

    def __init__(self, http: Http, url: HttpUrl | None, settings: WebhookSettings) -> None:
        self._http = http
        self._url = str(url)
        self._secret = settings.outbound_webhook_secret or ""

    async def post(self, webhook_id: str, kind: str, /, **data: object) -> httpx.Response:
        body = json.dumps({"type": kind, "data": data}, ensure_ascii=False).encode()
        headers = signed_headers(self._secret, webhook_id, body)
        return await self._http.call(self.setting, "POST", self._url, content=body, headers=headers)

    def _check(self, response: httpx.Response) -> None:
        if not response.is_success:
            # Standard Webhooks retries every failure but 410, which means "stop".
            kind = Refused if response.status_code == httpx.codes.GONE else TryLater
            raise kind(f"{self.setting} answered HTTP {response.status_code}")


class ReplyWebhook(Endpoint):
    setting = "REPLY_WEBHOOK_URL"

    async def send(self, ticket: Ticket, reply: Reply, key: str) -> None:
        response = await self.post(
            f"msg_{key}",
            "ticket.reply",
            ticket_id=ticket.external_id,
            text=reply.text,
            outcome=reply.outcome,
            refund_state=reply.refund_state,
            citations=reply.citations,
        )
        self._check(response)


class BillingWebhook(Endpoint):
    setting = "BILLING_WEBHOOK_URL"

    async def send(self, event: RefundPaid, key: str) -> None:
        kind = "refund.failed" if event.reversed else "refund.paid"
        data = event.model_dump(exclude={"kind", "charge_kind", "reversed"})
        data |= {"charge_id": event.invoice_id, "kind": event.charge_kind}
        self._check(await self.post(f"msg_{key}", kind, **data))
