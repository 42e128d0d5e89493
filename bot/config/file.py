"""`supportpilot.toml`, read again whenever it changes."""

import logging
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import ValidationError

from bot.config.environment import Environment, PolicySettings
from bot.config.text_files import read_text
from bot.registry import PLATFORMS
from db.core.errors import SetupError
from handlers.http.errors import faults_in
from handlers.settings import Config

log = logging.getLogger(__name__)


def load_config(path: Path, *, with_rules: bool = True) -> Config:
    if not path.exists():
        raise SetupError(f"{path} does not exist. Write it, or point SUPPORTPILOT_CONFIG at yours.")
    try:
        written = tomllib.loads(read_text(path))
        if not with_rules:
            written.pop("refund_rules", None)
        config = Config.model_validate(written, context=path.parent)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise SetupError(f"Check {path}. {faults_in(error)}.") from None
    if faults := "; ".join(_unknown_platforms(config)):
        raise SetupError(f"Check {path}. {faults}.")
    return config


def _unknown_platforms(config: Config) -> Iterator[str]:
    for number, person in enumerate(config.people, start=1):
        yield from (
            f"people[{number}].{key}: unknown key" for key in person.ids if key not in PLATFORMS
        )
    for number, group in enumerate(config.groups, start=1):
        if group.platform not in PLATFORMS:
            yield f"groups[{number}].platform: it has to be {' or '.join(PLATFORMS)}"


def config_if_any(env: Environment, *, with_rules: bool = True) -> Config:
    """For a command that needs only the time zone or the language, and can do with the defaults."""
    path = PolicySettings.of(env).supportpilot_config
    return load_config(path, with_rules=with_rules) if path.exists() else Config()


class ConfigFile:
    """Call it for the configuration as it is now. A broken edit leaves the last good one in use."""

    def __init__(self, path: Path, check: Callable[[Config], None] = lambda config: None) -> None:
        self._path = path
        self._check = check
        self._seen = stamp_of(self._path)
        self._config = self._load()
        self.error: str | None = None

    def __call__(self) -> Config:
        stamp = stamp_of(self._path)
        if stamp != self._seen:
            self._seen = stamp
            try:
                self._config, self.error = self._load(), None
                log.info("Reloaded %s", self._path)
            except SetupError as error:
                self.error = str(error)
                log.error("Keeping the previous configuration. %s", error)
        return self._config

    def _load(self) -> Config:
        config = load_config(self._path)
        self._check(config)
        return config


def stamp_of(path: Path) -> tuple[int, ...]:
    """It changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return (status.st_ino, status.st_mtime_ns, status.st_size)
