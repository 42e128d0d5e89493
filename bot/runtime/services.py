"""Builds the parts that the app and the worker share, from the settings."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import httpx2

from bot.clients.chat.dingtalk.api import DingTalk
from bot.clients.chat.feishu.api import Feishu
from bot.clients.chat.platform import Chat, Pace
from bot.clients.chat.robots import DingTalkRobot, FeishuRobot, Robot, WeComRobot
from bot.clients.errors import TryLater
from bot.clients.gateways.gateway import Gateway
from bot.clients.helpdesks.helpdesk import Helpdesk
from bot.clients.http import DEADLINE_SECONDS
from bot.clients.webhooks import BillingWebhook, ReplyWebhook
from bot.config.environment import (
    AddressSettings,
    DingTalkSettings,
    Environment,
    FeishuSettings,
    PolicySettings,
    RobotSettings,
    SigningSettings,
    WebhookSettings,
)
from bot.config.file import ConfigFile
from bot.runtime.gateways import open_gateways
from bot.runtime.helpdesks import open_helpdesks
from bot.runtime.storage import open_storage
from cards.signing import Signer
from cards.wording import Phrasebook
from db.core.connection import Database
from db.core.errors import SetupError
from db.refunds.records import PayoutMethod
from db.tickets.tickets import HelpdeskName, Platform
from handlers.context import Context
from handlers.settings import Config


@dataclass(frozen=True)
class Services:
    db: Database
    config: ConfigFile
    env: Environment
    signer: Signer
    feishu: Feishu | None
    dingtalk: DingTalk | None
    robots: dict[str, Robot]
    ticket_secret: str | None
    replies: ReplyWebhook | None
    billing: BillingWebhook | None
    gateways: dict[PayoutMethod, Gateway]
    helpdesks: dict[HelpdeskName, Helpdesk]

    @property
    def say(self) -> Phrasebook:
        return Phrasebook(self.config().language)

    @cached_property
    def for_handlers(self) -> Context:
        today = PolicySettings.of(self.env).supportpilot_today
        address = AddressSettings.of(self.env).base
        return Context(self.db, self.config, self.signer, frozenset(self.gateways), today, address)

    def chat(self, platform: Platform) -> Chat:
        if chat := (self.feishu if platform == "feishu" else self.dingtalk):
            return chat
        raise TryLater(f"{platform} is no longer set up")

    def helpdesk(self, source: str) -> Helpdesk:
        if helpdesk := next(
            (each for name, each in self.helpdesks.items() if name == source), None
        ):
            return helpdesk
        raise TryLater(f"{source} is no longer set up")


@asynccontextmanager
async def open_services(env: Environment) -> AsyncIterator[Services]:
    """A platform is in use if a group was on it at the start."""
    path = PolicySettings.of(env).supportpilot_config
    platforms = {group.platform for group in ConfigFile(path)().groups}
    config = ConfigFile(path, partial(_check_groups, platforms))
    signing, hooks, robots = SigningSettings.of(env), WebhookSettings.of(env), RobotSettings.of(env)
    feishu = FeishuSettings.of(env) if "feishu" in platforms else None
    dingtalk = DingTalkSettings.of(env) if "dingtalk" in platforms else None
    secret = hooks.outbound_webhook_secret or ""
    reply_url, billing_url = hooks.reply_webhook_url, hooks.billing_webhook_url

    def say() -> Phrasebook:
        return Phrasebook(config().language)

    timeout = httpx2.Timeout(DEADLINE_SECONDS, connect=5)
    async with (
        open_storage(env) as db,
        httpx2.AsyncClient(
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        ) as http,
        AsyncExitStack() as stack,
    ):
        yield Services(
            db=db,
            config=config,
            env=env,
            signer=Signer(signing.card_signing_keys),
            feishu=Feishu(http, feishu, Pace(db)) if feishu else None,
            dingtalk=DingTalk(http, dingtalk, Pace(db), say) if dingtalk else None,
            robots=_robots(http, robots),
            ticket_secret=hooks.ticket_webhook_secret,
            replies=ReplyWebhook(http, str(reply_url), secret) if reply_url else None,
            billing=BillingWebhook(http, str(billing_url), secret) if billing_url else None,
            gateways=open_gateways(stack, env, http),
            helpdesks=open_helpdesks(env, http),
        )


def _robots(http: httpx2.AsyncClient, settings: RobotSettings) -> dict[str, Robot]:
    robots = [
        FeishuRobot(http, str(settings.feishu_robot_url or ""), settings.feishu_robot_secret),
        DingTalkRobot(http, str(settings.dingtalk_robot_url or ""), settings.dingtalk_robot_secret),
        WeComRobot(http, str(settings.wecom_robot_url or "")),
    ]
    return {robot.name: robot for robot in robots if robot.url}


def _check_groups(platforms: set[Platform], config: Config) -> None:
    if not (config.group_for("support") and config.group_for("finance")):
        raise SetupError(
            'Add one [[groups]] entry with purpose = "support" and one with purpose = "finance".'
        )
    if any(group.platform not in platforms for group in config.groups):
        raise SetupError("A group on another platform than before needs a restart.")
