"""Builds the parts that the app and the worker share, from the settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx

from bot.clients.feishu import Feishu
from bot.clients.http import DEADLINE_SECONDS
from bot.clients.webhooks import PayoutWebhook, ReplyWebhook
from bot.config import ConfigFile
from bot.settings import (
    Environment,
    FeishuSettings,
    PolicySettings,
    SigningSettings,
    WebhookSettings,
)
from bot.storage import open_storage
from cards.signing import Signer
from db.connection import Database
from db.errors import SetupError
from db.records import PayoutMethod
from handlers.feishu.webhook import Keys
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Services:
    db: Database
    config: ConfigFile
    env: Environment
    signer: Signer
    feishu: Feishu
    feishu_keys: Keys
    ticket_secret: str | None
    replies: ReplyWebhook | None
    payouts: PayoutWebhook | None

    @property
    def payout_method(self) -> PayoutMethod:
        return "webhook" if self.payouts else "by_hand"


@asynccontextmanager
async def open_services(env: Environment) -> AsyncIterator[Services]:
    policy = PolicySettings.of(env)
    config = ConfigFile(policy.supportpilot_config, _check_groups)
    signing, hooks, feishu = (
        SigningSettings.of(env),
        WebhookSettings.of(env),
        FeishuSettings.of(env),
    )
    secret = hooks.outbound_webhook_secret or ""
    reply_url, payout_url = hooks.reply_webhook_url, hooks.payout_webhook_url

    timeout = httpx.Timeout(DEADLINE_SECONDS, connect=5)
    async with open_storage(env) as db, httpx.AsyncClient(timeout=timeout) as http:
        yield Services(
            db=db,
            config=config,
            env=env,
            signer=Signer(signing.card_signing_keys),
            feishu=Feishu(
                http, str(feishu.feishu_base_url), feishu.feishu_app_id, feishu.feishu_app_secret
            ),
            feishu_keys=Keys(
                feishu.feishu_app_id, feishu.feishu_encrypt_key, feishu.feishu_verification_token
            ),
            ticket_secret=hooks.ticket_webhook_secret,
            replies=ReplyWebhook(http, str(reply_url), secret) if reply_url else None,
            payouts=PayoutWebhook(http, str(payout_url), secret) if payout_url else None,
        )


def _check_groups(config: Config) -> None:
    if not (config.group_for("support") and config.group_for("finance")):
        raise SetupError(
            'Add one [[groups]] entry with purpose = "support" and one with purpose = "finance".'
        )
    if any(group.platform != "feishu" for group in config.groups):
        raise SetupError('Set platform = "feishu" in each of [[groups]].')
