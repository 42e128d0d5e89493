"""The real command at a terminal of its own, and a person who reads it and types."""

import asyncio
import os
import pty
import re
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
_COLOUR = re.compile(r"\x1b\[[0-9;]*m|\r")


class Screen:
    def __init__(self, process, keyboard):
        self.process = process
        self.keyboard = keyboard
        self.raw = b""
        self._read_up_to = 0

    @property
    def text(self):
        """All that was shown, with whatever the terminal echoed."""
        return _COLOUR.sub("", self.raw.decode(errors="ignore"))

    async def sees(self, pattern):
        """The next match, after what has been read."""
        for _ in range(3000):
            has_ended = self.process.returncode is not None
            await asyncio.sleep(0.02)
            if found := re.compile(pattern).search(self.text, self._read_up_to):
                self._read_up_to = found.end()
                return found
            if has_ended:
                break
        raise AssertionError(f"{pattern!r} did not come:\n{self.text[-2500:]}")

    async def answer(self, question, typed=""):
        await self.sees(f"(?s){question}.*? > ")
        self.type(f"{typed}\n")

    async def code(self):
        return (await self.sees(r"[:：] ?(\d{4}-\d{4})\n"))[1]

    def type(self, keys):
        os.write(self.keyboard, keys.encode())


@asynccontextmanager
async def at_a_terminal(folder, env, *arguments):
    ours, theirs = pty.openpty()
    # Opening it again in a new session makes it the controlling terminal, so that Ctrl-C works.
    start = (
        "import os, runpy; os.close(os.open(os.ttyname(0), os.O_RDWR));"
        " runpy.run_module('bot', run_name='__main__')"
    )
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", start, *arguments),
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1", **env},
        cwd=folder,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    screen, loop = Screen(process, ours), asyncio.get_running_loop()

    def read():
        with suppress(OSError):
            screen.raw += os.read(ours, 65536)

    loop.add_reader(ours, read)
    try:
        yield screen
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)
