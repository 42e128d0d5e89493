"""Checks, as a company starts, that what it has is its own."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.config.environment import Environment
from bot.runtime.hosting.folders import Folder
from bot.runtime.services import Services
from db.access import ownership
from db.core.errors import SetupError

log = logging.getLogger(__name__)

# A request is signed without its address, and a platform sends an app's events to any connection.
_SAYS_WHO_IS_CALLING = ("_WEBHOOK_SECRET", "FEISHU_APP_SECRET", "_CLIENT_SECRET", "_BOT_SECRET")


class Separation:
    def __init__(self) -> None:
        self._marks: dict[str, frozenset[str]] = {}
        self._settings: dict[str, Environment] = {}

    @asynccontextmanager
    async def admitted(self, folder: Folder, services: Services) -> AsyncIterator[None]:
        """Raises SetupError if its database is another company's, or a copy of one."""
        try:
            await self._claim_database(folder, services)
            self._warn_of_shared_keys(services.env)
            self._settings[folder.name] = services.env
            yield
        finally:
            self._marks.pop(folder.name, None)
            self._settings.pop(folder.name, None)

    async def _claim_database(self, folder: Folder, services: Services) -> None:
        async with services.db.transaction() as conn:
            owner, marks = await ownership.owner(conn), await ownership.marks(conn)
            if owner is None:
                if twin := next((name for name, its in self._marks.items() if its & marks), None):
                    raise SetupError(f"Its database is a copy of {twin}'s. Give it an empty one.")
            elif owner != folder.name and not self._was_named(owner, folder, services.env):
                raise SetupError(
                    f"Its database is {owner}'s, or a copy of it. Give it an empty one. If you"
                    f" have only renamed the folder, set SUPPORTPILOT_FORMER_NAME={owner}."
                )
            self._marks[folder.name] = marks
            if owner != folder.name:
                await ownership.give_to(conn, folder.name)

    def _was_named(self, name: str, folder: Folder, env: Environment) -> bool:
        is_gone = name not in self._marks and not folder.path.with_name(name).exists()
        return is_gone and env.get("SUPPORTPILOT_FORMER_NAME") == name

    def _warn_of_shared_keys(self, env: Environment) -> None:
        keys = sorted(name for name in env if name.endswith(_SAYS_WHO_IS_CALLING))
        for other, theirs in self._settings.items():
            if shared := [name for name in keys if theirs.get(name) == env[name]]:
                log.warning(
                    "It has the same %s as %s, so whoever can call one can call the other.",
                    ", ".join(shared),
                    other,
                )
                return
