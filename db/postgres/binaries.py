"""Finds the machine's PostgreSQL server. Run as a module, it installs one if there is none."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from db.core.errors import SetupError

OLDEST_SUPPORTED = 14

_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
)


def default_home() -> Path:
    """Root's own home is closed to the user that the server has to run as."""
    if os.geteuid() == 0:
        return Path("/var/lib/supportpilot")
    return Path.home() / ".local/share/supportpilot"


def find(major: int | None = None) -> Path:
    """The folder of the newest server, or of the version that made an existing cluster."""
    found = {version: folder for folder in _folders() if (version := _major_version(folder))}
    if major is not None:
        if major not in found:
            raise SetupError(
                f"The private cluster was made by PostgreSQL {major}, which is no longer here."
                " Install that version again, or set DATABASE_URL."
            )
        return found[major]
    if max(found, default=0) < OLDEST_SUPPORTED:
        raise SetupError(
            f"No PostgreSQL {OLDEST_SUPPORTED}+ server was found. Install one (`apt install"
            " postgresql`, `brew install postgresql@17` or `conda install -c conda-forge"
            " postgresql`), or set DATABASE_URL."
        )
    return found[max(found)]


def _folders() -> Iterator[Path]:
    yield _conda_prefix() / "bin"
    for pattern in _USUAL_PLACES:
        yield from Path("/").glob(pattern)
    if on_path := shutil.which("pg_ctl"):
        yield Path(on_path).resolve().parent


def _major_version(folder: Path) -> int | None:
    if not all(os.access(folder / tool, os.X_OK) for tool in ("postgres", "initdb", "pg_ctl")):
        return None
    said = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True)
    number = re.search(r"\) (\d+)", said.stdout)
    return int(number[1]) if number else None


def _conda_prefix() -> Path:
    return default_home() / "conda-postgresql"


def _installer() -> tuple[str, list[list[str]]] | None:
    """Whose build to install and how, preferring a way that needs no password."""
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    is_root = os.geteuid() == 0
    if shutil.which("apt-get") and (is_root or (conda is None and shutil.which("sudo"))):
        apt = [*([] if is_root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        return "Debian's", [[*apt, "update", "-qq"], [*apt, "install", "-y", "-qq", "postgresql"]]
    if shutil.which("brew"):
        return "Homebrew's", [["brew", "install", "postgresql@17"]]
    if conda:
        create = [conda, "create", "-q", "-y", "-p", str(_conda_prefix())]
        return "conda-forge's", [
            [*create, "--override-channels", "-c", "conda-forge", "postgresql"]
        ]
    return None


def _find_or_install() -> Path:
    try:
        return find()
    except SetupError:
        installer = _installer()
        if installer is None:
            raise
    maker, commands = installer
    print(f"PostgreSQL was not found. Installing {maker} build:", flush=True)
    for command in commands:
        print(" ", *command, flush=True)
        if subprocess.run(command).returncode:
            raise SetupError("That failed. Install PostgreSQL by hand, then try again.")
    return find()


if __name__ == "__main__":
    try:
        print(f"Using PostgreSQL from {_find_or_install()}")
    except SetupError as error:
        sys.exit(str(error))
