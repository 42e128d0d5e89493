"""A stand-in ticket system and billing system, which speak Standard Webhooks."""

import base64
import json
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import httpx
from fastapi import HTTPException, Request
from standardwebhooks import Webhook, WebhookVerificationError

from bot.sandbox.faults import Faults

Json = dict[str, Any]


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


async def _verified(request: Request, secret: str, kind: str) -> Json:
    try:
        event = Webhook(secret).verify(await request.body(), dict(request.headers))
    except WebhookVerificationError:
        raise HTTPException(401) from None
    if event["type"] != kind:
        raise HTTPException(422)
    data: Json = event["data"]
    return data


@dataclass
class SandboxTicket:
    id: str
    sender: str  # an e-mail address or a phone number
    posts: list[Json] = field(default_factory=list)  # ours have an outcome; the customer's do not

    @property
    def replies(self) -> list[Json]:
        return [post for post in self.posts if "outcome" in post]


@dataclass
class TicketSystem:
    http: httpx.AsyncClient
    webhook_url: str
    sends_with: str
    receives_with: str
    tickets: dict[str, SandboxTicket] = field(default_factory=dict)
    faults: Faults = field(default_factory=Faults)
    _seen: set[str] = field(default_factory=set)

    async def write(
        self,
        sender: str,
        body: str,
        ticket_id: str | None = None,
        *,
        subject: str = "",
        verified: bool = True,
    ) -> SandboxTicket:
        ticket_id = ticket_id or f"T{1041 + len(self.tickets)}"
        ticket = self.tickets.setdefault(ticket_id, SandboxTicket(ticket_id, sender))
        ticket.posts.append({"text": body})
        requester = {"phone" if sender.isdecimal() else "email": sender, "verified": verified}
        data = {"ticket_id": ticket_id, "subject": subject, "body": body, "requester": requester}
        event = json.dumps({"type": "ticket.message", "data": data}).encode()
        (await self.deliver(event)).raise_for_status()
        return ticket

    async def deliver(self, body: bytes, webhook_id: str | None = None) -> httpx.Response:
        webhook_id, now = webhook_id or f"msg_{secrets.token_hex(8)}", datetime.now(UTC)
        headers = {
            "webhook-id": webhook_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.sends_with).sign(webhook_id, now, body),
        }
        return await self.http.post(self.webhook_url, content=body, headers=headers)

    async def receive_reply(self, request: Request) -> None:
        await self.faults.outage()
        reply = await _verified(request, self.receives_with, "ticket.reply")
        if request.headers["webhook-id"] not in self._seen:
            self._seen.add(request.headers["webhook-id"])
            ticket_id = reply["ticket_id"]
            self.tickets.setdefault(ticket_id, SandboxTicket(ticket_id, "")).posts.append(reply)
        self.faults.maybe_lose_answer()


@dataclass
class BillingSystem:
    receives_with: str
    payments: dict[str, Decimal]  # what each payment reference was for
    payouts: dict[str, Json] = field(default_factory=dict)
    calls: list[Json] = field(default_factory=list)
    answer: str = "paid"  # for a refund that has not been paid yet
    faults: Faults = field(default_factory=Faults)
    actions: dict[str, Json] = field(default_factory=dict)  # those that it has done
    action_calls: list[Json] = field(default_factory=list)
    action_answer: str = "done"  # for one that has not been done yet

    async def receive_action(self, request: Request) -> Json:
        await self.faults.outage()
        order = await _verified(request, self.receives_with, "action.run")
        self.action_calls.append(order)
        if self.actions.get(order["action_id"], order) != order:
            raise HTTPException(409, "this action_id was used for another action")
        if self.action_answer == "done":
            self.actions[order["action_id"]] = order
        self.faults.maybe_lose_answer()
        return {"status": "done" if order["action_id"] in self.actions else self.action_answer}

    async def receive_payout(self, request: Request) -> Json:
        await self.faults.outage()
        order = await _verified(request, self.receives_with, "refund.pay")
        self.calls.append(order)
        status = self._pay(order)
        self.faults.maybe_lose_answer()
        return {"status": status}

    def _pay(self, order: Json) -> str:
        if earlier := self.payouts.get(order["refund_id"]):
            if earlier != order:
                raise HTTPException(409, "this refund_id was used for another refund")
            return "paid"
        payment = order["payment_ref"]
        same_payment = [each for each in self.payouts.values() if each["payment_ref"] == payment]
        total = sum(Decimal(each["amount"]) for each in [*same_payment, order])
        if total > self.payments.get(payment, 0):
            return "failed"
        if self.answer == "paid":
            self.payouts[order["refund_id"]] = order
        return self.answer
