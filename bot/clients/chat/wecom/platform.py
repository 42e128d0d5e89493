"""WeCom's adapter: a smart robot on its long connection."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from psycopg import OperationalError
from pydantic import ValidationError

from bot.clients.attachments import AttachmentSource, FileHosts
from bot.clients.chat.file_sender import FileSender
from bot.clients.chat.platform import Platform, Posted, Transports
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.chat.wecom import files
from bot.clients.chat.wecom.answering import Answering
from bot.clients.chat.wecom.connection import SharedConnection
from bot.clients.chat.wecom.frames import Json
from bot.clients.chat.wecom.posting import Posting, as_markdown, messages_of, push
from bot.clients.chat.wecom.settings import WeComSettings
from bot.clients.errors import CallFailed
from bot.clients.http import Http
from bot.config.environment import Environment
from cards.card import Card
from db.tickets.attachments import Attachment, Downloaded
from db.tickets.tickets import Thread
from handlers.chat.wecom import events
from handlers.context import Context

log = logging.getLogger(__name__)


class WeCom(Platform, AttachmentSource, FileSender):
    title, settings_type = "WeCom", WeComSettings
    if_no_click = (
        "Check that you are inside the robot's visible range (可见范围), and that no other"
        " program connects with this WECOM_BOT_ID."
    )

    def __init__(
        self, env: Environment, http: Http, limiter: RateLimiter, context: Context
    ) -> None:
        self.settings = WeComSettings.of(env)
        self._context = context
        self._connection = SharedConnection(self.settings, context, self._receive)
        most_a_minute = self.settings.wecom_messages_per_minute
        self._posting = Posting(self._connection, context, limiter, most_a_minute)
        self._answering = Answering(context, self._posting)
        home = self.settings.wecom_base_url.replace("ws", "http", 1)
        self._file_hosts = FileHosts(self.title, env, http, home, files.HOSTS)

    def transports(self) -> Transports:
        return Transports(connections=[self._connection])

    async def check_credentials(self) -> None:
        await self._connection.check()

    async def post(
        self, to: Thread, content: Card | str, key: str, calls_on: Sequence[str] = ()
    ) -> Posted:
        """A robot cannot notify anyone, so `calls_on` are only named."""
        if isinstance(content, Card):
            await self._posting.post_card(to, content, key)
        else:
            people = self._context.config().people
            names = " ".join(
                f"@{each.name}" for each in people if each.ids.get("wecom") in calls_on
            )
            await self._posting.post_text(to, f"{content}\n{names}".strip(), key)
        return Posted(key)

    async def post_file(self, to: Thread, name: str, content: bytes, key: str) -> None:
        await self._posting.post_file(to, name, content)

    def messages_for(self, card: Card) -> int:
        return len(messages_of(card, self._context.config().say, key="any")[0])

    async def update(self, message_id: str, card: Card) -> bool:
        return await self._posting.update(message_id, card)

    async def fetch(self, attachment: Attachment, most_bytes: int) -> Downloaded:
        return await files.fetch(self._file_hosts, attachment, most_bytes)

    async def _receive(self, frame: Json) -> None:
        request_id, body = str(frame["headers"]["req_id"]), frame["body"]
        apology = "wecom.message_failed"
        try:
            match frame:
                case {"cmd": "aibot_msg_callback"}:
                    name = self.settings.wecom_bot_name
                    await events.receive_message(self._context, name, request_id, body)
                case {"body": {"event": {"eventtype": "template_card_event"}}}:
                    apology = "wecom.click_failed"
                    click, chat = events.read_click(body), events.chat_of(body)
                    await self._answering.receive(request_id, click, chat)
        except ValidationError:
            log.warning("Dropped a WeCom callback that could not be read")
        except Exception as error:
            self._connection.log_unhandled(error)
            # WeCom sends nothing twice, and the outbox may be what has failed.
            with suppress(CallFailed, OperationalError, ValidationError):
                text = as_markdown(self._context.config().say(apology))
                await self._connection.call(push(events.chat_of(body).chat_id, text))
