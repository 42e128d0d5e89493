"""A company's folder, and the settings in it."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path

from bot.config.environment import AddressSettings, Environment, environment_in
from bot.config.file import stamp_of
from db.core.errors import SetupError

log = logging.getLogger(__name__)

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
_CONFIG = "supportpilot.toml"
# Libraries fill in from these whatever a company leaves out, or send its text elsewhere.
_READ_BY_LIBRARIES = ("PG", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")


@dataclass(frozen=True, slots=True)
class Folder:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def prefix(self) -> str:
        return f"/c/{self.name}"

    def stamp(self, *, with_config: bool) -> object:
        """It changes when the files do."""
        return stamp_of(self.path / ".env"), with_config and stamp_of(self.path / _CONFIG)

    def environment(self) -> Environment:
        """Its `.env` and nothing of the process's. A relative path starts from the folder."""
        if not _NAME.fullmatch(self.name):
            raise SetupError("Name its folder with up to 63 of a-z, A-Z, 0-9, '.', '-' and '_'.")
        env = {"SUPPORTPILOT_CONFIG": _CONFIG, **environment_in(self.path)}
        if not env.keys() & {"DATABASE_URL", "SUPPORTPILOT_HOME"}:
            raise SetupError(
                f"Set DATABASE_URL or SUPPORTPILOT_HOME in {self.path / '.env'}:"
                " each company needs a database of its own."
            )
        for name, text in env.items():
            if name.endswith("_FILE") or name in ("SUPPORTPILOT_CONFIG", "SUPPORTPILOT_HOME"):
                env[name] = str(self.path / Path(text).expanduser())
        if written := AddressSettings.of(env).public_url:
            env["PUBLIC_URL"] = own = self.address_at(written)
            if own != written:
                log.warning("Set PUBLIC_URL=%s, so that commands make the same links.", own)
        return env | {"SUPPORTPILOT_FOLDER": str(self.path)}

    def address_at(self, public_url: str) -> str:
        """In a copied folder it is still the other company's, where our links must not lead."""
        return re.sub(r"(?<!/)/c/[^/]+$", "", public_url) + self.prefix


def folders_in(parent: Path) -> list[Folder]:
    """Those with either file, so that one which lacks the other is reported. Raises OSError."""
    return [
        Folder(each)
        for each in sorted(parent.iterdir())
        if not each.name.startswith(".")
        and any(stamp_of(each / name) for name in (".env", _CONFIG))
    ]


def forget_what_libraries_would_read() -> None:
    for name in [each for each in os.environ if each.startswith(_READ_BY_LIBRARIES)]:
        del os.environ[name]
