"""The stand-ins together, and the settings that point an unmodified product at them."""

import csv
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import httpx
from fastapi import FastAPI

from bot.help_centre import load_help_centre
from bot.importing import import_file
from bot.sandbox.back_office import BillingSystem, TicketSystem, new_secret
from bot.sandbox.feishu.api import create_api
from bot.sandbox.feishu.people import People
from bot.sandbox.feishu.tenant import ChatMessage, Tenant
from bot.server import address_of, listen, serving
from db.connection import Database

COMPANY = Path(__file__).parent / "company"
SAMPLE_DAY = "2026-10-12"  # the day that the sample's invoices were written for
SUPPORT, FINANCE = "oc_support", "oc_finance"


@dataclass
class Sandbox:
    url: str
    app: FastAPI
    feishu: Tenant
    people: People
    tickets: TicketSystem
    billing: BillingSystem

    @property
    def support(self) -> list[ChatMessage]:
        return self.feishu.chat(SUPPORT)

    @property
    def finance(self) -> list[ChatMessage]:
        return self.feishu.chat(FINANCE)

    def settings(self) -> dict[str, str]:
        return {
            "SUPPORTPILOT_TODAY": SAMPLE_DAY,
            "CARD_SIGNING_KEYS": secrets.token_hex(32),
            "TICKET_WEBHOOK_SECRET": self.tickets.sends_with,
            "OUTBOUND_WEBHOOK_SECRET": self.tickets.receives_with,
            "REPLY_WEBHOOK_URL": f"{self.url}/ticket-system/replies",
            "PAYOUT_WEBHOOK_URL": f"{self.url}/billing-system/refunds",
            "FEISHU_MODE": "webhook",
            "FEISHU_BASE_URL": self.url,
            "FEISHU_APP_ID": self.feishu.app_id,
            "FEISHU_APP_SECRET": self.feishu.app_secret,
            "FEISHU_ENCRYPT_KEY": self.feishu.encrypt_key,
            "FEISHU_VERIFICATION_TOKEN": self.feishu.verification_token,
        }


@asynccontextmanager
async def running_sandbox(product_url: str, port: int = 0) -> AsyncIterator[Sandbox]:
    payments = {row["payment_ref"]: Decimal(row["amount"]) for row in sample_rows("invoices")}
    outbound_secret = new_secret()
    tenant = Tenant(chats={SUPPORT, FINANCE})
    async with httpx.AsyncClient(trust_env=False, timeout=15) as http:
        tickets = TicketSystem(
            http, f"{product_url}/webhooks/tickets", new_secret(), outbound_secret
        )
        billing = BillingSystem(outbound_secret, payments)
        app = FastAPI(openapi_url=None)
        app.mount("/open-apis", create_api(tenant))
        app.post("/ticket-system/replies")(tickets.receive_reply)
        app.post("/billing-system/refunds")(billing.receive_payout)
        people = People(tenant, http, f"{product_url}/webhooks/feishu")
        with listen(port=port) as listener:
            async with serving(app, listener):
                yield Sandbox(address_of(listener), app, tenant, people, tickets, billing)


def sample_rows(table: str) -> list[dict[str, str]]:
    return list(csv.DictReader((COMPANY / f"{table}.csv").read_text("utf-8").splitlines()))


async def load_sample_company(db: Database) -> None:
    for table in ("customers", "subscriptions", "invoices"):
        await import_file(db, table, COMPANY / f"{table}.csv")
    await load_help_centre(db, COMPANY / "help")
