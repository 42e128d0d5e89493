"""One-time codes, which tie the person at the terminal to an account and a group in the chat."""

import asyncio
import re
import secrets
import unicodedata
from dataclasses import dataclass

from bot.setup import files
from bot.setup.chat import WAIT_SECONDS, Chat, ChatApp
from bot.setup.terminal import Terminal
from db.core.errors import SetupError
from handlers.chat.events import Mention
from handlers.settings import Purpose

_CODE = re.compile(r"(?<!\d)(\d{4})[ -]?(\d{4})(?!\d)")
_HINT_AFTER_SECONDS = 45


def new_code() -> str:
    return f"{secrets.randbelow(10_000):04}-{secrets.randbelow(10_000):04}"


def codes_in(text: str) -> set[str]:
    return {"-".join(halves) for halves in _CODE.findall(unicodedata.normalize("NFKC", text))}


@dataclass(slots=True)
class Pairing:
    terminal: Terminal
    app: ChatApp
    chat: Chat
    operator: str = ""  # the id of whoever runs set-up: they scanned, or sent the first code

    async def find_group(self, purpose: Purpose) -> None:
        terminal, title = self.terminal, self.terminal.words(f"{purpose}_group")
        while True:
            message = await self.operators_code(f"send_code_{purpose}")
            chat_id = message.thread.chat_id
            is_taken = files.config().has_group(self.app.name, chat_id)
            if not is_taken or await terminal.confirm("same_group", default=False, group=title):
                break
        files.add_group(purpose, self.app.name, chat_id)
        terminal.done("group_found", group=title, name=message.chat_name or chat_id)

    async def operators_code(self, instruction: str) -> Mention:
        """Their message in a group, with a code that is shown now."""
        while True:
            code = new_code()
            self.chat.forget_messages()
            self.terminal.tell(instruction, code=code)
            message = await self.hear(code, is_operators=True)
            await self.chat.reply(message, "code_received")
            sender = message.user_name or message.user_id
            if self.operator or await self.terminal.confirm("was_it_you", default=True, who=sender):
                break
        self.operator = message.user_id
        if setting := self.app.registration.organisation_setting:
            files.fill_dotenv({setting: message.organisation})
        return message

    async def hear(self, code: str, *, is_operators: bool) -> Mention:
        """The first message that counts. The code is dead once this returns."""
        hint = asyncio.get_running_loop().call_later(
            _HINT_AFTER_SECONDS, lambda: self.terminal.tell("nothing_yet", name=self.app.name)
        )
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                while True:
                    message = await self.chat.next_message()
                    hint.cancel()
                    flaw = self._flaw_in(message, code, is_operators=is_operators)
                    if flaw is None:
                        return message
                    self.terminal.warn(flaw)
        except TimeoutError:
            raise SetupError(self.terminal.words("code_expired")) from None
        finally:
            hint.cancel()

    def _flaw_in(self, message: Mention, code: str, *, is_operators: bool) -> str | None:
        if codes_in(message.text) != {code}:  # a list of guesses is no code
            return "not_the_code"
        if not message.user_id:
            return "no_sender"
        if is_operators and self.operator not in ("", message.user_id):
            return "not_your_code"
        return "not_in_a_group" if is_operators and message.direct else None
