"""Fills in .env and supportpilot.toml. Comments stay, and so does every value that somebody set.

A value that is still the template's counts as not set. Each change is written at once and whole,
so a run that is stopped leaves two good files.
"""

import io
import os
import re
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from dotenv import dotenv_values
from dotenv.parser import parse_stream
from tomlkit.items import AoT

from bot.config.environment import PolicySettings, environment
from bot.config.file import load_config
from bot.config.text_files import read_text
from bot.setup import templates
from db.core.errors import SetupError
from handlers.settings import Config, Group, Purpose

DOTENV = Path(".env")

_NEEDS_NO_QUOTES = re.compile(r"[\w.,:/@+=-]*", re.ASCII)
# What stands around the value of a line, which is blank or the template's.
_AROUND_VALUE = re.compile(r"(\s*(?:export\s+)?).*?([ \t]+#.*)?\n?")


def config_path() -> Path:
    return PolicySettings.of(environment()).supportpilot_config


def config() -> Config:
    return load_config(config_path())


def create_dotenv() -> None:
    if not DOTENV.exists():
        _write(DOTENV, templates.new_dotenv(), is_secret=True)
    fill_dotenv({"CARD_SIGNING_KEYS": templates.new_signing_key()})


def create_config(text: str) -> None:
    _write(config_path(), text)


def fill_dotenv(values: Mapping[str, str]) -> None:
    """dotenv's own `set_key` would drop blank lines and comments, and write one value at a time."""
    before, usual = read_text(DOTENV), _values_in(templates.blank_dotenv())

    def is_set(name: str) -> bool:
        given = (os.environ.get(name), _values_in(before).get(name))
        return any((each or "").strip() not in ("", usual.get(name)) for each in given)

    unset = {name: value for name, value in values.items() if value and not is_set(name)}
    if not unset:
        return
    text, written = "", set()
    for line in parse_stream(io.StringIO(before)):
        around = _AROUND_VALUE.fullmatch(line.original.string)
        if line.key in unset and around:
            text += f"{around[1]}{_assignment(line.key, unset[line.key])}{around[2] or ''}\n"
            written.add(line.key)
        else:
            text += line.original.string
    if text and not text.endswith("\n"):
        text += "\n"
    text += "".join(f"{_assignment(name, unset[name])}\n" for name in unset if name not in written)
    _write(DOTENV, text, is_secret=True)


def _values_in(dotenv: str) -> dict[str, str | None]:
    return dotenv_values(stream=io.StringIO(dotenv), interpolate=False)


def _assignment(name: str, value: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(value):
        return f"{name}={value}"
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"{name}='{escaped}'"


def is_placeholder(group: Group) -> bool:
    return group.chat_id.startswith(templates.NO_CHAT_YET)


def group_of(purpose: Purpose) -> Group | None:
    """None while it is missing, or only a placeholder."""
    group = config().group_for(purpose)
    return None if group is None or is_placeholder(group) else group


def move_placeholders_to(platform: str) -> None:
    with _editing() as document:
        for group in document.get("groups", ()):
            if group["chat_id"].startswith(templates.NO_CHAT_YET):
                group["platform"] = platform


def add_group(purpose: Purpose, platform: str, chat_id: str) -> None:
    with _editing() as document:
        for group in document.get("groups", ()):
            if group["purpose"] == purpose and group["chat_id"].startswith(templates.NO_CHAT_YET):
                group["platform"], group["chat_id"] = platform, chat_id
                return
        _append(document, "groups", {"purpose": purpose, "platform": platform, "chat_id": chat_id})


def add_person(name: str, role: str, platform: str, user_id: str) -> None:
    """Somebody who is listed under this name keeps all that they have, and gains the rest."""
    with _editing() as document:
        for person in document.get("people", ()):
            if person["name"].strip() == name:
                person.setdefault(platform, user_id)
                if role not in person.setdefault("roles", []):
                    person["roles"].append(role)
                return
        _append(document, "people", {"name": name, "roles": [role], platform: user_id})


def fill_config(values: Mapping[str, str]) -> None:
    """A key is as TOML writes it, such as `approval.currency`."""
    with _editing() as document:
        put_in(document, values)


def put_in(document: Any, values: Mapping[str, str]) -> None:
    for key, value in values.items():
        *sections, name = key.split(".")
        table = document
        for section in sections:
            table = table[section]
        table[name] = value


def is_as_in_template(key: str) -> bool:
    ours: Any = tomllib.loads(templates.new_config())
    theirs: Any = tomllib.loads(read_text(config_path()))
    for name in key.split("."):
        ours, theirs = ours[name], (theirs or {}).get(name)
    return bool(ours == theirs)


def _append(document: Any, name: str, entry: Mapping[str, object]) -> None:
    if name not in document:
        document[name] = [entry]
        return
    tables = document[name]
    tables.append(entry)
    if isinstance(tables, AoT):  # and not an array that is written inline
        tables[-1].trivia.indent = "\n"


@contextmanager
def _editing() -> Iterator[Any]:
    config()  # somebody may have broken it meanwhile, and this says how
    before = read_text(config_path())
    document = tomlkit.parse(before)
    yield document
    if (after := tomlkit.dumps(document)) != before:
        _write(config_path(), after)


def _write(path: Path, text: str, *, is_secret: bool = False) -> None:
    """Through a link, with the line ends, owner and mode that the file had."""
    target = path.resolve()
    try:
        old = target.stat() if target.exists() else None
        mode = old.st_mode & 0o777 if old else 0o600 if is_secret else 0o644
        newline = "\r\n" if old and b"\r" in target.read_bytes() else "\n"
        # In a folder of its own, which is removed whatever happens.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".supportpilot-") as folder:
            draft = Path(folder, target.name)
            with draft.open("w", encoding="utf-8", newline=newline) as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.chmod(mode & 0o770 if is_secret else mode)
            if old:
                with suppress(PermissionError):
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.replace(target)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
