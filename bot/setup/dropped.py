"""Paths as terminals paste them when files are dragged in."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

_QUOTES = "\"'“”‘’"
_WINDOWS_DRIVE = re.compile(r"([A-Za-z]):\\(.*)")


def paths_in(line: str) -> list[Path]:
    """The first reading in which every path exists. Empty if there is none."""
    for words in _readings(line):
        paths = [_path(word) for word in words]
        # Unlike Path.exists, this is false for a name that is too long or may not be read.
        if all(words) and all(map(os.path.exists, paths)):
            return paths
    return []


def _readings(line: str) -> Iterator[list[str]]:
    line = line.strip()
    yield [line]
    with suppress(ValueError):  # a quotation mark is left open
        yield shlex.split(line)
    yield [line.removeprefix("& ").strip(_QUOTES)]
    if line.endswith("\\"):  # the name ends in an escaped space, which was trimmed
        with suppress(ValueError):
            yield shlex.split(line + " ")


def _path(word: str) -> Path:
    if word.startswith("file://"):
        with suppress(ValueError):
            return Path(unquote(urlsplit(word).path))
    if drive := _WINDOWS_DRIVE.fullmatch(word):  # dropped on a terminal that runs WSL
        return Path("/mnt", drive[1].lower(), *drive[2].split("\\"))
    with suppress(RuntimeError, ValueError):  # ~ and then nobody's name
        return Path(word).expanduser()
    return Path(word)
