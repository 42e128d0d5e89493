"""A private PostgreSQL cluster on a Unix socket, for when there is no DATABASE_URL.

Any number of commands can share it: the first to arrive starts it, and the last to leave stops it.
"""

import fcntl
import hashlib
import logging
import os
import pwd
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from psycopg.conninfo import make_conninfo

from db.core.errors import SetupError
from db.postgres import binaries

log = logging.getLogger(__name__)

_SUPERUSER = "supportpilot"
_LONGEST_SOCKET_FOLDER = 85  # a socket's whole path has to fit in about 100 bytes


@contextmanager
def private_cluster(home: Path) -> Iterator[str]:
    """Yield the connection string of the cluster in `home`, making it if need be."""
    home = home.expanduser().resolve()
    try:
        home.mkdir(parents=True, exist_ok=True)
        users = (home / "users.lock").open("w")
    except OSError as error:
        raise SetupError(
            f"Cannot write to {home} ({error.strerror}). Set SUPPORTPILOT_HOME or DATABASE_URL."
        ) from None

    with users:
        with _taking_turns(home):
            cluster = _Cluster(home)
            fcntl.flock(users, fcntl.LOCK_SH)
            cluster.start()
        try:
            yield make_conninfo(
                host=str(cluster.sockets), port=5432, user=_SUPERUSER, dbname="postgres"
            )
        finally:
            with _taking_turns(home), suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_UN)
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                cluster.stop()
                fcntl.flock(users, fcntl.LOCK_UN)


@contextmanager
def throwaway_cluster() -> Iterator[str]:
    """A cluster that is deleted afterwards."""
    # Not TMPDIR, which may be closed to the server's user or too deep for a socket.
    with (
        tempfile.TemporaryDirectory(prefix="supportpilot-", dir="/tmp") as home,
        private_cluster(Path(home)) as url,
    ):
        yield url


@contextmanager
def _taking_turns(home: Path) -> Iterator[None]:
    with (home / "control.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class _Cluster:
    def __init__(self, home: Path) -> None:
        self._owner = _unprivileged_user() if os.geteuid() == 0 else None
        self._folder = self._make_folder(home)
        self._data = self._folder / "data"
        version = self._data / "PG_VERSION"
        self._bin = binaries.find(int(version.read_text()) if version.exists() else None)
        self.sockets = self._folder
        if len(bytes(self._folder)) > _LONGEST_SOCKET_FOLDER:
            name = hashlib.sha256(bytes(self._folder)).hexdigest()[:16]
            self.sockets = self._private(Path("/tmp") / f"supportpilot-socket-{name}")

    def start(self) -> None:
        if not self._data.exists():
            # Renamed when whole, so that an interrupted first start leaves no half-made cluster.
            draft = self._folder / "data.new"
            shutil.rmtree(draft, ignore_errors=True)
            self._must(
                "initdb", "-D", draft, "-U", _SUPERUSER, "-A", "trust", "-E", "UTF8", "--locale=C"
            )
            draft.rename(self._data)
        if self._run(self._bin / "pg_ctl", "status", "-D", self._data).returncode:
            # No TCP: the folder's permissions are what keeps other users out.
            options = shlex.join(["-h", "", "-p", "5432", "-k", f'"{self.sockets}"'])
            logfile = self._folder / "server.log"
            self._must("pg_ctl", "start", "-w", "-D", self._data, "-l", logfile, "-o", options)

    def stop(self) -> None:
        self._run(self._bin / "pg_ctl", "stop", "-w", "-m", "fast", "-D", self._data)

    def _make_folder(self, home: Path) -> Path:
        folder = home / "postgres"
        if self._owner and not folder.exists():
            home.chmod(home.stat().st_mode | 0o011)
            if self._run("test", "-x", home).returncode:
                binaries.default_home().mkdir(mode=0o755, parents=True, exist_ok=True)
                folder.unlink(missing_ok=True)
                folder.symlink_to(tempfile.mkdtemp(prefix="postgres-", dir=binaries.default_home()))
                log.warning(
                    "PostgreSQL cannot run as root, and %s cannot reach %s. The data is in %s.",
                    self._owner.pw_name,
                    home,
                    folder.resolve(),
                )
        return self._private(folder.resolve())

    def _private(self, folder: Path) -> Path:
        folder.mkdir(mode=0o700, exist_ok=True)
        uid = self._owner.pw_uid if self._owner else os.geteuid()
        if folder.lstat().st_uid not in (uid, os.geteuid()):
            raise SetupError(f"{folder} belongs to another user. Set SUPPORTPILOT_HOME.")
        os.chown(folder, uid, -1)
        return folder

    def _must(self, tool: str, *arguments: str | Path) -> None:
        done = self._run(self._bin / tool, *arguments)
        if done.returncode:
            raise SetupError(
                f"The private PostgreSQL did not start ({tool}: {done.stderr.strip()})"
                f" See {self._folder}, or set DATABASE_URL."
            )

    def _run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        as_owner: dict[str, Any] = {}
        if self._owner:
            as_owner = {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []}
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,  # Ctrl-C is for us; we then stop the server in good order
            **as_owner,
        )


def _unprivileged_user() -> pwd.struct_passwd:
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise SetupError(
        "PostgreSQL cannot run as root. Add a user named postgres, or set DATABASE_URL."
    )
