"""The stand-ins together, and the settings that point an unmodified product at them."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal

import httpx
from fastapi import FastAPI

from bot.imports.help_centre import load_help_centre
from bot.imports.load import import_file
from bot.runtime.server import address_of, listen, serving
from bot.sandbox.back_office import BillingSystem, TicketSystem, new_secret
from bot.sandbox.chat import ChatMessage, Json, People
from bot.sandbox.dingtalk import api as dingtalk_api
from bot.sandbox.dingtalk import storage as dingtalk_storage
from bot.sandbox.dingtalk.organisation import Organisation
from bot.sandbox.dingtalk.people import DingTalkPeople
from bot.sandbox.feishu import api as feishu_api
from bot.sandbox.feishu.gateway import gateway
from bot.sandbox.feishu.people import FeishuPeople
from bot.sandbox.feishu.tenant import Tenant
from bot.sandbox.samples import SAAS, Sample
from bot.sandbox.wecom import gateway as wecom_gateway
from bot.sandbox.wecom import organisation as wecom_organisation
from bot.sandbox.wecom.people import WeComPeople
from db.core.connection import Database

COMPANY = SAAS.folder
SAMPLE_DAY = "2026-10-12"  # the day that the samples' charges were written for
SUPPORT, FINANCE, LEGAL = "oc_support", "oc_finance", "oc_legal"


Transport = Literal[
    "feishu-websocket", "feishu-webhook", "dingtalk-stream", "dingtalk-webhook", "wecom-websocket"
]


@dataclass
class Sandbox:
    sample: Sample
    url: str
    product_url: str
    app: FastAPI
    feishu_people: FeishuPeople
    dingtalk_people: DingTalkPeople
    wecom_people: WeComPeople
    tickets: TicketSystem
    billing: BillingSystem
    platforms: dict[str, str]  # of each group

    @property
    def feishu(self) -> Tenant:
        return self.feishu_people.tenant

    @property
    def dingtalk(self) -> Organisation:
        return self.dingtalk_people.org

    @property
    def wecom(self) -> wecom_organisation.Organisation:
        return self.wecom_people.org

    @property
    def support(self) -> list[ChatMessage]:
        return self.chat(SUPPORT)

    @property
    def finance(self) -> list[ChatMessage]:
        return self.chat(FINANCE)

    def chat(self, chat_id: str) -> list[ChatMessage]:
        chats = {
            "feishu": self.feishu.chat,
            "dingtalk": self.dingtalk.chat,
            "wecom": self.wecom.chat,
        }
        return chats[self.platform_of(chat_id)](chat_id)

    async def mention(
        self, user: str, chat_id: str, text: str, thread: ChatMessage | None = None
    ) -> ChatMessage:
        people, user_id = self._as(user, chat_id)
        return await people.mention(user_id, chat_id, text, thread)

    async def show(
        self,
        user: str,
        chat_id: str,
        text: str,
        content: bytes,
        *,
        name: str = "",
        quoted: bool = False,
    ) -> ChatMessage:
        """Send a picture, or a file if it has a name."""
        people, user_id = self._as(user, chat_id)
        return await people.show(user_id, chat_id, text, content, name=name, quoted=quoted)

    async def click(
        self, user: str, card: ChatMessage, label: str, form: dict[str, str] | None = None
    ) -> Json:
        people, user_id = self._as(user, card.chat_id)
        return await people.click(user_id, card, label, form)

    def _as(self, user: str, chat_id: str) -> tuple[People, str]:
        """The sample's people are `ou_amy` on Feishu, `amy` on DingTalk and `wo_amy` on WeCom."""
        match self.platform_of(chat_id):
            case "dingtalk":
                return self.dingtalk_people, user.removeprefix("ou_")
            case "wecom":
                return self.wecom_people, user.replace("ou_", "wo_", 1)
        return self.feishu_people, user

    def platform_of(self, chat_id: str) -> str:
        if chat_id.startswith("user:"):
            return "wecom" if chat_id.startswith("user:wo_") else "dingtalk"
        return self.platforms.get(chat_id, "feishu")

    def configuration(self) -> str:
        """The sample company's, with its groups on our platforms."""
        text = (self.sample.folder / "supportpilot.toml").read_text("utf-8")
        for chat_id, platform in self.platforms.items():
            text = text.replace(
                f'"feishu"\nchat_id = "{chat_id}"', f'"{platform}"\nchat_id = "{chat_id}"'
            )
        return text.replace("https://billing.example.com", f"{self.url}/billing-system")

    def settings(self) -> dict[str, str]:
        return {
            "SUPPORTPILOT_TODAY": SAMPLE_DAY,
            "CARD_SIGNING_KEYS": secrets.token_hex(32),
            "TICKET_WEBHOOK_SECRET": self.tickets.sends_with,
            "OUTBOUND_WEBHOOK_SECRET": self.tickets.receives_with,
            "REPLY_WEBHOOK_URL": f"{self.url}/ticket-system/replies",
            "PAYOUT_WEBHOOK_URL": f"{self.url}/billing-system/refunds",
            "PUBLIC_URL": self.product_url,
            "DINGTALK_MODE": "webhook" if self.dingtalk_people.message_url else "stream",
            "DINGTALK_BASE_URL": self.url,
            "DINGTALK_CLIENT_ID": self.dingtalk.client_id,
            "DINGTALK_CLIENT_SECRET": self.dingtalk.client_secret,
            "DINGTALK_CORP_ID": self.dingtalk.corp_id,
            "DINGTALK_CARD_SECRET": secrets.token_hex(16),
            "FEISHU_MODE": "webhook" if self.feishu_people.callback_url else "websocket",
            "FEISHU_MESSAGES_PER_SECOND": "4" if self.feishu.is_rate_limited else "0",
            "FEISHU_BASE_URL": self.url,
            "FEISHU_APP_ID": self.feishu.app_id,
            "FEISHU_APP_SECRET": self.feishu.app_secret,
            "FEISHU_ENCRYPT_KEY": self.feishu.encrypt_key,
            "FEISHU_VERIFICATION_TOKEN": self.feishu.verification_token,
            "WECOM_BASE_URL": self.url.replace("http", "ws", 1) + wecom_gateway.PATH,
            "WECOM_BOT_ID": self.wecom.bot_id,
            "WECOM_BOT_SECRET": self.wecom.secret,
            "WECOM_MESSAGES_PER_MINUTE": "28" if self.wecom.is_rate_limited else "0",
        }


@asynccontextmanager
async def running_sandbox(
    product_url: str, support: Transport, finance: Transport, port: int = 0, sample: Sample = SAAS
) -> AsyncIterator[Sandbox]:
    def hook(transport: Transport, path: str) -> str | None:
        return f"{product_url}/webhooks/{path}" if transport in (support, finance) else None

    outbound_secret = new_secret()
    chats = {SUPPORT: support, FINANCE: finance, LEGAL: finance}
    tenant, org = Tenant(chats=set(chats)), Organisation(chats=set(chats))
    wecom = wecom_organisation.Organisation(chats=set(chats), heard_in=set(chats))
    async with httpx.AsyncClient(verify=False, trust_env=False, timeout=15) as http:
        tickets = TicketSystem(
            http, f"{product_url}/webhooks/tickets", new_secret(), outbound_secret
        )
        billing = BillingSystem(outbound_secret, sample.payments())
        app = FastAPI(openapi_url=None)
        app.mount("/open-apis", feishu_api.create_api(tenant))
        app.include_router(gateway(tenant))
        app.mount("/v1.0", dingtalk_api.create_api(org))
        app.include_router(dingtalk_storage.uploads(org))
        app.include_router(wecom_gateway.gateway(wecom))
        app.post("/ticket-system/replies")(tickets.receive_reply)
        app.post("/billing-system/refunds")(billing.receive_payout)
        app.post("/billing-system/actions")(billing.receive_action)
        with listen(port=port) as listener:
            url = address_of(listener)
            async with serving(app, listener):
                yield Sandbox(
                    sample,
                    url,
                    product_url,
                    app,
                    FeishuPeople(tenant, http, hook("feishu-webhook", "feishu")),
                    DingTalkPeople(org, http, url, hook("dingtalk-webhook", "dingtalk/messages")),
                    WeComPeople(wecom, url),
                    tickets,
                    billing,
                    {chat: transport.partition("-")[0] for chat, transport in chats.items()},
                )


async def load_sample_company(db: Database, sample: Sample = SAAS) -> None:
    for table in sample.tables:
        await import_file(db, table, sample.folder / f"{table}.csv")
    await load_help_centre(db, sample.folder / "help")
