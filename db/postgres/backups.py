"""A whole database to a file and back, with PostgreSQL's own tools."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from db.core.errors import SetupError
from db.postgres import binaries

_STOP_PAYOUTS = "UPDATE public.payout_switch SET stopped = true, restored_at = now()"
_TOO_NEW = b"\nSET transaction_timeout = 0;\n"


def dump(url: str, file: Path) -> None:
    """One consistent snapshot, while the service runs. The file appears only once it is whole."""
    if not _is_ours(url):
        raise SetupError("This database is empty. Check DATABASE_URL or SUPPORTPILOT_HOME.")
    draft = file.with_name(f"{file.name}.part")
    try:
        draft.touch(0o600)
        _run("pg_dump", "--format=custom", f"--file={draft}", url=url)
        draft.replace(file)
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def load(url: str, file: Path) -> None:
    """Into an empty database: all of it, with payouts stopped, or none."""
    if _is_ours(url):
        raise SetupError(
            "This database is in use. Point DATABASE_URL at an empty one,"
            " or SUPPORTPILOT_HOME at a new folder."
        )
    with tempfile.TemporaryDirectory() as folder:
        sql = Path(folder) / "restore.sql"
        script = f"--file={sql}"
        # Owners and grants are the old server's. The next migration makes the reader role anew.
        _run("pg_restore", "--no-owner", "--no-acl", script, str(file.absolute()))
        _suit_older_servers(sql)
        in_one_go = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1")
        _run("psql", *in_one_go, script, f"--command={_STOP_PAYOUTS}", url=url)


def _suit_older_servers(sql: Path) -> None:
    """From 17 on, pg_restore begins with a setting that an older server refuses."""
    with sql.open("r+b") as script:
        head = script.read(1024)  # people's text comes much later, and is left alone
        script.seek(0)
        script.write(head.replace(_TOO_NEW, b"\n" * len(_TOO_NEW), 1))


def _is_ours(url: str) -> bool:
    with psycopg.connect(url, connect_timeout=10) as conn:
        return conn.execute("SELECT to_regclass('schema_migrations')").fetchone() != (None,)


def _run(tool: str, *arguments: str, url: str | None = None) -> None:
    # Arguments can be read by other users of the machine, and so must not hold the password.
    parts = conninfo_to_dict(url or "")
    password = {"PGPASSWORD": str(parts.pop("password"))} if "password" in parts else {}
    server = ["--no-password", f"--dbname={make_conninfo('', **parts)}"] if url else []
    done = subprocess.run(
        [_find(tool), *server, *arguments],
        env=os.environ | password,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SetupError(f"{tool} failed: {' '.join(done.stderr.split())[:400]}")


def _find(tool: str) -> str:
    try:
        return str(binaries.find() / tool)
    except SetupError:
        if found := shutil.which(tool):  # on a machine that has the client tools alone
            return found
        raise SetupError(f"{tool} was not found. Install PostgreSQL's client tools.") from None
