"""Asks and tells, in the catalogue's words, while the event loop goes on hearing the platform."""

import asyncio
import io
import re
import shutil
import sys
import termios
import threading
import unicodedata
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import segno
import typer

from cards.wording import Phrasebook
from db.core.errors import SetupError

Result = TypeVar("Result")
Option = TypeVar("Option", bound=str)

# Arrow keys type these, and a name from a chat could use them to redraw the screen.
_CONTROLS = re.compile(r"\x1b[\[O][0-9;?]*[ -~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
_LINES_UNDER_QR = 8
_YES, _NO = ("y", "yes", "是", "好", "对"), ("n", "no", "否", "不", "不是")


class Terminal:
    """A key is the name of an entry in the catalogue's section `setup`."""

    def __init__(self, say: Phrasebook) -> None:
        self.say = say
        self._is_live = sys.stdin.isatty()  # or else the answers are piped
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._has_ended = False
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read_lines, args=[loop], daemon=True).start()

    def words(self, key: str, /, **values: Any) -> str:
        return _CONTROLS.sub("", self.say(f"setup.{key}", **values))

    def heading(self, number: int, of: int, key: str) -> None:
        typer.secho(f"\n[{number}/{of}] {self.words(key)}", bold=True)

    def tell(self, key: str, /, **values: Any) -> None:
        typer.echo(self.words(key, **values))

    def done(self, key: str, /, **values: Any) -> None:
        typer.secho(f"✓ {self.words(key, **values)}", fg="green")

    def warn(self, key: str, /, **values: Any) -> None:
        typer.secho(f"! {self.words(key, **values)}", fg="yellow")

    def show_qr(self, url: str) -> None:
        drawing = io.StringIO()
        segno.make(url, error="L", micro=False).terminal(drawing, compact=True, border=2)
        lines, window = drawing.getvalue().splitlines(), shutil.get_terminal_size()
        for line in lines:  # its blocks are the light parts
            typer.secho(line, fg="bright_white", bg="black")
        if len(lines) + _LINES_UNDER_QR > window.lines or len(lines[0]) > window.columns:
            self.tell("enlarge")

    async def ask(self, key: str, /, default: str = "", **values: Any) -> str:
        shown = f" [{default}]" if default else ""
        return await self._answer(self.words(key, **values) + shown) or default

    async def ask_secret(self, key: str, /, **values: Any) -> str:
        with self._without_echo():
            return await self._answer(self.words(key, **values))

    async def confirm(self, key: str, /, *, default: bool, **values: Any) -> bool:
        question = f"{self.words(key, **values)} [{'Y/n' if default else 'y/N'}]"
        while answer := _plain(await self._answer(question)):
            if answer in _YES + _NO:
                return answer in _YES
            self.warn("yes_or_no")
        return default

    async def choose(
        self, key: str, options: Mapping[Option, str], default: Option | None = None, **values: Any
    ) -> Option:
        """By number or by name. `options` has each one's label, and the first is the default."""
        names = list(options)
        self.tell(key, **values)
        for number, label in enumerate(options.values(), start=1):
            typer.echo(f"  {number}) {label}")
        known = {str(number): name for number, name in enumerate(names, start=1)}
        known |= {_plain(text): name for name in names for text in (name, options[name])}
        usual = str(names.index(default) + 1 if default else 1)
        while (answer := _plain(await self.ask("choice", usual))) not in known:
            self.warn("not_a_choice", most=len(names))
        return known[answer]

    async def unless_enter(self, work: Awaitable[Result], key: str) -> Result | None:
        """None if Enter is pressed first, which `key` offers. Piped answers wait for questions."""
        if not self._is_live:
            return await work
        self._forget_typing()
        self.tell(key)
        working, typing = asyncio.ensure_future(work), asyncio.ensure_future(self._line())
        try:
            with self._without_echo():  # they may paste a secret here, a question too early
                await asyncio.wait([working, typing], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                return working.result()
            typing.result()  # raises if the input has ended
            return None
        finally:
            working.cancel()
            typing.cancel()
            await asyncio.gather(working, typing, return_exceptions=True)

    async def _answer(self, question: str) -> str:
        self._forget_typing()
        typer.echo(f"{question} > ", nl=False)
        line = await self._line()
        if not self._is_live or not termios.tcgetattr(sys.stdin)[3] & termios.ECHO:
            typer.echo()
        return _CONTROLS.sub("", line).strip()

    async def _line(self) -> str:
        line = None if self._has_ended else await self._lines.get()
        if line is None:
            self._has_ended = True
            typer.echo()
            raise SetupError(self.words("input_ended"))
        return line

    def _forget_typing(self) -> None:
        """An impatient Enter must not answer a question that has not been asked yet."""
        while self._is_live and not self._lines.empty():
            self._has_ended |= self._lines.get_nowait() is None

    def _read_lines(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the buffer's lock.
        source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                while raw := source.readline():
                    line = raw.decode(sys.stdin.encoding, "replace").removeprefix("\ufeff")
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, None)

    @contextmanager
    def _without_echo(self) -> Iterator[None]:
        if not self._is_live:
            yield
            return
        before, silent = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
        silent[3] &= ~termios.ECHO
        termios.tcsetattr(sys.stdin, termios.TCSANOW, silent)
        try:
            yield
        finally:
            with suppress(termios.error):  # the window has been closed
                termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def _plain(answer: str) -> str:
    """A Chinese input method may type ２ or ｙ."""
    return unicodedata.normalize("NFKC", answer).casefold()
