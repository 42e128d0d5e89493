"""Our own webhooks to the company's systems, signed as Standard Webhooks."""

import json
from datetime import UTC, datetime

import httpx
from pydantic import HttpUrl
from standardwebhooks import Webhook

from bot.clients.errors import OutcomeUnknown, Refused, TryLater
from bot.clients.http import Http, json_of
from bot.config.environment import WebhookSettings
from db.actions.records import Action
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


class ActionWebhook(Endpoint):
    def __init__(self, http: Http, url: HttpUrl, settings: WebhookSettings, name: str) -> None:
        super().__init__(http, url, settings)
        self.setting = f"The url of {name}"

    async def run(self, action: Action) -> bool:
        """Whether it is done, and False if it failed. Raises CallFailed until it is one of them."""
        response = await self.post(
            f"act_{action.id}",
            "action.run",
            action_id=action.id,
            name=action.name,
            customer_id=action.customer_id,
            arguments=action.values,
        )
        status = json_of(response).get("status") if response.is_success else None
        if status == "pending":
            raise TryLater(f"{self.setting} answered that it is pending")
        if status not in ("done", "failed"):
            # Not even a 4xx proves that an earlier attempt did nothing.
            raise OutcomeUnknown(
                f"{self.setting} answered HTTP {response.status_code} without a status"
            )
        return bool(status == "done")
