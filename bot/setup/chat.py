"""The platform as set-up uses it: connected before any group or person is known."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from uuid import uuid4

from bot.clients.chat.platform import Platform
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.chat.registration import Registration
from bot.clients.errors import CallFailed
from bot.clients.http import Http
from bot.config.environment import (
    AddressSettings,
    Environment,
    PolicySettings,
    SigningSettings,
    environment,
)
from bot.config.file import ConfigFile
from bot.registry import GATEWAYS
from bot.runtime.services import open_transports, platform_type
from bot.setup import files
from bot.setup.terminal import Terminal
from cards.signing import Signer
from db.core.connection import Database
from db.core.errors import SetupError
from handlers.chat.events import Mention
from handlers.chat.listening import ListeningContext

WAIT_SECONDS = 600  # for a person to do something in the chat

_CONNECT_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Chat:
    """An open connection."""

    terminal: Terminal
    platform: Platform
    context: ListeningContext

    def forget_messages(self) -> None:
        """What was written before we asked is no answer."""
        while not self.context.heard.empty():
            self.context.heard.get_nowait()

    async def next_message(self) -> Mention:
        return await self.context.heard.get()

    async def reply(self, to: Mention, key: str, /, **values: str) -> None:
        """Only a courtesy, so set-up goes on without it."""
        try:
            await self.platform.post(to.thread, self.terminal.words(key, **values), uuid4().hex)
        except CallFailed as failure:
            self.terminal.warn("cannot_post", cause=failure)


class ChatApp:
    """The company's app on one platform, which may not exist yet."""

    def __init__(self, terminal: Terminal, name: str, db: Database, http: Http) -> None:
        self.name = name
        self.title = terminal.say.term("setup_platform", name)
        self.registration: Registration = resolve_name(
            f"bot.clients.chat.{name}.registration:AppRegistration"
        )(environment(), http)
        self._terminal = terminal
        self._db = db
        self._http = http

    async def check(self, keys: Environment) -> None:
        """With these keys beside those that are saved. Raises CallFailed."""
        await self._chat(keys).platform.check_credentials()

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Chat]:
        chat, words = self._chat({}), self._terminal.words
        async with open_transports([chat.platform]) as transports:
            if not transports.connections:
                raise SetupError(words("needs_connection", name=self.name))
            for connection in transports.connections:
                for _ in range(_CONNECT_SECONDS * 20):
                    if connection.is_open:
                        break
                    await asyncio.sleep(0.05)
                else:
                    cause = connection.last_error or "timeout"
                    raise SetupError(words("no_connection", platform=self.title, cause=cause))
            yield chat

    def _chat(self, keys: Environment) -> Chat:
        env = {**environment(), **keys}
        if setting := self.registration.organisation_setting:
            env.setdefault(setting, "")
        signer = Signer(SigningSettings.of(env).card_signing_keys)
        # A real refund's card may be clicked meanwhile, and has to be decided as `serve` would.
        context = ListeningContext(
            self._db,
            ConfigFile(files.config_path()),
            signer,
            frozenset(name for name, (setting, _) in GATEWAYS.items() if setting in env),
            PolicySettings.of(env).supportpilot_today,
            AddressSettings.of(env).public_url,
        )
        platform = platform_type(self.name)(env, self._http, RateLimiter(self._db), context)
        return Chat(self._terminal, platform, context)
