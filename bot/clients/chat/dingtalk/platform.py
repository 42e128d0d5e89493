"""DingTalk's adapter: its API, with the two ways in which its events arrive."""

from functools import partial

from bot.clients.attachments import AttachmentSource, FileHosts
from bot.clients.chat.dingtalk import stream
from bot.clients.chat.dingtalk.api import DingTalkApi
from bot.clients.chat.dingtalk.client import DingTalkSettings
from bot.clients.chat.file_sender import FileSender
from bot.clients.chat.platform import Platform, Transports
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.http import Http
from bot.config.environment import Environment
from db.tickets.attachments import Attachment, Downloaded
from handlers.chat.dingtalk import events, webhook
from handlers.context import Context

# Its buckets are named in full, since anybody can have one at Alibaba Cloud.
_FILE_HOSTS = (
    "*.dingtalk.com",
    "wukong-file-im-zjk.oss-cn-zhangjiakou.aliyuncs.com",
    "wukong-file-im-sz.oss-cn-shenzhen.aliyuncs.com",
)


class DingTalk(DingTalkApi, Platform, AttachmentSource, FileSender):
    title, settings_type = "DingTalk", DingTalkSettings
    if_no_click = (
        "Check that no other program is connected with this DINGTALK_CLIENT_ID, or in"
        " webhook mode that PUBLIC_URL reaches `supportpilot serve`."
    )

    def __init__(
        self, env: Environment, http: Http, limiter: RateLimiter, context: Context
    ) -> None:
        super().__init__(http, DingTalkSettings.of(env), limiter, context.config)
        self._context = context
        self._files = FileHosts(self.title, env, http, self.settings.dingtalk_base_url, _FILE_HOSTS)

    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        link = await self.download_link(list(attachment.handle.values()))
        # Its storage calls every file "….file", which says nothing.
        return Downloaded("", (await self._files.get(link, most_bytes)).content)

    async def check_credentials(self) -> None:
        await self.token.get()

    def transports(self) -> Transports:
        settings, context = self.settings, self._context
        app = events.App(settings.dingtalk_corp_id, self._as_form, settings.dingtalk_robot_name)
        if settings.dingtalk_mode == "webhook" and settings.dingtalk_card_secret:
            keys = webhook.Keys(settings.dingtalk_client_secret, settings.dingtalk_card_secret)
            return Transports(routers=[webhook.router(context, app, keys)])
        handlers: dict[str, stream.Handler] = {
            stream.MESSAGES: partial(events.receive_message, context, app),
            stream.CLICKS: partial(events.receive_click, context, app),
        }
        return Transports(connections=[stream.Stream(self, handlers)])
